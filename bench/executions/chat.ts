// Sends overlapping messages to a generated chat on the faulty host, and checks the rules of a conversation.
import type { ModelRequest, Reply } from '../../src/engine/agent/messages.ts';
import { type ConversationEntry, type ConversationUpdate, textOfEntry } from '../../src/engine/chat/conversation.ts';
import type { ExecutionOptions } from '../../src/engine/execution.ts';
import type { HostRequest, RequestOf } from '../../src/engine/host.ts';
import type { Ending, Outcome } from '../../src/engine/outcome.ts';
import type { RunEvent } from '../../src/engine/run-event.ts';
import type { Plan } from '../../src/plan/plan.ts';
import { AGENT_WRITES, REMEMBERS } from './chat-catalog.ts';
import { type FaultScenario, type Interpreter, Run, type RunChecker, SharedState } from './faulty-host.ts';
import { ensure, Violation } from './invariants.ts';

const MESSAGES = 4;
/** The pauses between messages, in milliseconds. A turn takes some tens, and a person's decision up to 200. */
const PAUSES = [0, 0, 10, 40, 150, 400];

/** Throws a `Violation`, or returns the number of inputs to all the runs. A fault hits the run with the latest input. */
export function simulateChat(
  plan: Plan,
  interpret: (start: ExecutionOptions) => Interpreter,
  scenario: FaultScenario,
): number {
  const shared = new SharedState(scenario);
  const runs: Run[] = [];
  const checkers: MessageChecker[] = [];
  let replies = 0;
  const send = (): void => {
    const id = `m${runs.length}`;
    const checker = new MessageChecker(id, shared.conversation.added, checkers);
    const run = new Run(id, plan, interpret, shared, {
      start: { input: { message: id }, conversation: { id: 'c', key: 'c' } },
      checker,
      reply: (request) => replyTo(request, shared, ++replies),
      slownessOfPeople: 10,
    });
    checkers.push(checker);
    if (runs.push(run) < MESSAGES) shared.queue.add(shared.now + (shared.random.pick(PAUSES) as number), send);
    run.feed((execution) => execution.start());
  };
  send();
  let { fault } = scenario;
  for (let next = shared.queue.take(); next; next = shared.queue.take()) {
    shared.now = Math.max(shared.now, next.due);
    next.event();
    if (!fault || shared.inputs <= fault.after) continue;
    // A crash ends the process, and so hits every run.
    const hit = fault.kind === 'crash' ? runs : [shared.lastFed as Run];
    for (const run of hit) if (!run.execution.ending) run.injectFault(fault.kind);
    fault = undefined;
  }
  if (runs.some(({ execution }) => !execution.ending)) throw new Violation('hang', runs.map(String).join('; '));
  if (!shared.locks.isEmpty) throw new Violation('lock', 'one is never given back');
  return shared.inputs;
}

/** The model always gives the same arguments, so that the calls of different messages are often equal. */
function replyTo({ functions }: ModelRequest, { random }: SharedState, serial: number): Reply {
  const names = Array.from({ length: random.below(3) }, () => random.pick(functions.slice(0, -1))?.name as string);
  const calls = names.map((name, index) => ({ id: `${serial}-${index}`, name, arguments: '{}' }));
  const text = calls.length > 0 && random.below(2) === 0 ? '' : `Reply ${serial}`;
  return { text, calls, finish: 'done', tokens: { input: 0, output: 0 } };
}

/** The state that a list of entries should have left. A run's id is also the text of its message. */
function logOf(entries: ConversationEntry[]): string {
  return entries
    .flatMap((entry) => (entry.role === 'assistant' && entry.status === 'completed' ? entry.run : []))
    .join('');
}

/** Checks the run of one message against the conversation's entries, and against the other runs. */
class MessageChecker implements RunChecker {
  readonly #id: string;
  readonly #entries: ConversationEntry[];
  readonly #all: MessageChecker[];
  readonly #said: string[] = [];
  /** The tool of each agent's write that has begun and not ended, and of each that is uncertain, by path. */
  readonly #pending = new Map<string, string>();
  readonly #uncertain = new Map<string, string>();
  #isCancelled = false;
  #hasOverflowed = false;

  constructor(id: string, entries: ConversationEntry[], all: MessageChecker[]) {
    this.#id = id;
    this.#entries = entries;
    this.#all = all;
  }

  /** The entries before this run's message. */
  get #earlier(): ConversationEntry[] {
    return this.#entries.slice(
      0,
      this.#entries.findIndex(({ run }) => run === this.#id),
    );
  }

  onEvent(event: RunEvent): void {
    const { path, step } = event.site;
    if (event.type === 'said') {
      const isLog = step.id !== 'log' || event.text === `Log: ${logOf(this.#earlier)}`;
      ensure(isLog, 'state', () => `${this.#id} reads "${event.text}"`);
      this.#said.push(event.text);
    }
    const tool = step.action.kind === 'call' ? step.action.target.name : '';
    if (!AGENT_WRITES.includes(tool)) return;
    if (event.type === 'started') {
      const isUnsettled = this.#all.some(
        (one) => one !== this && [...one.#pending.values(), ...one.#uncertain.values()].includes(tool),
      );
      ensure(!isUnsettled, 'repeated', () => `${this.#id} calls ${path}, which another run has not settled`);
      this.#pending.set(path, tool);
    } else if (event.type === 'uncertain') this.#uncertain.set(path, tool);
    else if (['completed', 'failed', 'stopped'].includes(event.type)) this.#pending.delete(path);
  }

  onModelRequested({ modelRequest: { system, messages, openingLength } }: RequestOf<'model'>): void {
    if (!system.startsWith(REMEMBERS)) return;
    const opening = messages.slice(0, openingLength);
    const seen = opening.flatMap((one) => (one.role === 'user' ? String(one.content) : []));
    const sent = [...this.#earlier.flatMap(({ role, run }) => (role === 'user' ? run : [])), this.#id];
    // After an overflow the oldest messages are dropped.
    ensure(sent.join().endsWith(seen.join()), 'history', () => `${this.#id} sees ${seen}, after ${sent}`);
    ensure(this.#hasOverflowed || seen.length === sent.length, 'history', () => `${this.#id} sees only ${seen}`);
    if (this.#hasOverflowed) return;
    const texts = opening.map((one) =>
      one.role === 'model' ? one.reply.text : one.role === 'assistant' ? one.content : '',
    );
    const heard = texts.flatMap((text) => String(text).split('\n\n')).filter((text) => /^\w/.test(text));
    const told = this.#earlier.flatMap((one) => (one.role === 'user' ? [] : textOfEntry(one).split('\n\n')));
    ensure(heard.join() === told.filter(Boolean).join(), 'history', () => `${this.#id} hears ${heard}, of ${told}`);
  }

  onSettled(request: HostRequest, { error }: Outcome): void {
    if (error?.code === 'context_overflow') this.#hasOverflowed = true;
    // A person who approves an interrupted call allows it to be made again, even if that attempt is then refused.
    if (request.kind === 'interrupted' && !error) this.#uncertain.delete(request.site.path);
    if (request.kind === 'conversation') this.#checkUpdate(request.update);
  }

  /** The update has been applied, so its entry is the last. */
  #checkUpdate({ entry, state }: ConversationUpdate): void {
    if (!entry) return;
    const [id, before] = [this.#id, this.#entries.slice(0, -1)];
    const last = before.at(-1);
    ensure(last?.role !== 'user' || last.run === id, 'turn', () => `${id} writes during the turn of ${last?.run}`);
    if (entry.role === 'user') {
      ensure(
        before.every(({ run }) => run < id),
        'order',
        () => `${id} is doubled, or comes after a later message`,
      );
    }
    const expected = entry.role === 'assistant' && entry.status === 'completed' ? logOf(this.#entries) : undefined;
    ensure(state?.log === expected, 'state', () => `${id} remembers ${state?.log}, and not ${expected}`);
  }

  onCancelled(): void {
    this.#isCancelled = true;
  }

  onEnded({ status }: Ending, open: string[]): void {
    const id = this.#id;
    ensure(open.length === 0, 'engine', () => `${id} ends with ${open} open`);
    const own = this.#entries.filter(({ run }) => run === id);
    // A message that is stopped before its turn never joins the conversation.
    if (own.length === 0 && this.#isCancelled && this.#said.length === 0) return;
    const shape = own.map((entry) => (entry.role === 'user' ? 'user' : entry.status)).join(' ');
    ensure(new RegExp(`^user( waiting)* ${status}$`).test(shape), 'entries', () => `${id} is ${status}, with ${shape}`);
    const parts = own.map((entry) => (entry.role === 'user' ? [] : entry.parts));
    const stored = parts.flat().flatMap((part) => ('text' in part ? part.text : []));
    ensure(stored.join('|') === this.#said.join('|'), 'reply', () => `${id} stored ${stored}, and said ${this.#said}`);
    const isPending = parts.at(-1)?.some((part) => 'agent' in part && part.result === undefined);
    ensure(!isPending, 'reply', () => `${id} leaves a call pending`);
  }
}
