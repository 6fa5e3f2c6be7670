import { hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { RequestOf } from '../../engine/host.ts';
import type { Outcome } from '../../engine/outcome.ts';
import { needsHumanDecision } from '../../runtime/core/authorization.ts';
import { keepsRunActive, type OpenRequest, TIME_SLICE } from '../../runtime/core/run-instance.ts';
import type { RunHeader, RunState } from '../../runtime/core/run-record.ts';
import type { RecordedEvent, Run, RunStatus, TimelineEntry } from '../../runtime/core/runtime.ts';
import { decisionEvent, toWait } from '../../runtime/core/waits.ts';
import { decodeTimeline, encodeEvents } from '../../runtime/observe/timeline-encoding.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import type { EventOffer, JournalInput, TimelineDigest, WorkflowCommand } from '../protocol.ts';
import { eventCoordinatorOf } from '../workflow-ids.ts';
import {
  commandsToClose,
  commandsToEnd,
  commandsToOpen,
  ReplayedRun,
  signalCommand,
  unlockCommand,
} from './commands.ts';
import type { RunHistory } from './history.ts';

type RequestedEvent = RequestOf<'event'>['events'][number];

/**
 * A wait whose coordinators have not all answered. An event is accepted only once they have, so that the oldest event
 * wins.
 */
interface PendingWait {
  unanswered: Set<number>;
  offers: (EventOffer & { choice: number })[];
}

export interface ReplayListeners {
  onCommands?(make: () => WorkflowCommand[]): void;
  onEntry?(entry: TimelineEntry): void;
}

/**
 * A run's state, built by applying its journal. It only reports commands and timeline entries to its listeners and acts
 * on nothing, so both workers and clients can use it.
 */
export class RunReplay {
  listeners: ReplayListeners = {};
  /** A hash of every request that the interpreter has made. */
  digest = 0;
  timelineDigest: TimelineDigest | undefined;
  readonly instance: ReplayedRun;
  readonly #awaitingCoordinator = new Map<number, PendingWait>();
  readonly #uncertain = new Map<string, Run['uncertain'][number]>();
  #tokens: Run['tokens'];
  #now = 0;

  constructor(head: RunHeader, release: ReplayedRun['release'], first: JournalInput | undefined, history?: RunHistory) {
    if (first?.kind !== 'start') throw new Error(`The journal of run ${head.id} has no start.`);
    this.instance = new ReplayedRun(head, release, first.input);
    this.instance.earlier = history;
  }

  /** Applies one input. Returns false if the input was ignored, as an answer to a withdrawn request is. It may throw `PageNotLoaded`. */
  apply(input: JournalInput): boolean {
    const { instance } = this;
    if (input.format) instance.execution.upgrade();
    if (instance.execution.ending) return false;
    this.#now = Math.max(this.#now, input.at);
    if (input.kind === 'start') this.#feedInterpreter(undefined, { value: input.input });
    else if (input.kind === 'cancel') {
      if (instance.isCancelled && instance.execution.isFormat1) return false;
      this.#feedInterpreter(undefined, { value: input.by });
    } else {
      const openRequest = instance.workRequests.get(input.to) ?? instance.waits.get(input.to);
      if (!openRequest) return false;
      if (input.kind === 'answer' && input.history && instance.earlier) instance.earlier.position = input.history;
      if (input.kind === 'answer') this.#feedInterpreter(openRequest, input.outcome);
      else if (input.kind === 'offer') this.#handleOffer(openRequest as OpenRequest<RequestOf<'event'>>, input);
      else if (input.until !== undefined) openRequest.due = input.until;
      else if (this.#awaitingCoordinator.delete(input.to))
        this.#record('', {} as Outcome, [this.#waitingEvent(openRequest)]);
    }
    return true;
  }

  /** Applies inputs in time slices, so that a long journal blocks neither requests nor a worker's heartbeats. */
  async applyAll(inputs: JournalInput[], afterEach?: () => void): Promise<void> {
    let until = performance.now() + TIME_SLICE;
    for (const input of inputs) {
      this.apply(input);
      afterEach?.();
      if (performance.now() < until) continue;
      await setImmediate();
      until = performance.now() + TIME_SLICE;
    }
  }

  get status(): RunStatus {
    const { instance } = this;
    if (instance.execution.ending) return instance.execution.ending.status;
    const awaitsCoordinator = [...this.#awaitingCoordinator.values()].some(({ unanswered }) => unanswered.size > 0);
    return awaitsCoordinator || this.#hasActiveRequest() ? 'running' : 'waiting';
  }

  /** An upper bound on the number of items in the lists of `state`. */
  get listSize(): number {
    return this.instance.requests.size + this.#uncertain.size;
  }

  get state(): RunState {
    const { instance, status } = this;
    const isShown = ({ request, ordinal }: OpenRequest): boolean => {
      if (request.kind === 'lock') return !this.#awaitingCoordinator.has(ordinal);
      if (request.kind === 'timer') return status === 'waiting' && request.purpose !== 'timeout';
      return request.kind === 'rate' ? status === 'waiting' : instance.waits.has(ordinal);
    };
    const waiting = [...instance.requests.values()].filter(isShown).map((openRequest) => toWait(instance, openRequest));
    const ending = instance.ending ?? null;
    return {
      status,
      ending,
      waiting,
      uncertain: [...this.#uncertain.values()],
      tokens: this.#tokens,
      cost: instance.cost,
    };
  }

  #hasActiveRequest(): boolean {
    for (const openRequest of this.instance.workRequests.values())
      if (keepsRunActive(openRequest, this.#now)) return true;
    return false;
  }

  #feedInterpreter(to: OpenRequest | undefined, outcome: Outcome): void {
    const { instance, listeners } = this;
    const key = to?.request.key ?? null;
    if (to) this.#awaitingCoordinator.delete(to.ordinal);
    const { changes, events, digest } = instance.feed(key, outcome, this.#now);
    instance.earlier?.throwIfIncomplete();
    this.digest = (Math.imul(this.digest, 31) + digest) | 0;
    if (to && needsHumanDecision(to.request)) events.unshift(decisionEvent(instance, to, outcome));
    const alreadyClosed = new Set<OpenRequest>();
    for (const change of changes) {
      if (change.type === 'unlocked') listeners.onCommands?.(() => [unlockCommand(instance, change.key)]);
      else if (change.type === 'withdrawn') {
        this.#awaitingCoordinator.delete(change.openRequest.ordinal);
        if (!alreadyClosed.has(change.openRequest))
          listeners.onCommands?.(() => commandsToClose(instance, change.openRequest));
      } else if (instance.isOpen(change.openRequest)) this.#open(change.openRequest, events);
      else alreadyClosed.add(change.openRequest);
    }
    if (instance.execution.ending) listeners.onCommands?.(() => commandsToEnd(instance));
    this.#record(key, outcome, events);
  }

  #open(openRequest: OpenRequest, events: RecordedEvent[]): void {
    const { request, ordinal } = openRequest;
    if (this.instance.isTurn(request)) this.instance.turn = openRequest;
    this.listeners.onCommands?.(() => commandsToOpen(this.instance, openRequest));
    if (request.kind === 'lock' || request.kind === 'event') {
      const coordinators = request.kind === 'lock' ? [0] : request.events.keys();
      this.#awaitingCoordinator.set(ordinal, { unanswered: new Set(coordinators), offers: [] });
    }
    if (request.kind === 'event' || needsHumanDecision(request)) events.push(this.#waitingEvent(openRequest));
  }

  #handleOffer(
    openRequest: OpenRequest<RequestOf<'event'>>,
    { choice, offer }: Extract<JournalInput, { kind: 'offer' }>,
  ): void {
    const { request, ordinal } = openRequest;
    const run = this.instance.metadata.id;
    const { unanswered, offers } = this.#awaitingCoordinator.get(ordinal) ?? {
      unanswered: new Set<number>(),
      offers: [],
    };
    this.#awaitingCoordinator.set(ordinal, { unanswered, offers });
    unanswered.delete(choice);
    if (offer) offers.push({ ...offer, choice });
    if (unanswered.size > 0) return;
    const oldest = offers.sort((a, b) => a.sentAt - b.sentAt).shift();
    if (!oldest) return void this.#awaitingCoordinator.delete(ordinal);

    const awaited = request.events[oldest.choice] as RequestedEvent;
    const validated = validateWithDefaults(awaited.schema ?? true, oldest.data);
    if (validated.ok) {
      this.listeners.onCommands?.(() => commandsToClose(this.instance, openRequest, oldest));
      this.#feedInterpreter(openRequest, { value: { event: awaited.event, data: validated.value } });
      return;
    }
    unanswered.add(oldest.choice);
    const mismatch = { kind: 'unfit', run, ordinal, choice: oldest.choice, seq: oldest.seq } as const;
    this.listeners.onCommands?.(() => [signalCommand(eventCoordinatorOf(awaited), mismatch)]);
    const { event } = awaited;
    this.#record('', {} as Outcome, [{ site: request.site, type: 'ignored', event, problem: validated.problem }]);
  }

  #waitingEvent(openRequest: OpenRequest): RecordedEvent {
    return { site: openRequest.request.site, type: 'waiting', wait: toWait(this.instance, openRequest) };
  }

  /** `key` is null for the start and for a cancellation. */
  #record(key: string | null, outcome: Outcome, events: RecordedEvent[]): void {
    for (const event of events) {
      const { address: step, path } = event.site;
      if (event.type === 'uncertain') this.#uncertain.set(path, { step, path, tool: event.tool });
      if (event.type !== 'replied') continue;
      const { input = 0, output = 0 } = this.#tokens ?? {};
      this.#tokens = { input: input + event.tokens.input, output: output + event.tokens.output };
    }
    if (!this.instance.secrets.isEmpty) {
      const { parts = 0, digest = '' } = this.timelineDigest ?? {};
      this.timelineDigest = {
        parts: parts + 1,
        digest: hash('sha256', digest + encodeEvents(events, outcome)).slice(0, 16),
      };
    }
    const { onEntry } = this.listeners;
    if (!onEntry) return;
    const stored = { outcome: JSON.stringify(outcome), notes: encodeEvents(events, outcome), digest: 0 };
    for (const each of decodeTimeline({ position: this.instance.position - 1, at: this.#now, key, ...stored }))
      onEntry(each);
  }
}
