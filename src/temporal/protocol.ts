// What clients, workflows and activities say to each other. It is all kept in histories, so it may only be added to.
import type { RunMetadata } from '../engine/machine.ts';
import type { Outcome } from '../engine/outcome.ts';
import type { CallOrigin } from '../engine/policy/evaluate.ts';
import type { Json } from '../expr/value.ts';
import type { Rate } from '../plan/definition.ts';
import type { CallSite } from '../runtime/calls/context.ts';
import type { LockRequest } from '../runtime/core/deadlock.ts';
import type { FormatMark } from '../runtime/core/run-instance.ts';
import type { RunHead, RunState } from '../runtime/core/run-record.ts';
import type { RunStatus } from '../runtime/core/runtime.ts';
import type { WithReferences } from '../runtime/secrets/references.ts';

export const TASK_QUEUE = 'tenon';
/** Starts the id of a run's workflow. */
export const RUN_PREFIX = 'tenon/run/';
/** A busy worker must be able to replay a full history in this time, or its run could never go on. */
export const TASK_TIMEOUT = { first: 30_000, continued: 120_000 };
/** In bytes of JSON. Temporal stops at 2 MiB a payload, and what goes with a value needs room too. */
export const MAX_VALUE_BYTES = 2_000_000;
/** A worker may begin a call on news of its run that is this old, so a cancellation waits this long before it returns. */
export const STOP_DELAY = 1_000;
export const TOO_LARGE_MESSAGE = 'is larger than 2 MB, the most that Temporal holds in one piece';

/** Tenon's own workflow types, messages and activities. No step's address has a colon. */
export const BLOB_WORKFLOW = 'tenon:shelf';
export const CRON_WORKFLOW = 'tenon:cron';
export const MESSAGE_SIGNAL = 'tenon:news';
export const DECIDE_UPDATE = 'tenon:decide';
export const JOURNAL_QUERY = 'tenon:journal';
export const OPEN_CALLS_QUERY = 'tenon:calls';
export const COORDINATOR_SIGNAL = 'tenon:tell';
export const COORDINATOR_UPDATE = 'tenon:ask';

/** The activities that are not calls. */
export interface Activities {
  /** Null if the worker does not have the run at that token, and needs `past`. */
  'tenon:advance'(request: AdvanceRequest): Promise<AdvanceResponse | null>;
  /** Gives the shelf's name. */
  'tenon:shelve'(run: string, inputs: JournalEntry[]): Promise<string>;
  'tenon:clear'(journal: RunJournal): Promise<void>;
  'tenon:send'(letters: CoordinatorSignal[]): Promise<void>;
  /** Says whether it is settled, or should be tried again. */
  'tenon:fire'(cron: string, wokenFor: number): Promise<boolean>;
  'tenon:ended'(runs: string[]): Promise<string[]>;
}

/** What reaches a run. `to` is the ordinal of a request. */
export type RunMessage =
  | { kind: 'start'; input: Json }
  | { kind: 'cancel'; by: string }
  | { kind: 'answer'; to: number; outcome: Outcome }
  /** A lock is held, or a rate has no room before `until`. */
  | { kind: 'queued'; to: number; until?: number }
  /** `choice` is the event's place in the wait's list. Null: none has come yet. */
  | { kind: 'offer'; to: number; choice: number; offer: EventOffer | null };

export interface EventOffer {
  seq: number;
  data: Json;
  sentAt: number;
}

/** All else about a run follows from these and its plan. */
export type JournalInput = RunMessage & { at: number } & FormatMark;

/** Stands for a call's answer that had no room in the history. */
export interface BlobAnswer {
  kind: 'shelved';
  to: number;
  shelf: string;
}

/** An input as a journal has it. */
export type JournalEntry = (RunMessage | BlobAnswer) & { at: number } & FormatMark;

/** The older inputs, which are kept apart from the run's history, then the rest. */
export interface RunJournal {
  shelves: string[];
  /** How many inputs the shelves hold. */
  shelved: number;
  inputs: JournalEntry[];
}

/** The reply to the query for a journal's inputs from some place on. */
export type JournalPage = RunJournal & { isCut: boolean };

/** What the interpreter wants of the workflow. */
export type WorkflowCommand =
  | CallCommand
  | { do: 'time'; ordinal: number; due: number }
  | { do: 'stop'; ordinal: number }
  | { do: 'answer'; ordinal: number; outcome: Outcome }
  | { do: 'send'; letter: CoordinatorSignal };

export interface CallCommand {
  do: 'call';
  ordinal: number;
  /** A tool's arguments, or the question for a model. */
  input: unknown;
  errand: CallContext;
  repeatable: boolean;
  bytes: number;
}

export interface CallContext {
  release: string;
  environment: string | null;
  run: RunMetadata;
  site: CallSite;
  /** Absent for a model's turn. */
  call?: {
    tool: string;
    attempt: number;
    identity: string;
    caller: CallOrigin;
    approved: string[];
    wasSetAside?: true;
  } & WithReferences;
}

/** Lets a call's activity give its result to the interpreter itself, if its worker has the run at that token. */
export interface AdvanceShortcut {
  token: string;
  ordinal: number;
}

/** What the workflow adds to an errand as it starts the call. */
export interface CallOptions {
  /** How many bytes the result may take in the history. */
  room: number;
  shortcut?: AdvanceShortcut;
  ordinal?: number;
}

/** `unbegun`: the worker has given the call back, and it is to be scheduled again. */
export type CallActivityResult = InlineAnswer | Pick<BlobAnswer, 'shelf'> | { unbegun: true };

/** The calls that the workflow has been given and whose work is being stopped. Those that have not begun must not. */
export interface StoppingCalls {
  calls: number[];
  isCancelled: boolean;
}

/** The reply to the query that a worker makes before it begins a call that has waited. */
export interface OpenCalls {
  open: number[];
  stopped?: StoppingCalls;
  /** A cancellation has come, and `stopped` does not show it yet. */
  isHearingCancel: boolean;
}

export interface InlineAnswer {
  outcome: Outcome;
  /** It counts only if the run has had no other input meanwhile. */
  ahead?: { at: number; progress: AdvanceResponse };
}

/** Where the workflow and the interpreter last agreed. It has the journal's format as of then. */
export interface ReplayCursor extends FormatMark {
  token: string;
  /** Of all that the interpreter has asked. */
  digest: number;
  /** How many orders this execution of the workflow has had, calls aside. */
  taken: number;
  /** The ordinal of the last call that it has had. */
  called: number;
}

export interface AdvanceRequest {
  head: RunHead;
  cursor: ReplayCursor | null;
  /** How many inputs came before this execution of the workflow. */
  base: number;
  /** The first of this execution, which begins with no call and no timer. */
  isFirst: boolean;
  /** Calls are handed over only as they can be made, since their arguments fill the history. */
  wantsCalls: boolean;
  past?: RunJournal;
  inputs: JournalEntry[];
}

export interface AdvanceResponse {
  cursor: ReplayCursor;
  orders: WorkflowCommand[];
  bytes: number;
  /** There are further orders, calls aside. */
  more: boolean;
  moreCalls: boolean;
  /** It is no order, because a replay of an older history must count the same orders as then. */
  stopped?: StoppingCalls;
  /** The places of the inputs that answered nothing open. */
  unheeded: number[];
  posted: PublishedStatus;
}

/** How a run stands, for whoever looks. Without `details` they are too large, and a replay gives them. */
export interface PublishedStatus {
  status: RunStatus;
  ended_at: number | null;
  details?: Omit<RunState, 'status'>;
  timeline?: TimelineDigest;
}

/** Kept once a run's data holds a secret, so that a replay with a stand-in for it can tell whether it shows the same. */
export interface TimelineDigest {
  parts: number;
  digest: string;
}

export type RunMemo = { head: RunHead; inputDigest: string | null; posted: PublishedStatus };

/** The argument of a run's workflow. */
export type RunWorkflowInput =
  { head: RunHead; input: Json } | { head: RunHead; shelves: string[]; shelved: number; cursor: ReplayCursor };

/** Its result, or the details of its failure. */
export interface RunWorkflowResult {
  output?: Json;
  /** Saves whoever waits for the end a look at the memo. */
  posted: PublishedStatus;
  journal: RunJournal;
}

/** A desk is a workflow that runs share: the locks, a tool's rate, the events of one name and key. */
export interface CoordinatorAddress {
  type: 'tenon:locks' | 'tenon:rate' | 'tenon:events';
  id: string;
}

export interface CoordinatorSignal {
  desk: CoordinatorAddress;
  message: LockMessage | RateMessage | EventMessage;
}

export interface Requester {
  run: string;
  ordinal: number;
}

export type LockMessage =
  ({ kind: 'claim' } & LockRequest<string> & Requester) | { kind: 'leave'; run: string; key: string };
/** For each lock that is waited for, the request that holds it. */
export type LocksMemo = { holders?: [name: string, holder: Requester][] };

export type RateMessage = ({ kind: 'join'; rate: Rate } | { kind: 'leave' }) & Requester;

export interface EventWaitRef extends Requester {
  choice: number;
}

export type EventMessage =
  | ({ kind: 'listen' } & EventWaitRef)
  | ({ kind: 'leave'; took?: number } & EventWaitRef)
  | ({ kind: 'unfit'; seq: number } & EventWaitRef)
  | { kind: 'look'; ids: string[] }
  /** `checkedFor` is the wait that the data was found to fit. If another is first by now, the reply is that of `look`. */
  | { kind: 'post'; ids: string[]; data: Json; bytes: number; checkedFor: EventWaitRef | null };

export type EventReply =
  | { delivery: 'delivered' | 'kept' | 'duplicate'; run: string | null }
  | { first: EventWaitRef | null }
  | { isFull: true };

/** The argument of a workflow that wakes a worker for a cron trigger. `time` is absent if a schedule started it. */
export interface CronWorkflowInput {
  cron: string;
  time?: number;
}
