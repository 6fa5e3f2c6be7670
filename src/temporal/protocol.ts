// The messages between clients, workflows and activities. Temporal stores them in histories, so their names and
// properties must never change, and may only be added to. Some stored names differ from those in the code: a "shelf" is
// a blob, a "desk" is a coordinator, an "order" is a command, a "letter" is a signal, an "errand" is a call's context,
// and "posted" is the published status. An "ordinal" is the number of a request within its run.
import type { ConversationEntry, ConversationUpdate } from '../engine/chat/conversation.ts';
import type { RunMetadata } from '../engine/machine.ts';
import type { Outcome } from '../engine/outcome.ts';
import type { CallOrigin } from '../engine/policy/evaluate.ts';
import type { Json } from '../expr/value.ts';
import type { Rate } from '../plan/definition.ts';
import type { CallSite } from '../runtime/calls/context.ts';
import type { ConversationAddress, ConversationRecord } from '../runtime/core/conversations.ts';
import type { LockRequest } from '../runtime/core/deadlock.ts';
import type { FormatField } from '../runtime/core/run-instance.ts';
import type { RunHeader, RunState } from '../runtime/core/run-record.ts';
import type { RunStatus } from '../runtime/core/runtime.ts';
import type { WithReferences } from '../runtime/secrets/references.ts';

export const TASK_QUEUE = 'tenon';
/** The prefix of the id of a run's workflow. */
export const RUN_PREFIX = 'tenon/run/';
/** A busy worker must be able to replay a full history in this time, or the run could never continue. */
export const TASK_TIMEOUT = { first: 30_000, continued: 120_000 };
/**
 * The largest value, in bytes of JSON. Temporal allows 2 MiB for a payload, and the fields around a value need space
 * too.
 */
export const MAX_VALUE_BYTES = 2_000_000;
/**
 * A worker may start a call based on a status of its run that is this old, so a cancellation waits this long before it
 * returns.
 */
export const STOP_DELAY = 1_000;
export const TOO_LARGE_MESSAGE = 'is larger than 2 MB, the most that Temporal holds in one piece';

/**
 * The names of Tenon's own workflow types, signals, updates and queries. They cannot clash with a step's address, which
 * has no colon.
 */
export const BLOB_WORKFLOW = 'tenon:shelf';
export const CRON_WORKFLOW = 'tenon:cron';
export const MESSAGE_SIGNAL = 'tenon:news';
export const DECIDE_UPDATE = 'tenon:decide';
export const JOURNAL_QUERY = 'tenon:journal';
export const OPEN_CALLS_QUERY = 'tenon:calls';
export const COORDINATOR_SIGNAL = 'tenon:tell';
export const COORDINATOR_UPDATE = 'tenon:ask';
export const COORDINATOR_QUERY = 'tenon:view';

/** The activities other than tool and model calls. */
export interface Activities {
  /**
   * Feeds inputs to the interpreter. Returns null if the worker has not cached the run at the cursor's token, and needs
   * `past`.
   */
  'tenon:advance'(request: AdvanceRequest): Promise<AdvanceResponse | null>;
  /** Stores journal entries in a blob, and returns the blob's name. */
  'tenon:shelve'(run: string, inputs: JournalEntry[]): Promise<string>;
  /** Lets the blobs of a run that has ended expire. */
  'tenon:clear'(journal: RunJournal): Promise<void>;
  /** Sends signals to coordinators. */
  'tenon:send'(signals: CoordinatorSignal[]): Promise<void>;
  /** Stores a page of a conversation in a blob. */
  'tenon:page'(generation: string, number: number, page: ConversationPage): Promise<void>;
  /** Fires a cron trigger. Returns false if it should be tried again. */
  'tenon:fire'(cron: string, scheduledTime: number): Promise<boolean>;
  /** Returns those of the runs whose workflows are no longer running. */
  'tenon:ended'(runs: string[]): Promise<string[]>;
}

/** A message to a run. `to` is the ordinal of the request that it is about. */
export type RunMessage =
  | { kind: 'start'; input: Json }
  | { kind: 'cancel'; by: string }
  /** `history` comes with the answer to the request that adds the user's message to a conversation. */
  | { kind: 'answer'; to: number; outcome: Outcome; history?: ConversationPosition }
  /** The request has to wait: the lock is held, or the rate limit allows no call before `until`. */
  | { kind: 'queued'; to: number; until?: number }
  /**
   * Offers an event to a wait. `choice` is the event's index in the wait's list. `offer` is null if no event has been
   * sent yet.
   */
  | { kind: 'offer'; to: number; choice: number; offer: EventOffer | null };

/** An event that a coordinator offers to a wait. `seq` is its number within that coordinator. */
export interface EventOffer {
  seq: number;
  data: Json;
  sentAt: number;
}

/** A message with its time of arrival. Everything else about a run follows from these inputs and its plan. */
export type JournalInput = RunMessage & { at: number } & FormatField;

/** A call's answer that was too large for the history, and is stored in the blob that `shelf` names. */
export interface BlobAnswer {
  kind: 'shelved';
  to: number;
  shelf: string;
}

/** An input as it is stored in a journal. */
export type JournalEntry = (RunMessage | BlobAnswer) & { at: number } & FormatField;

/** A run's journal. `shelves` names the blobs that hold the older inputs, and `inputs` has the rest. */
export interface RunJournal {
  shelves: string[];
  /** How many inputs the blobs hold. */
  shelved: number;
  inputs: JournalEntry[];
}

/** The response to the journal query. `isCut` means that more inputs follow. */
export type JournalPage = RunJournal & { isCut: boolean };

/** Something that the interpreter needs the run's workflow to do. */
export type WorkflowCommand =
  | CallCommand
  | { do: 'time'; ordinal: number; due: number }
  | { do: 'stop'; ordinal: number }
  | { do: 'answer'; ordinal: number; outcome: Outcome }
  | { do: 'send'; letter: CoordinatorSignal };

export interface CallCommand {
  do: 'call';
  ordinal: number;
  /** A tool's arguments, or a model request. */
  input: unknown;
  errand: ActivityCallContext;
  /** Whether Temporal may make the call again after a worker was lost. */
  repeatable: boolean;
  bytes: number;
}

/** What an activity needs to know to make a call, other than the input. */
export interface ActivityCallContext {
  release: string;
  environment: string | null;
  run: RunMetadata;
  site: CallSite;
  /** Set on a model's turn whose text the user may see as it is written. */
  isSpoken?: true;
  /** Absent for a model's turn. */
  call?: {
    tool: string;
    attempt: number;
    identity: string;
    caller: CallOrigin;
    approved: string[];
    /** Set if a person has retried this call after it kept crashing its process. */
    wasSetAside?: true;
  } & WithReferences;
}

/**
 * Lets a call's activity feed its result to the interpreter directly, if its worker has cached the run at this token.
 */
export interface AdvanceShortcut {
  token: string;
  ordinal: number;
}

/** What the workflow adds to a call's context when it starts the call. */
export interface CallOptions {
  /** How many bytes the result may take in the history. */
  room: number;
  shortcut?: AdvanceShortcut;
  ordinal?: number;
}

/** The heartbeat of a spoken turn: what the model has written so far, without secrets. */
export interface Draft {
  ordinal: number;
  text: string;
}

/**
 * The result of a call's activity. `unbegun` means that the worker did not start the call, which must be scheduled
 * again.
 */
export type CallActivityResult = InlineAnswer | Pick<BlobAnswer, 'shelf'> | { unbegun: true };

/**
 * The calls that the workflow has been given and whose steps are being stopped. Those that have not started must not
 * start.
 */
export interface StoppingCalls {
  calls: number[];
  isCancelled: boolean;
}

/** The response to the query that a worker makes before it starts a call that has been delayed. */
export interface OpenCalls {
  open: number[];
  stopped?: StoppingCalls;
  /** True if a cancellation has arrived that `stopped` does not reflect yet. */
  isHearingCancel: boolean;
}

export interface InlineAnswer {
  outcome: Outcome;
  /**
   * The interpreter's response, if the activity used the shortcut. It is valid only if the run has had no other input
   * meanwhile.
   */
  ahead?: { at: number; progress: AdvanceResponse };
}

/** The point at which the workflow and the interpreter were last in sync, with the journal's format at that point. */
export interface ReplayCursor extends FormatField {
  token: string;
  /** A hash of every request that the interpreter has made. */
  digest: number;
  /** How many commands this execution of the workflow has received, not counting calls. */
  taken: number;
  /** The ordinal of the last call that the workflow has received. */
  called: number;
}

export interface AdvanceRequest {
  head: RunHeader;
  cursor: ReplayCursor | null;
  /** How many inputs came before this execution of the workflow. */
  base: number;
  /** True for the first request of this execution, which begins with no calls and no timers. */
  isFirst: boolean;
  /** Whether the workflow can start calls now. It gets them only then, since their arguments fill its history. */
  wantsCalls: boolean;
  /** The whole journal so far. It is sent only when the worker has to replay the run. */
  past?: RunJournal;
  inputs: JournalEntry[];
}

export interface AdvanceResponse {
  cursor: ReplayCursor;
  orders: WorkflowCommand[];
  bytes: number;
  /** True if more commands are ready, not counting calls. */
  more: boolean;
  moreCalls: boolean;
  /**
   * This is not one of the commands, because replaying an older history must give the same number of commands as
   * before.
   */
  stopped?: StoppingCalls;
  /** The indexes of the inputs that were ignored because they answered no open request. */
  unheeded: number[];
  posted: PublishedStatus;
}

/**
 * The status that a run publishes in its memo. `details` is left out when it is too large, and a replay then supplies
 * it.
 */
export interface PublishedStatus {
  status: RunStatus;
  ended_at: number | null;
  details?: Omit<RunState, 'status'>;
  timeline?: TimelineDigest;
}

/**
 * A hash of the first `parts` batches of timeline events, kept once a run's data holds a secret. A replay with a
 * placeholder for the secret uses it to check that it produces the same timeline.
 */
export interface TimelineDigest {
  parts: number;
  digest: string;
}

export type RunMemo = { head: RunHeader; inputDigest: string | null; posted: PublishedStatus };

/** The argument of a run's workflow. */
export type RunWorkflowInput =
  { head: RunHeader; input: Json } | { head: RunHeader; shelves: string[]; shelved: number; cursor: ReplayCursor };

/** The result of a run's workflow, or the details of its failure. */
export interface RunWorkflowResult {
  output?: Json;
  /** The final status, which saves a client that waits for the result from reading the memo. */
  posted: PublishedStatus;
  journal: RunJournal;
}

/**
 * A coordinator is a workflow that runs share. There is one for all locks, one for each tool's rate limit, one for
 * each event name and key, one for each day's cost, and one for each conversation.
 */
export interface CoordinatorAddress {
  type: 'tenon:locks' | 'tenon:rate' | 'tenon:events' | 'tenon:cost' | 'tenon:conversation';
  id: string;
}

export interface CoordinatorSignal {
  desk: CoordinatorAddress;
  message: LockMessage | RateMessage | EventMessage | ConversationMessage;
}

/** Identifies the request of a run that a coordinator is to answer. */
export interface Requester {
  run: string;
  ordinal: number;
}

/** `claim` asks for a lock. `leave` releases the lock, or withdraws the request for it. */
export type LockMessage =
  ({ kind: 'claim' } & LockRequest<string> & Requester) | { kind: 'leave'; run: string; key: string };
/** For each lock that is waited for, the request that holds it. */
export type LocksMemo = { holders?: [name: string, holder: Requester][] };

/** `join` asks for a turn to call the tool, and `leave` withdraws that request. */
export type RateMessage = ({ kind: 'join'; rate: Rate } | { kind: 'leave' }) & Requester;

/** What the models that one worker process has asked have cost so far that day. */
export interface CostMessage {
  worker: string;
  total: number;
}

/** Identifies one of the events that a wait accepts. `choice` is the event's index in the wait's list. */
export interface EventWaitRef extends Requester {
  choice: number;
}

export type EventMessage =
  /** A wait has begun. */
  | ({ kind: 'listen' } & EventWaitRef)
  /** A wait has ended. `took` is the `seq` of the event that it accepted. */
  | ({ kind: 'leave'; took?: number } & EventWaitRef)
  /** The offered event does not match the wait's schema. */
  | ({ kind: 'unfit'; seq: number } & EventWaitRef)
  /** A sender asks which wait is first in line, and whether an event with one of these ids was already sent. */
  | { kind: 'look'; ids: string[] }
  /**
   * Posts an event. `checkedFor` is the wait whose schema the data matched. If another wait is first by now, the
   * response is that of `look`.
   */
  | { kind: 'post'; ids: string[]; data: Json; bytes: number; checkedFor: EventWaitRef | null };

/** The response to `look` or `post`. `kept` means that the event is stored until a wait accepts it. */
export type EventReply =
  | { delivery: 'delivered' | 'kept' | 'duplicate'; run: string | null }
  | { first: EventWaitRef | null }
  | { isFull: true };

/** Some consecutive entries of a conversation. */
export interface ConversationPage {
  /** The index of the first entry. */
  first: number;
  entries: ConversationEntry[];
  /** The runs that were admitted meanwhile. A run that was cancelled before its turn has no entry. */
  runs: string[];
}

/** Where a conversation's entries are: the older in `pages` blobs, and the latest in `tail`. */
export interface ConversationPosition {
  /** A random text, which tells the conversation from a deleted one that had its address. */
  generation: string;
  pages: number;
  tail: ConversationPage;
}

/** `record` is absent until there is an entry. `runs` are those that have not ended, oldest first. */
export type ConversationMemo = { generation: string; record?: ConversationRecord; runs: string[] };

export type ConversationMessage =
  /** A client asks for a place in the queue, before it starts a message's run. */
  | { kind: 'admit'; run: string; generation: string; maxQueued: number }
  /** `claim` asks for a turn. `leave` ends the turn with that ordinal, or withdraws the request for it. */
  | ({ kind: 'claim' } & Requester)
  | ({ kind: 'leave' } & Requester)
  /** `about` comes with a user's message, and is kept from the first. */
  | ({ kind: 'update'; update: ConversationUpdate; about?: ConversationAddress & { title: string } } & Requester)
  | { kind: 'end'; run: string }
  /** Stops admitting messages. The response is the position, or null if a run that is not in `ended` is unfinished. */
  | { kind: 'delete'; ended: string[] };

/** The response to `admit`. It is the conversation's generation if the client had another, and must ask again. */
export type AdmissionReply = 'admitted' | 'full' | 'deleting' | { generation: string };

/** The argument of the workflow that fires a cron trigger. `time` is absent if a schedule started the workflow. */
export interface CronWorkflowInput {
  cron: string;
  time?: number;
}
