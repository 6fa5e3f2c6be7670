import type { TokenUsage } from '../../engine/agent/messages.ts';
import type { Failure } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import type { Kind } from '../../plan/reference.ts';
import { Refusal } from './refusal.ts';
import type { TimelineEntry } from './timeline.ts';

/**
 * All that can be done with runs, whatever keeps them. A run is named by its id or by a start of it that is unique.
 * A method that changes something resolves once the change is on disk, and a `Refusal` has changed nothing.
 * A back end gives real values and takes no notice of a viewer; users get it only behind `withMasking`.
 */
export interface Runtime {
  /** With a key that has a run already, gives that run. */
  start(request: StartRequest): Promise<Run>;
  /** `start`, then `follow`. */
  run(request: StartRequest): Promise<Run>;
  /** Resolves when the run has ended or waits. Takes the run up if it has work to do and no owner. */
  follow(run: string, patience?: FollowTimeouts, viewer?: Viewer): Promise<Run>;
  get(run: string, viewer?: Viewer): Promise<Run>;
  /** Newest first. */
  list(filter?: RunFilter, viewer?: Viewer): Promise<Run[]>;
  timeline(run: string, viewer?: Viewer): Promise<TimelineEntry[]>;
  /** The timeline so far, then each new entry, until the run ends. */
  subscribe(run: string, signal?: AbortSignal, viewer?: Viewer): AsyncIterable<TimelineEntry>;
  approve(wait: string, decision: WaitDecision): Promise<Run>;
  reject(wait: string, decision: Omit<WaitDecision, 'data'>): Promise<Run>;
  send(event: SentEvent): Promise<Delivery>;
  cancel(run: string, actor: Actor): Promise<Run>;
  /** Takes the run up if it has work to do and no owner. */
  resume(run: string, actor?: Actor): Promise<Run>;
  /**
   * Lets the runs in this process go on until they end or wait. With `grace` it starts nothing more, and gives calls
   * that may not be repeated so many milliseconds to finish.
   */
  close(options?: { grace?: number }): Promise<void>;
}

export interface Actor {
  name: string;
  roles?: string[];
  administrator?: boolean;
  /** False for one who may decide no wait, not even one that is open to any role. */
  decides?: boolean;
  /** Has the right `cancel`, and so decides any interrupted call, whatever `decides` says. */
  cancels?: boolean;
}

/** Who looks at a run. Without one, all sensitive data is masked. */
export interface Viewer {
  /** Gets the real output and error of the runs that they started, and the real waits that they may approve. */
  actor?: Actor;
  /** Masks the output and the error even for whoever started the run. */
  maskOutcome?: boolean;
  /** Masks nothing. Only for the administrator. */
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
  /** Whose roles say whether it may start, if not the actor's: the person behind an MCP client, for example. */
  authority?: Actor;
  /** Names a trigger's firing. If it was seen before, or the key has its run already, the start throws `Duplicate`. */
  receipt?: string;
}

/** In milliseconds. When one runs out, `follow` gives the run as it stands. */
export interface FollowTimeouts {
  timeout?: number;
  /** For a run that another process is working on. */
  elsewhere?: number;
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
  /** The calls that were cut off or timed out, and may have had their effect. */
  uncertain: { step: string; path: string; tool: string }[];
  /** Over all its model turns so far. Left out if there were none. */
  tokens?: TokenUsage;
  release: string;
  commit: string | null;
  environment: string | null;
  actor: string;
  started_at: string;
  ended_at: string | null;
  /** From then on it has no timeline, no output, and of an error only the code and the step. */
  pruned_at: string | null;
}

export interface Wait extends WaitDetail {
  /** Never used again, not even by a later attempt of the same step. */
  id: string;
  kind: 'approval' | 'event' | 'sleep' | 'lock' | 'interrupted';
  step: string;
  /** The run that holds the lock. */
  holder?: string;
}

export interface WaitDetail {
  /** The step with its item, round and visit. */
  path: string;
  message?: string;
  approvers?: string[];
  form?: Json;
  events?: { event: string; key: string; schema?: Json }[];
  until?: string;
  /** The earliest time at which a `timeout` ends an approval or a wait for an event. */
  deadline?: string;
  lock?: string;
  /** The call that was cut off, or that a policy holds. */
  tool?: string;
  input?: Json;
  policy?: string | null;
  /** What the model said as it proposed the call. */
  rationale?: string | null;
}

/** What has become of a wait. While it is `closing`, its run has yet to record how it ended. */
export interface WaitOutcome {
  id: string;
  status: (typeof WAIT_STATUSES)[number];
  /** Both are null unless a person has decided it. */
  by: string | null;
  comment: string | null;
}

export const WAIT_STATUSES = ['open', 'closing', 'approved', 'rejected', 'withdrawn'] as const;

export interface RunFilter {
  status?: RunStatus;
  name?: string;
  key?: string;
  /** Its id, or a start of it. */
  release?: string;
  /** Who started it. */
  actor?: string;
  /** Only those with an open wait that this actor may approve. */
  approver?: Actor;
  /** Only those that `resume` would take up. */
  due?: boolean;
  /** The last run of the page before. */
  before?: string;
  limit?: number;
}

export interface WaitDecision {
  actor: Actor;
  comment?: string;
  /** For the approval's form. */
  data?: unknown;
}

export interface SentEvent {
  event: string;
  key: string;
  data?: unknown;
  /** Among events of one name and key, those with one id count once. */
  id?: string;
  /** Names a trigger's firing. It counts once among all events and starts. */
  receipt?: string;
}

export interface Delivery {
  /** `kept`: nothing waits for it yet. */
  delivery: 'delivered' | 'kept' | 'duplicate';
  /** The run that took it. */
  run: string | null;
}

/** The requests that a runtime is serving. What they need stays open for each one that has begun. */
export class RequestTracker {
  readonly #pending = new Set<Promise<unknown>>();
  #isClosed = false;

  async serve<T>(request: () => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new Refusal('conflict', 'The runtime is closed.');
    const pending = request();
    this.#pending.add(pending);
    try {
      return await pending;
    } finally {
      this.#pending.delete(pending);
    }
  }

  /** Refuses further requests, and resolves when the others are done. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#pending);
  }
}

/** A run's requests are numbered as they are opened, and a replay gives each the same number again. */
export function waitId(run: string, ordinal: number): string {
  return `${run}.${ordinal}`;
}

export function parseWaitId(id: string): { run: string; ordinal: number | undefined } {
  const [, run = id, ordinal] = /^(.+)\.([1-9]\d{0,14})$/.exec(id) ?? [];
  return { run, ordinal: ordinal === undefined ? undefined : Number(ordinal) };
}
