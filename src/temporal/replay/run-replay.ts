import { hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { RequestOf } from '../../engine/host.ts';
import type { Outcome } from '../../engine/outcome.ts';
import { needsHumanDecision } from '../../runtime/core/authorization.ts';
import { keepsRunActive, type OpenRequest, TIME_SLICE } from '../../runtime/core/run-instance.ts';
import type { RunHead, RunState } from '../../runtime/core/run-record.ts';
import type { Run, RunStatus } from '../../runtime/core/runtime.ts';
import type { RecordedEvent, TimelineEntry } from '../../runtime/core/timeline.ts';
import { decisionEvent, toWait } from '../../runtime/core/waits.ts';
import { decodeTimeline, encodeEvents } from '../../runtime/observe/timeline-encoding.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import type { EventOffer, JournalInput, TimelineDigest, WorkflowCommand } from '../protocol.ts';
import { eventCoordinatorOf } from '../workflow-ids.ts';
import { commandsToClose, commandsToOpen, ReplayedRun, signalCommand, unlockCommand } from './commands.ts';

type RequestedEvent = RequestOf<'event'>['events'][number];

/** A wait whose desks have not all answered. An event is taken only once they have, so that the oldest wins. */
interface PendingWait {
  silent: Set<number>;
  offers: (EventOffer & { choice: number })[];
}

export interface ReplayListeners {
  order?(make: () => WorkflowCommand[]): void;
  entry?(entry: TimelineEntry): void;
}

/** A run as its journal has it. It acts on nothing, so workers and clients alike may replay one. */
export class RunReplay {
  watchers: ReplayListeners = {};
  /** Of all that the interpreter has asked. */
  digest = 0;
  timeline: TimelineDigest | undefined;
  readonly live: ReplayedRun;
  readonly #unsettled = new Map<number, PendingWait>();
  readonly #uncertain = new Map<string, Run['uncertain'][number]>();
  #tokens: Run['tokens'];
  #now = 0;

  constructor(head: RunHead, release: ReplayedRun['release'], first: JournalInput | undefined) {
    if (first?.kind !== 'start') throw new Error(`The journal of run ${head.id} has no start.`);
    this.live = new ReplayedRun(head, release, first.input);
  }

  /** Says whether the input was wanted. */
  take(input: JournalInput): boolean {
    const { live } = this;
    if (input.format) live.execution.upgrade();
    if (live.execution.ending) return false;
    this.#now = Math.max(this.#now, input.at);
    if (input.kind === 'start') this.#feed(undefined, { value: input.input });
    else if (input.kind === 'cancel') {
      if (live.isCancelled && live.execution.isFormat1) return false;
      this.#feed(undefined, { value: input.by });
    } else {
      const opened = live.work.get(input.to) ?? live.waits.get(input.to);
      if (!opened) return false;
      if (input.kind === 'answer') this.#feed(opened, input.outcome);
      else if (input.kind === 'offer') this.#consider(opened as OpenRequest<RequestOf<'event'>>, input);
      else if (input.until !== undefined) opened.due = input.until;
      else if (this.#unsettled.delete(input.to)) this.#note('', {} as Outcome, [this.#waiting(opened)]);
    }
    return true;
  }

  /** Takes a journal in slices of time, so that a long one holds up neither requests nor a worker's heartbeats. */
  async replay(inputs: JournalInput[], afterEach?: () => void): Promise<void> {
    let until = performance.now() + TIME_SLICE;
    for (const input of inputs) {
      this.take(input);
      afterEach?.();
      if (performance.now() < until) continue;
      await setImmediate();
      until = performance.now() + TIME_SLICE;
    }
  }

  get status(): RunStatus {
    const { live } = this;
    if (live.execution.ending) return live.execution.ending.status;
    const isAsking = [...this.#unsettled.values()].some(({ silent }) => silent.size > 0);
    return isAsking || this.#hasActiveRequest() ? 'running' : 'waiting';
  }

  /** How many entries the lists of `standing` may have. */
  get breadth(): number {
    return this.live.requests.size + this.#uncertain.size;
  }

  get standing(): RunState {
    const { live, status } = this;
    const isShown = ({ request, ordinal }: OpenRequest): boolean => {
      if (request.kind === 'lock') return !this.#unsettled.has(ordinal);
      if (request.kind === 'timer') return status === 'waiting' && request.purpose !== 'timeout';
      return request.kind === 'rate' ? status === 'waiting' : live.waits.has(ordinal);
    };
    const waiting = [...live.requests.values()].filter(isShown).map((opened) => toWait(live, opened));
    const ending = live.ending ?? null;
    return { status, ending, waiting, uncertain: [...this.#uncertain.values()], tokens: this.#tokens };
  }

  #hasActiveRequest(): boolean {
    for (const opened of this.live.work.values()) if (keepsRunActive(opened, this.#now)) return true;
    return false;
  }

  #feed(to: OpenRequest | undefined, outcome: Outcome): void {
    const { live, watchers } = this;
    const run = live.facts.id;
    const key = to?.request.key ?? null;
    if (to) this.#unsettled.delete(to.ordinal);
    const { changes, notes, digest } = live.feed(key, outcome, this.#now);
    this.digest = (Math.imul(this.digest, 31) + digest) | 0;
    if (to && needsHumanDecision(to.request)) notes.unshift(decisionEvent(live, to, outcome));
    const fleeting = new Set<OpenRequest>();
    for (const change of changes) {
      if (change.type === 'unlocked') watchers.order?.(() => [unlockCommand(run, change.key)]);
      else if (change.type === 'withdrawn') {
        this.#unsettled.delete(change.opened.ordinal);
        if (!fleeting.has(change.opened)) watchers.order?.(() => commandsToClose(run, change.opened));
      } else if (live.isOpen(change.opened)) this.#open(change.opened, notes);
      else fleeting.add(change.opened);
    }
    this.#note(key, outcome, notes);
  }

  #open(opened: OpenRequest, notes: RecordedEvent[]): void {
    const { request, ordinal } = opened;
    this.watchers.order?.(() => commandsToOpen(this.live, opened));
    if (request.kind === 'lock' || request.kind === 'event') {
      const desks = request.kind === 'lock' ? [0] : request.events.keys();
      this.#unsettled.set(ordinal, { silent: new Set(desks), offers: [] });
    }
    if (request.kind === 'event' || needsHumanDecision(request)) notes.push(this.#waiting(opened));
  }

  #consider(
    opened: OpenRequest<RequestOf<'event'>>,
    { choice, offer }: Extract<JournalInput, { kind: 'offer' }>,
  ): void {
    const { request, ordinal } = opened;
    const run = this.live.facts.id;
    const { silent, offers } = this.#unsettled.get(ordinal) ?? { silent: new Set<number>(), offers: [] };
    this.#unsettled.set(ordinal, { silent, offers });
    silent.delete(choice);
    if (offer) offers.push({ ...offer, choice });
    if (silent.size > 0) return;
    const oldest = offers.sort((a, b) => a.sentAt - b.sentAt).shift();
    if (!oldest) return void this.#unsettled.delete(ordinal);

    const awaited = request.events[oldest.choice] as RequestedEvent;
    const verdict = validateWithDefaults(awaited.schema ?? true, oldest.data);
    if (verdict.ok) {
      this.watchers.order?.(() => commandsToClose(run, opened, oldest));
      this.#feed(opened, { value: { event: awaited.event, data: verdict.value } });
      return;
    }
    silent.add(oldest.choice);
    const unfit = { kind: 'unfit', run, ordinal, choice: oldest.choice, seq: oldest.seq } as const;
    this.watchers.order?.(() => [signalCommand(eventCoordinatorOf(awaited), unfit)]);
    const { event } = awaited;
    this.#note('', {} as Outcome, [{ site: request.site, type: 'ignored', event, problem: verdict.problem }]);
  }

  #waiting(opened: OpenRequest): RecordedEvent {
    return { site: opened.request.site, type: 'waiting', wait: toWait(this.live, opened) };
  }

  /** `key` is null for the start and for a cancellation. */
  #note(key: string | null, outcome: Outcome, notes: RecordedEvent[]): void {
    for (const note of notes) {
      const { address: step, path } = note.site;
      if (note.type === 'uncertain') this.#uncertain.set(path, { step, path, tool: note.tool });
      if (note.type !== 'replied') continue;
      const { input = 0, output = 0 } = this.#tokens ?? {};
      this.#tokens = { input: input + note.tokens.input, output: output + note.tokens.output };
    }
    if (!this.live.secrets.isEmpty) {
      const { parts = 0, digest = '' } = this.timeline ?? {};
      this.timeline = { parts: parts + 1, digest: hash('sha256', digest + encodeEvents(notes, outcome)).slice(0, 16) };
    }
    const { entry } = this.watchers;
    if (!entry) return;
    const stored = { outcome: JSON.stringify(outcome), notes: encodeEvents(notes, outcome), digest: 0 };
    for (const each of decodeTimeline({ position: this.live.position - 1, at: this.#now, key, ...stored })) entry(each);
  }
}
