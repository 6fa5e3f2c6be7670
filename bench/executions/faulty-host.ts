// A host whose outside world fails, stalls, cancels and crashes, on a virtual clock.
import type { ModelRequest, Reply } from '../../src/engine/agent/messages.ts';
import type { Execution, ExecutionOptions } from '../../src/engine/execution.ts';
import type { Host, HostRequest, RequestOf } from '../../src/engine/host.ts';
import { asRepeatedAfterCrash, INTERRUPTED, NOT_STARTED, type Outcome } from '../../src/engine/outcome.ts';
import { isRepeatable } from '../../src/plan/definition.ts';
import type { Plan } from '../../src/plan/plan.ts';
import { conform } from '../../src/schema/conform.ts';
import { EventQueue } from '../../src/testing/event-queue.ts';
import { MemoryLocks } from '../../src/testing/locks.ts';
import { Dice } from '../../src/types/example/dice.ts';
import { REFUSED, RETRIED_UNCERTAIN, TIMEOUT } from './catalog.ts';
import { CallsInFlight, InvariantChecker, placeOf, Violation } from './invariants.ts';

export type Interpreter = Pick<Execution, 'start' | 'settle' | 'cancel' | 'ending'>;

export interface FaultScenario {
  seed: number;
  /** The percentage of calls and decisions that go wrong by chance. */
  trouble: number;
  /** What happens to the first run after so many inputs. A failure or a stall hits the next call. */
  fault?: { kind: 'crash' | 'cancel' | 'failure' | 'stall'; after: number };
}

type Call = RequestOf<'call'>;
type Input = (execution: Interpreter) => void;

const DONE: Outcome = { value: null };
const APPROVED: Outcome = { value: { by: 'ada', comment: null, data: null } };
const REJECTED: Outcome = { error: { code: 'rejected', message: 'No.' } };
const uncertainFailure = (code: string): Outcome => ({ error: { code, message: 'Unknown.', uncertain: true } });

interface CallBehaviour {
  /** Whether the call has its effect. */
  lands: boolean;
  outcome: Outcome;
  after?: number;
}

const SUCCESS: CallBehaviour = { lands: true, outcome: { value: { ok: true } } };
const REFUSAL: CallBehaviour = { lands: false, outcome: { error: { code: REFUSED, message: 'Later.' } } };
const STALL: CallBehaviour = { ...SUCCESS, after: 3 * TIMEOUT };
const FAILURES: CallBehaviour[] = [
  ...Array<CallBehaviour>(6).fill(REFUSAL),
  { lands: true, outcome: uncertainFailure('http_504') },
  { lands: false, outcome: uncertainFailure('http_504') },
  { lands: true, outcome: uncertainFailure(RETRIED_UNCERTAIN) },
  { lands: true, outcome: { value: { ok: 'unfit' } } },
  { lands: true, outcome: { value: { ok: false } } },
];

/** Runs the catalog's workflow twice, side by side. Throws a `Violation`, or gives the first run's number of inputs. */
export function simulate(
  plan: Plan,
  interpret: (start: ExecutionOptions) => Interpreter,
  scenario: FaultScenario,
): number {
  const world = new SharedState(scenario);
  const runs = ['a', 'b'].map((id) => new Run(id, plan, interpret, world));
  const [first] = runs as [Run];
  for (const run of runs) run.feed((execution) => execution.start());
  let { fault } = scenario;
  for (;;) {
    if (fault && first.journal.length > fault.after && !first.execution.ending) {
      first.suffer(fault.kind);
      fault = undefined;
    }
    const next = world.agenda.take();
    if (next) {
      world.now = Math.max(world.now, next.due);
      next.what();
    } else if (runs.every(({ execution }) => execution.ending)) break;
    else if (!runs.some((run) => run.cancelEndlessWait())) throw new Violation('hang', runs.map(String).join('; '));
  }
  if (!world.locks.isEmpty) throw new Violation('lock', 'one is never given back');
  return first.journal.length;
}

/** What the runs share: the clock, chance and the locks. */
class SharedState {
  readonly agenda = new EventQueue<() => void>();
  readonly inFlight = new CallsInFlight();
  readonly dice: Dice;
  readonly locks = new MemoryLocks<Run>((request, outcome, run) => run.answer(request, outcome, 0));
  now = 0;
  readonly #trouble: number;

  constructor({ seed, trouble }: FaultScenario) {
    this.dice = new Dice(seed, 1);
    this.#trouble = trouble;
  }

  goesWrong(): boolean {
    return this.dice.below(100) < this.#trouble;
  }
}

/** One run, with the journal that it is rebuilt from after a crash. */
class Run {
  readonly journal: Input[] = [];
  execution: Interpreter;
  readonly #world: SharedState;
  readonly #rules: InvariantChecker;
  readonly #begin: (host: Host) => Interpreter;
  readonly #open = new Map<string, HostRequest>();
  /** The calls that the host has not begun yet. */
  readonly #queued = new Set<HostRequest>();
  #isReplaying = false;
  #nextFate: CallBehaviour | undefined;
  #listings = 0;
  #cancels = 0;

  constructor(id: string, plan: Plan, interpret: (start: ExecutionOptions) => Interpreter, world: SharedState) {
    const run = { id, key: null, started_at: '1970-01-01T00:00:00.000Z', actor: 'bob' };
    const target = { kind: 'workflow', name: 'main' } as const;
    this.#world = world;
    this.#rules = new InvariantChecker(id, plan, world.inFlight);
    this.#begin = (host) => interpret({ plan, host, target, input: { at: id }, vars: {}, run, now: 0 });
    this.execution = this.#begin(this.#host);
  }

  feed(input: Input): void {
    this.journal.push(input);
    input(this.execution);
    if (this.execution.ending) this.#rules.ended(this.execution.ending, [...this.#open.keys()]);
  }

  /** The answer is dropped if the request is withdrawn meanwhile. */
  answer(request: HostRequest, outcome: Outcome, after: number): void {
    this.#later(request, after, () => {
      const { key } = request;
      const { now } = this.#world;
      this.#open.delete(key);
      this.#rules.answered(request, outcome);
      this.feed((execution) => execution.settle(key, outcome, now));
    });
  }

  suffer(fault: 'crash' | 'cancel' | 'failure' | 'stall'): void {
    if (fault === 'crash') this.#crash();
    else if (fault === 'cancel') this.#cancel();
    else this.#nextFate = fault === 'stall' ? STALL : this.#world.dice.pick(FAILURES);
  }

  /** An operator cancels a run whose `finally` waits for an event that never comes, and does so again if need be. */
  cancelEndlessWait(): boolean {
    const isEndless = (request: HostRequest): boolean =>
      request.kind === 'event' && request.events[0]?.event === 'never';
    if (![...this.#open.values()].some(isEndless)) return false;
    if (this.#cancels > 200) throw new Violation('cancel', 'a wait outlives every cancellation');
    this.#cancel();
    return true;
  }

  toString(): string {
    return `waits for ${[...this.#open.keys()].join(', ') || 'nothing'}`;
  }

  readonly #host: Host = {
    conform,
    open: (request) => {
      if (this.#isReplaying) return;
      if (this.#open.has(request.key)) throw new Violation('engine', `${request.key} is opened twice`);
      this.#open.set(request.key, request);
      this.#act(request);
    },
    withdraw: ({ key }) => {
      const request = this.#open.get(key);
      if (this.#isReplaying || !request) return;
      this.#open.delete(key);
      this.#rules.withdrawn(request);
      if (request.kind === 'lock') this.#world.locks.leave(request, this);
    },
    stopping: ({ key }) => {
      const request = this.#open.get(key);
      if (!this.#isReplaying && request && this.#queued.delete(request)) this.answer(request, NOT_STARTED, 0);
    },
    unlock: (request) => void (this.#isReplaying || this.#world.locks.leave(request, this)),
    emit: (note) => void (this.#isReplaying || this.#rules.noted(note)),
  };

  #later(request: HostRequest, after: number, act: () => void): void {
    this.#world.agenda.add(this.#world.now + after, () => this.#open.get(request.key) === request && act());
  }

  #act(request: HostRequest): void {
    const world = this.#world;
    const soon = 1 + world.dice.below(20);
    switch (request.kind) {
      case 'call':
        this.#rules.asked(request);
        if (world.dice.below(10) > 0) this.#call(request, soon);
        else {
          this.#queued.add(request);
          this.#later(request, soon, () => this.#queued.delete(request) && this.#call(request, 1));
        }
        break;
      case 'model':
        this.answer(request, { value: this.#reply(request.question) }, soon);
        break;
      case 'approval':
      case 'interrupted':
        this.answer(request, world.goesWrong() ? REJECTED : APPROVED, soon);
        break;
      case 'event':
        if (this.#rules.hasEvent(request)) this.answer(request, { value: { event: 'done', data: null } }, soon);
        break;
      case 'timer':
        this.answer(request, DONE, request.due - world.now);
        break;
      case 'rate':
        this.answer(request, DONE, soon % 3);
        break;
      case 'lock':
        world.locks.request(request, this);
    }
  }

  #call(request: Call, soon: number, isRepeat = false): void {
    const { dice } = this.#world;
    const fate =
      this.#nextFate ?? (this.#world.goesWrong() ? (dice.pick([...FAILURES, STALL]) as CallBehaviour) : SUCCESS);
    this.#nextFate = undefined;
    this.#rules.began(request, fate.lands);
    let { outcome } = fate;
    if (outcome.error && isRepeat) outcome = asRepeatedAfterCrash(outcome);
    else if (!outcome.error && request.tool.name === 'list') outcome = { value: this.#listing() };
    this.answer(request, outcome, fate.after ?? soon);
  }

  /** A list whose items move, come and go from one call to the next. */
  #listing(): string[] {
    const lists = [['a', 'b'], ['new', 'a', 'b'], ['b'], ['b', 'a']];
    return lists[this.#listings++ % lists.length] as string[];
  }

  /** The model calls each function until one call of it has succeeded or two have failed. Now and then it gives up. */
  #reply({ messages, functions }: ModelRequest): Reply {
    const results = messages.flatMap((message) => (message.role === 'tool' ? message.results : []));
    const isOpen = ({ name }: { name: string }): boolean => {
      const own = results.filter((result) => result.name === name);
      return own.length < 2 && own.every(({ isError }) => isError);
    };
    const open = functions.slice(0, -1).filter(isOpen);
    const name = this.#world.goesWrong() ? 'stop_and_report' : this.#world.dice.pick(open)?.name;
    const calls = name ? [{ id: `${results.length}`, name, arguments: '{}' }] : [];
    return { text: 'Done.', calls, finish: 'done', tokens: { input: 1, output: 1 } };
  }

  #cancel(): void {
    const { now } = this.#world;
    this.#cancels++;
    this.#rules.cancelled();
    this.feed((execution) => execution.cancel(now));
  }

  /** Rebuilds the run from its journal, and recovers its calls as a real host does. */
  #crash(): void {
    const describe = (requests: Iterable<HostRequest>): string =>
      [...requests].map((one) => (one.kind === 'call' ? `${one.key} ${one.identity} ${placeOf(one)}` : one.key)).join();
    const reopened = new Map<string, HostRequest>();
    const host: Host = {
      ...this.#host,
      open: (request) => void (this.#isReplaying ? reopened.set(request.key, request) : this.#host.open(request)),
      withdraw: (request) => void (this.#isReplaying ? reopened.delete(request.key) : this.#host.withdraw(request)),
    };
    const execution = this.#begin(host);
    const replay: Interpreter = {
      ending: undefined,
      start: () => execution.start(),
      cancel: (at) => execution.cancel(at),
      settle: (key, outcome, at) => {
        reopened.delete(key);
        execution.settle(key, outcome, at);
      },
    };
    this.#isReplaying = true;
    for (const input of this.journal) input(replay);
    this.#isReplaying = false;
    this.execution = execution;
    if (describe(reopened.values()) !== describe(this.#open.values())) throw new Violation('replay', `${this}`);

    for (const lost of [...this.#open.values()]) {
      if (lost.kind !== 'call') continue;
      const request = { ...lost };
      this.#queued.delete(lost);
      this.#rules.withdrawn(lost);
      this.#open.set(request.key, request);
      if (isRepeatable(request.tool)) this.#call(request, 1, true);
      else this.answer(request, INTERRUPTED, 0);
    }
  }
}
