// The `Runtime` interface that both hosts implement, with the types of its requests and results.
import type { TokenUsage } from '../../engine/agent/messages.ts';
import type { ChatMessage } from '../../engine/chat/conversation.ts';
import type { Failure } from '../../engine/outcome.ts';
import type { RunEvent, RunEventBody, StepSite } from '../../engine/run-event.ts';
import type { Json } from '../../expr/value.ts';
import type { Kind } from '../../plan/reference.ts';
import type { ConversationStore } from './conversations.ts';
import { Refusal } from './refusal.ts';

/**
 * Everything that can be done with runs, on any host. A run is named by its id or by a unique prefix of the id. A
 * method that changes something resolves once the change is durable, and a method that throws a `Refusal` has changed
 * nothing.
 *
 * A host's implementation returns unmasked values and ignores the viewer, so users only get it wrapped in
 * `withMasking`.
 */
export interface Runtime {
  readonly conversations: ConversationStore;
  /** Starts a run. If a run already has the request's key, returns that run. */
  start(request: StartRequest): Promise<Run>;
  /** Starts a run, and then follows it. */
  run(request: StartRequest): Promise<Run>;
  /** Resolves when the run has ended or waits. Claims the run if it has work to do and no owner. */
  follow(run: string, timeouts?: FollowTimeouts, viewer?: Viewer): Promise<Run>;
  get(run: string, viewer?: Viewer): Promise<Run>;
  /** Lists runs, newest first. */
  list(filter?: RunFilter, viewer?: Viewer): Promise<Run[]>;
  timeline(run: string, viewer?: Viewer): Promise<TimelineEntry[]>;
  /** Yields the timeline so far, and then each new entry until the run ends. */
  subscribe(run: string, signal?: AbortSignal, viewer?: Viewer): AsyncIterable<TimelineEntry>;
  approve(wait: string, decision: WaitDecision): Promise<Run>;
  reject(wait: string, decision: Omit<WaitDecision, 'data'>): Promise<Run>;
  send(event: SentEvent): Promise<Delivery>;
  cancel(run: string, actor: Actor): Promise<Run>;
  /** Claims the run if it has work to do and no owner. */
  resume(run: string, actor?: Actor): Promise<Run>;
  /** Stores what the run's user says of it, in place of any earlier feedback. */
  giveFeedback(run: string, feedback: Feedback): Promise<void>;
  feedbackOf(run: string, viewer?: Viewer): Promise<Feedback | null>;
  /**
   * Lets the runs in this process continue until they end or wait. With `grace`, no new call starts, and calls that
   * cannot be repeated get that many milliseconds to finish.
   */
  close(options?: { grace?: number }): Promise<void>;
}

/** The person or client on whose behalf a request is made. */
export interface Actor {
  name: string;
  roles?: string[];
  administrator?: boolean;
  /** False if the actor may decide no wait, not even one that is open to any role. */
  decides?: boolean;
  /** True if the actor has the right `cancel`, and so may decide any interrupted call regardless of `decides`. */
  cancels?: boolean;
  /** The end user for whom the actor starts runs and holds conversations, if that is not the actor. */
  user?: string;
}

/** Who is looking at a run. Without a viewer, all sensitive data is masked. */
export interface Viewer {
  /**
   * This actor sees the unmasked output and error of the runs that they started, and the waits that they may approve.
   */
  actor?: Actor;
  /** Masks the output and the error even for whoever started the run. */
  maskOutcome?: boolean;
  /** Shows a chat's messages, as their user and administrators see them. Sensitive data in them stays masked. */
  seesMessages?: boolean;
  /** Turns masking off. Only the administrator may set this. */
  reveal?: boolean;
}

export interface StartRequest {
  name: string;
  /** Needed only when no workflow has the name and several other kinds do. */
  kind?: Kind;
  input: unknown;
  key?: string;
  environment?: string;
  actor: Actor;
  /**
   * The actor whose roles decide whether the run may start, if that is not `actor`. An example is the person behind an
   * MCP client.
   */
  authority?: Actor;
  /**
   * Identifies one firing of a trigger. If it was seen before, or the key already has a run, the start throws
   * `DuplicateStart`.
   */
  receipt?: string;
  /** Set if the input is a message to a chat, in a stored conversation or after messages that the client keeps. */
  chat?: { conversation: string; history?: undefined } | { history: ChatMessage[]; conversation?: undefined };
}

/** How long `follow` waits, in milliseconds. After that it returns the run in its current state. */
export interface FollowTimeouts {
  timeout?: number;
  /** The timeout that applies while another process is working on the run. */
  otherOwner?: number;
}

export const RUN_STATUSES = ['running', 'waiting', 'completed', 'failed', 'cancelled'] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export function hasEnded(status: RunStatus): boolean {
  return status !== 'running' && status !== 'waiting';
}

export interface Run {
  id: string;
  kind: Kind;
  name: string;
  key: string | null;
  status: RunStatus;
  output: Json;
  error: Failure | null;
  waiting: Wait[];
  /** The calls that were interrupted or timed out, and may have had their effect. */
  uncertain: { step: string; path: string; tool: string }[];
  /** The total of all its model turns so far. It is absent if there were none. */
  tokens?: TokenUsage;
  /** What its models have cost so far, with failed attempts. It is absent if none of them has a price. */
  cost?: number;
  release: string;
  commit: string | null;
  environment: string | null;
  actor: string;
  /** The end user, if that is not the actor. */
  user?: string;
  /** The id of the stored conversation that the run answers a message of. */
  conversation?: string;
  started_at: string;
  ended_at: string | null;
  /** A pruned run has no timeline and no output, and its error keeps only the code and the step. */
  pruned_at: string | null;
}

export interface Wait extends WaitDetail {
  /** The id is never reused, not even by a later attempt of the same step. */
  id: string;
  kind: 'approval' | 'event' | 'sleep' | 'lock' | 'interrupted';
  /** The step's address. Unlike `path`, it is the same for every item, round and visit. */
  step: string;
  /** The run that holds the lock. */
  holder?: string;
}

export interface WaitDetail {
  /** The step's address, together with its `for_each` item, `repeat` round and state visit. */
  path: string;
  message?: string;
  approvers?: string[];
  form?: Json;
  events?: { event: string; key: string; schema?: Json }[];
  until?: string;
  /** The earliest time at which a `timeout` ends an approval or a wait for an event. */
  deadline?: string;
  lock?: string;
  /** The tool of a call that was interrupted, or that a policy holds for approval. */
  tool?: string;
  input?: Json;
  policy?: string | null;
  /** What the model said as it proposed the call. */
  rationale?: string | null;
}

/** The status of a wait. It is `closing` when the wait is over but its run has not yet recorded how it ended. */
export interface WaitOutcome {
  id: string;
  status: (typeof WAIT_STATUSES)[number];
  /** `by` and `comment` are null unless a person has decided the wait. */
  by: string | null;
  comment: string | null;
}

export const WAIT_STATUSES = ['open', 'closing', 'approved', 'rejected', 'withdrawn'] as const;

export interface RunFilter {
  status?: RunStatus;
  name?: string;
  key?: string;
  /** The release's id, or a prefix of the id. */
  release?: string;
  /** The name of the actor who started the run. */
  actor?: string;
  /** The end user, who is the actor unless the run was started for someone else. */
  user?: string;
  conversation?: string;
  /** Selects the runs with an open wait that this actor may approve. */
  approver?: Actor;
  /** Selects the runs that `resume` would continue. */
  due?: boolean;
  /** The id of the last run on the previous page. */
  before?: string;
  limit?: number;
}

export interface WaitDecision {
  actor: Actor;
  comment?: string;
  /** The values for the approval's form. */
  data?: unknown;
}

export interface Feedback {
  /** From 0, which is worst, to 1. */
  score: number;
  comment: string | null;
}

export interface SentEvent {
  event: string;
  key: string;
  data?: unknown;
  /** Deduplicates: of the events with the same name, key and id, only the first counts. */
  id?: string;
  /** Identifies one firing of a trigger. Each receipt counts once, across all events and starts. */
  receipt?: string;
}

export interface Delivery {
  /** `kept` means that no run waits for the event yet, so it was stored. */
  delivery: 'delivered' | 'kept' | 'duplicate';
  /** The run that received the event. */
  run: string | null;
}

/** Tracks the requests that a runtime is serving, so that closing the runtime can wait for them. */
export class RequestTracker {
  readonly #pending = new Set<Promise<unknown>>();
  #isClosed = false;

  async track<T>(request: () => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new Refusal('conflict', 'The runtime is closed.');
    const pending = request();
    this.#pending.add(pending);
    try {
      return await pending;
    } finally {
      this.#pending.delete(pending);
    }
  }

  /** Refuses new requests, and resolves when those in progress are done. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#pending);
  }
}

/** A wait's id is its run's id and its request's ordinal, which a replay reproduces. */
export function waitId(run: string, ordinal: number): string {
  return `${run}.${ordinal}`;
}

export function parseWaitId(id: string): { run: string; ordinal: number | undefined } {
  const [, run = id, ordinal] = /^(.+)\.([1-9]\d{0,14})$/.exec(id) ?? [];
  return { run, ordinal: ordinal === undefined ? undefined : Number(ordinal) };
}

/** One thing that happened in a run. `step` and `path` are empty if it concerns the run as a whole. */
export type TimelineEntry = { at: string; step: string; path: string; depth: number } & TimelineEvent;

/**
 * The kinds of timeline entry. The `type` names are stored, and engine/run-event.ts describes those that the
 * interpreter emits. `clipped` means that a value was very large, and only the start of its JSON text was kept.
 */
export type TimelineEvent =
  /** The run started. */
  | { type: 'began'; input: Json }
  /** Someone asked to cancel the run. */
  | { type: 'cancelling'; by: string }
  | { type: 'skipped' | 'stopped' | 'kept' }
  | { type: 'started'; kind: string; target?: string; attempt: number; input?: Json; message?: string; clipped?: true }
  | { type: 'completed'; result?: Json; clipped?: true }
  | { type: 'failed' | 'faulted' | 'recovering'; error: Failure }
  | { type: 'retrying'; attempt: number; delay: number; error: Failure; model?: string }
  /** A `switch` or a `split` chose an arm. */
  | { type: 'chose'; arm: string | null }
  /** A `states` step moved to another state. */
  | { type: 'moved'; index: number; to: string; visit: number }
  /** A call may or may not have had its effect. */
  | { type: 'uncertain'; tool: string }
  /** A model replied or did not, its reply was invalid, a policy ruled on a call, or the user was sent text. */
  | Extract<RunEventBody, { type: 'replied' | 'unanswered' | 'unfit' | 'ruled' | 'said' }>
  | { type: 'waiting'; wait: Wait }
  | { type: 'decided'; wait: string; approved: boolean; by: string; comment: string | null }
  /** An event that was sent before the wait began does not match the wait's schema. */
  | { type: 'ignored'; event: string; problem: string };

/** An event to record in the timeline: one that the interpreter emitted, or one that the host adds about a wait. */
export type RecordedEvent =
  RunEvent | ({ site: StepSite } & Extract<TimelineEvent, { type: 'waiting' | 'decided' | 'ignored' }>);
