// A simulated host on a virtual clock, in which calls fail or stall and runs are cancelled or crash.
import type { ModelRequest, Reply } from '../../src/engine/agent/messages.ts';
import type { Execution, ExecutionOptions } from '../../src/engine/execution.ts';
import type { Host, HostRequest, RequestOf } from '../../src/engine/host.ts';
import { asRepeatedAfterCrash, INTERRUPTED, NOT_STARTED, type Outcome } from '../../src/engine/outcome.ts';
import { isRepeatable } from '../../src/plan/definition.ts';
import type { Plan } from '../../src/plan/plan.ts';
import { validateWithDefaults } from '../../src/schema/validate.ts';
import { EventQueue } from '../../src/testing/event-queue.ts';
import { MemoryLocks } from '../../src/testing/locks.ts';
import { conversationStartOf, MemoryConversation } from '../../src/testing/memory-conversation.ts';
import { SeededRandom } from '../../src/types/example/seeded-random.ts';
import { REFUSED, REPLY_TOKENS, RETRIED_UNCERTAIN, TIMEOUT } from './catalog.ts';
import { CallsInFlight, InvariantChecker, placeOf, Violation } from './invariants.ts';

export type Interpreter = Pick<Execution, 'start' | 'settle' | 'cancel' | 'ending'>;

export interface FaultScenario {
  seed: number;
  /** The percentage of calls and decisions that go wrong by chance. */
  failurePercent: number;
  /**
   * The fault to inject into the first run after it has had `after` inputs. A failure or a stall hits the next call.
   */
  fault?: { kind: 'crash' | 'cancel' | 'failure' | 'stall'; after: number };
}

/** Hears of all that happens to a run, and throws a `Violation` when a rule is broken. */
export type RunChecker = Pick<
  InvariantChecker,
  'onEvent' | 'onModelRequested' | 'onSettled' | 'onCancelled' | 'onEnded'
> &
  Partial<Pick<InvariantChecker, 'onCallRequested' | 'onCallStarted' | 'onWithdrawn' | 'hasEvent'>>;

/** What differs between a workflow's run and a message's. */
interface RunSetup {
  start: Pick<ExecutionOptions, 'input' | 'conversation'>;
  checker: RunChecker;
  reply(request: ModelRequest): Reply;
  /** How many times longer a person takes to answer than a tool. */
  slownessOfPeople: number;
}

type Call = RequestOf<'call'>;
type Input = (execution: Interpreter) => void;

const DONE: Outcome = { value: null };
const APPROVED: Outcome = { value: { by: 'ada', comment: null, data: null } };
const REJECTED: Outcome = { error: { code: 'rejected', message: 'No.' } };
const uncertainFailure = (code: string): Outcome => ({ error: { code, message: 'Unknown.', uncertain: true } });

interface CallBehaviour {
  /** Whether the call has its effect. */
  hasEffect: boolean;
  outcome: Outcome;
  after?: number;
}

const SUCCESS: CallBehaviour = { hasEffect: true, outcome: { value: { ok: true } } };
const REFUSAL: CallBehaviour = { hasEffect: false, outcome: { error: { code: REFUSED, message: 'Later.' } } };
const STALL: CallBehaviour = { ...SUCCESS, after: 3 * TIMEOUT };
const FAILURES: CallBehaviour[] = [
  ...Array<CallBehaviour>(6).fill(REFUSAL),
  { hasEffect: true, outcome: uncertainFailure('http_504') },
  { hasEffect: false, outcome: uncertainFailure('http_504') },
  { hasEffect: true, outcome: uncertainFailure(RETRIED_UNCERTAIN) },
  { hasEffect: true, outcome: { value: { ok: 'unfit' } } },
  { hasEffect: true, outcome: { value: { ok: false } } },
];

const USAGE = { input: 0, output: REPLY_TOKENS };
const MODEL_FAILURES: Outcome[] = [
  { error: { code: 'rate_limited', message: 'Later.', data: { retry_after: 5 } } },
  { error: { code: 'model_unavailable', message: 'Broke off.', data: { retry_after: 5, tokens: USAGE } } },
  ...['timeout', 'context_overflow', 'http_401'].map((code) => ({ error: { code, message: 'No reply.' } })),
];

/**
 * Runs the catalog's workflow twice, concurrently. Throws a `Violation`, or returns the first run's number of inputs.
 */
export function simulate(
  plan: Plan,
  interpret: (start: ExecutionOptions) => Interpreter,
  scenario: FaultScenario,
): number {
  const shared = new SharedState(scenario);
  const inFlight = new CallsInFlight();
  const runs = ['a', 'b'].map(
    (id) =>
      new Run(id, plan, interpret, shared, {
        start: { input: { at: id } },
        checker: new InvariantChecker(id, plan, inFlight),
        reply: (request) => replyTo(request, shared),
        slownessOfPeople: 1,
      }),
  );
  const [first] = runs as [Run];
  for (const run of runs) run.feed((execution) => execution.start());
  let { fault } = scenario;
  for (;;) {
    if (fault && first.journal.length > fault.after && !first.execution.ending) {
      first.injectFault(fault.kind);
      fault = undefined;
    }
    const next = shared.queue.take();
    if (next) {
      shared.now = Math.max(shared.now, next.due);
      next.event();
    } else if (runs.every(({ execution }) => execution.ending)) break;
    else if (!runs.some((run) => run.cancelEndlessWait())) throw new Violation('hang', runs.map(String).join('; '));
  }
  if (!shared.locks.isEmpty) throw new Violation('lock', 'one is never given back');
  return first.journal.length;
}

/** The model calls each function until one call to it has succeeded or two have failed. It sometimes gives up. */
function replyTo({ messages, openingLength, functions }: ModelRequest, shared: SharedState): Reply {
  const results = messages.slice(openingLength).flatMap((message) => (message.role === 'tool' ? message.results : []));
  const isOpen = ({ name }: { name: string }): boolean => {
    const own = results.filter((result) => result.name === name);
    return own.length < 2 && own.every(({ isError }) => isError);
  };
  const open = functions.slice(0, -1).filter(isOpen);
  const name = shared.goesWrong() ? 'stop_and_report' : shared.random.pick(open)?.name;
  const calls = name ? [{ id: `${results.length}`, name, arguments: '{}' }] : [];
  return { text: 'Done.', calls, finish: 'done', tokens: USAGE };
}

/** What the runs share: the clock, the random numbers, the locks and the conversation. */
export class SharedState {
  readonly queue = new EventQueue<() => void>();
  readonly conversation = new MemoryConversation(conversationStartOf());
  readonly random: SeededRandom;
  readonly locks = new MemoryLocks<Run>((request, outcome, run) => run.respond(request, outcome, 0));
  now = 0;
  /** The number of inputs to all runs, and the run that had the latest. */
  inputs = 0;
  lastFed: Run | undefined;
  readonly #failurePercent: number;

  constructor({ seed, failurePercent }: FaultScenario) {
    this.random = new SeededRandom(seed, 1);
    this.#failurePercent = failurePercent;
  }

  goesWrong(): boolean {
    return this.random.below(100) < this.#failurePercent;
  }
}

/** One run, with the journal that it is rebuilt from after a crash. */
export class Run {
  readonly journal: Input[] = [];
  execution: Interpreter;
  readonly #shared: SharedState;
  readonly #invariants: RunChecker;
  readonly #setup: RunSetup;
  readonly #begin: (host: Host) => Interpreter;
  readonly #open = new Map<string, HostRequest>();
  /** The calls that the host has not begun yet. */
  readonly #queued = new Set<HostRequest>();
  #isReplaying = false;
  #nextBehaviour: CallBehaviour | undefined;
  #listings = 0;
  #cancels = 0;

  constructor(
    id: string,
    plan: Plan,
    interpret: (start: ExecutionOptions) => Interpreter,
    shared: SharedState,
    setup: RunSetup,
  ) {
    const { now } = shared;
    const run = { id, key: null, started_at: '1970-01-01T00:00:00.000Z', actor: 'bob' };
    const target = { kind: 'workflow', name: 'main' } as const;
    this.#shared = shared;
    this.#invariants = setup.checker;
    this.#setup = setup;
    this.#begin = (host) => interpret({ plan, host, target, ...setup.start, vars: {}, environment: null, run, now });
    this.execution = this.#begin(this.#host);
  }

  feed(input: Input): void {
    this.journal.push(input);
    this.#shared.inputs++;
    this.#shared.lastFed = this;
    input(this.execution);
    if (this.execution.ending) this.#invariants.onEnded(this.execution.ending, [...this.#open.keys()]);
  }

  /** Schedules a response. It is dropped if the request is withdrawn before then. */
  respond(request: HostRequest, answer: Outcome | (() => Outcome), after: number): void {
    this.#later(request, after, () => {
      const outcome = typeof answer === 'function' ? answer() : answer;
      const { key } = request;
      const { now } = this.#shared;
      this.#open.delete(key);
      this.#invariants.onSettled(request, outcome);
      this.feed((execution) => execution.settle(key, outcome, now));
    });
  }

  injectFault(fault: 'crash' | 'cancel' | 'failure' | 'stall'): void {
    if (fault === 'crash') this.#crash();
    else if (fault === 'cancel') this.#cancel();
    else this.#nextBehaviour = fault === 'stall' ? STALL : this.#shared.random.pick(FAILURES);
  }

  /**
   * Acts as an operator who cancels a run whose `finally` waits for an event that never comes, repeatedly if necessary.
   */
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
    conform: validateWithDefaults,
    history: (length) => this.#shared.conversation.history(length),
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
      this.#invariants.onWithdrawn?.(request);
      if (request.kind === 'lock') this.#shared.locks.leave(request, this);
    },
    stopping: ({ key }) => {
      const request = this.#open.get(key);
      if (!this.#isReplaying && request && this.#queued.delete(request)) this.respond(request, NOT_STARTED, 0);
    },
    unlock: (request) => void (this.#isReplaying || this.#shared.locks.leave(request, this)),
    emit: (event) => void (this.#isReplaying || this.#invariants.onEvent(event)),
  };

  #later(request: HostRequest, after: number, act: () => void): void {
    this.#shared.queue.add(this.#shared.now + after, () => this.#open.get(request.key) === request && act());
  }

  #act(request: HostRequest): void {
    const shared = this.#shared;
    const latency = 1 + shared.random.below(20);
    switch (request.kind) {
      case 'call':
        this.#invariants.onCallRequested?.(request);
        if (shared.random.below(10) > 0) this.#call(request, latency);
        else {
          this.#queued.add(request);
          this.#later(request, latency, () => this.#queued.delete(request) && this.#call(request, 1));
        }
        break;
      case 'model':
        this.#invariants.onModelRequested(request);
        if (shared.goesWrong()) this.respond(request, shared.random.pick(MODEL_FAILURES) as Outcome, latency);
        else this.respond(request, { value: this.#setup.reply(request.modelRequest) }, latency);
        break;
      case 'approval':
      case 'interrupted':
        this.respond(request, shared.goesWrong() ? REJECTED : APPROVED, latency * this.#setup.slownessOfPeople);
        break;
      case 'event':
        if (this.#invariants.hasEvent?.(request))
          this.respond(request, { value: { event: 'done', data: null } }, latency);
        break;
      case 'timer':
        this.respond(request, DONE, request.due - shared.now);
        break;
      case 'rate':
        this.respond(request, DONE, latency % 3);
        break;
      case 'conversation':
        this.respond(request, () => ({ value: shared.conversation.update(request.update) }), latency % 4);
        break;
      case 'lock':
        shared.locks.request(request, this);
    }
  }

  #call(request: Call, latency: number, isRepeat = false): void {
    const { random } = this.#shared;
    const behaviour =
      this.#nextBehaviour ??
      (this.#shared.goesWrong() ? (random.pick([...FAILURES, STALL]) as CallBehaviour) : SUCCESS);
    this.#nextBehaviour = undefined;
    this.#invariants.onCallStarted?.(request, behaviour.hasEffect);
    let { outcome } = behaviour;
    if (outcome.error && isRepeat) outcome = asRepeatedAfterCrash(outcome);
    else if (!outcome.error && request.tool.name === 'list') outcome = { value: this.#listing() };
    this.respond(request, outcome, behaviour.after ?? latency);
  }

  /** A list whose items move, come and go from one call to the next. */
  #listing(): string[] {
    const lists = [['a', 'b'], ['new', 'a', 'b'], ['b'], ['b', 'a']];
    return lists[this.#listings++ % lists.length] as string[];
  }

  #cancel(): void {
    const { now } = this.#shared;
    this.#cancels++;
    this.#invariants.onCancelled();
    this.feed((execution) => execution.cancel(now));
  }

  /** Rebuilds the run from its journal, and recovers its calls as a real host does. */
  #crash(): void {
    const describe = (requests: Iterable<HostRequest>): string => [...requests].map(describeRequest).join();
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
      this.#invariants.onWithdrawn?.(lost);
      this.#open.set(request.key, request);
      if (isRepeatable(request.tool)) this.#call(request, 1, true);
      else this.respond(request, INTERRUPTED, 0);
    }
  }
}

/** What a replay must repeat of a request. */
function describeRequest(request: HostRequest): string {
  const { key } = request;
  if (request.kind === 'call') return `${key} ${request.identity} ${placeOf(request)}`;
  if (request.kind === 'model') return `${key} ${JSON.stringify(request.modelRequest.messages)}`;
  return request.kind === 'conversation' ? `${key} ${JSON.stringify(request.update)}` : key;
}
