// Simulates a test's run, or the runs of its messages, on a virtual clock.

import type { RequestOf } from '../engine/host.ts';
import type { Outcome } from '../engine/outcome.ts';
import { isObject, type Json, ownField } from '../expr/value.ts';
import type { Ref } from '../plan/reference.ts';
import { messagesOf } from '../plan/test-messages.ts';
import { EventQueue } from './event-queue.ts';
import { DEADLOCK, MemoryLocks } from './locks.ts';
import { conversationStartOf, MemoryConversation } from './memory-conversation.ts';
import { MockProvider } from './mock-provider.ts';
import { delayOf } from './mock-result.ts';
import type { SimulationTrace } from './trace.ts';
import { type Scenario, type SharedState, type SimulationOptions, VirtualHost } from './virtual-host.ts';

const START = '2030-01-01T00:00:00Z';

/**
 * Runs a definition on the interpreter, with mocks for the outside world and a clock that jumps to the next due event.
 */
export function simulate(options: SimulationOptions, target: Ref, scenario: Scenario): Promise<SimulationTrace> {
  return new Simulation(options, target, scenario).run();
}

class Simulation implements SharedState {
  readonly options: SimulationOptions;
  readonly scenario: Scenario;
  readonly mocks: MockProvider;
  readonly conversation: MemoryConversation;
  readonly queue: SharedState['queue'] = new EventQueue();
  readonly locks = new MemoryLocks<VirtualHost>((request, outcome, run) => this.#grant(request, outcome, run));
  readonly callTimesByTool = new Map<string, number[]>();
  now: number;
  readonly #target: Ref;
  readonly #start: number;
  readonly #runs: VirtualHost[] = [];

  constructor(options: SimulationOptions, target: Ref, scenario: Scenario) {
    this.options = options;
    this.scenario = scenario;
    this.mocks = new MockProvider(options.plan, scenario.mocks, options.generateMock);
    this.conversation = new MemoryConversation(
      scenario.storedConversation ?? conversationStartOf(scenario.conversation),
    );
    this.#target = target;
    this.now = this.#start = Date.parse(scenario.run?.started_at ?? START);
  }

  async run(): Promise<SimulationTrace> {
    const runs = this.#runs;
    const { cancel_after = [], run: { id = 'test' } = {} } = this.scenario;
    for (const time of [cancel_after].flat())
      this.queue.add(this.#start + delayOf(time), (due) => runs.at(-1)?.cancel(due));
    for (const input of inputsOf(this.scenario)) {
      const previous = runs.at(-1);
      // The next message is sent once the previous run has ended or waits, and no mock is due at that same moment.
      if (previous) await this.#advanceUntil(() => previous.isIdle && this.queue.nextDue > this.now);
      if (this.mocks.mockProblem) break;
      const run = new VirtualHost(this, this.#target, previous ? `${id}-${runs.length + 1}` : id, input);
      runs.push(run);
      run.start();
    }
    await this.#advanceUntil(() => runs.every((run) => run.hasEnded));
    return this.#trace();
  }

  async #advanceUntil(isDone: () => boolean): Promise<void> {
    while (!isDone() && !this.mocks.mockProblem) {
      const next = this.queue.take();
      if (!next) return;
      await next.event(next.due);
    }
  }

  #trace(): SimulationTrace {
    const { mockProblem } = this.mocks;
    const runs = this.#runs;
    const messages = runs.map((run) => run.trace(run.hasEnded && run !== runs.at(-1) ? undefined : mockProblem));
    const last = messages.at(-1) as SimulationTrace;
    if (!this.scenario.messages) return last;
    const textsSentToModels: SimulationTrace['textsSentToModels'] = new Map();
    for (const [address, texts] of messages.flatMap((one) => [...one.textsSentToModels]))
      textsSentToModels.set(address, new Set([...(textsSentToModels.get(address) ?? []), ...texts]));
    return {
      ...last,
      messages,
      textsSentToModels,
      events: messages.flatMap(({ events }) => events),
      state: runs[0]?.readState(this.conversation.head),
      elapsed: this.now - this.#start,
    };
  }

  /** Schedules the grant of a lock. The test's `locks` may say that another run holds it for a while first. */
  #grant(request: RequestOf<'lock'>, outcome: Outcome, run: VirtualHost): void {
    const releasedAfter = ownField(this.scenario.locks ?? {}, request.name);
    if (releasedAfter === 'deadlock') this.locks.leave(request, run);
    const after = Math.max(0, this.#start + delayOf(releasedAfter) - this.now);
    run.respond(request, { outcome: releasedAfter === 'deadlock' ? DEADLOCK : outcome, after });
  }
}

/** The input of each run. Beside `messages`, a test's `input` holds the fields other than the message. */
function inputsOf(scenario: Scenario): Json[] {
  const { input = {}, messages } = scenario;
  return messages
    ? messagesOf(scenario).map(({ text }) => ({ ...(isObject(input) && input), message: text }))
    : [input];
}
