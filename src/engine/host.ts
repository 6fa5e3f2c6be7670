// The interface between the interpreter and whatever runs it: the embedded runtime, Temporal or the test runner.
import type { Json, Value } from '../expr/value.ts';
import type { Rate, Tool } from '../plan/definition.ts';
import type { Ref, Schema } from '../plan/reference.ts';
import type { SchemaResult } from '../schema/validate.ts';
import type { ModelRequest } from './agent/messages.ts';
import type { ConversationEntry, ConversationUpdate } from './chat/conversation.ts';
import type { Outcome } from './outcome.ts';
import type { CallOrigin } from './policy/evaluate.ts';
import type { RunEvent, StepSite } from './run-event.ts';

/**
 * Everything that the interpreter needs from the outside world. No method may call back into the execution.
 *
 * The interpreter is a synchronous state machine: the same start and the same `settle` and `cancel` calls, in the same
 * order, lead to the same calls on the host. So a host makes a run durable by storing those inputs. To resume the run,
 * it feeds them in again without acting on any request, and then acts on the requests that are still open.
 */
export interface Host {
  /** Starts a request. The host answers it later with `execution.settle(request.key, …)`. */
  open(request: HostRequest): void;
  /**
   * The request must no longer be settled, and a call should be aborted. The host may return `true` for a call that
   * never started, and must then return `true` in a replay too.
   */
  withdraw(request: HostRequest): unknown;
  /** The work around this open call is being stopped. If the call has not started, settle it with `NOT_STARTED`. */
  stopping?(request: RequestOf<'call'>): void;
  /** Releases a lock that was granted. */
  unlock(request: RequestOf<'lock'>): void;
  emit(event: RunEvent): void;
  /** Validates a value, and returns it with the schema's defaults filled in. It must not mutate the value. */
  conform(schema: Schema, value: Json): SchemaResult;
  /** Yields the first `length` entries of the run's conversation, newest first. Every replay must get the same ones. */
  history?(length: number): Iterable<ConversationEntry>;
  /** Mocks one attempt of a step of any kind. `input` holds the validated arguments if the step is a call. */
  mock?(site: StepSite, input: Value): MockedOutcome | undefined;
  /** Overrides the arm that a `split` takes. */
  pinnedArm?(site: StepSite): string | undefined;
}

/** The outcome of a mocked attempt. `after` is how long the attempt takes, for which the engine requests a timer. */
export type MockedOutcome = Outcome & { after?: number };

/** Something that the interpreter needs the host to do. The run waits until the host settles the request. */
export type HostRequest = RequestBody & RequestAddress;

export interface RequestAddress {
  /** The key is unique among the requests that are open or hold a lock. A later attempt uses the same key again. */
  key: string;
  site: StepSite;
}

export type RequestBody =
  /**
   * Answer with the tool's output. The host enforces `tool.timeout`, and marks a failure as `uncertain` when the effect
   * may have happened. After a crash, the host calls a repeatable tool again and answers any other with `INTERRUPTED`.
   * The idempotency key is made from `identity` and the run's id. If another release is active, the host first calls
   * `checkActivePolicy`, and answers with its outcome if it returns one.
   */
  | { kind: 'call'; tool: Tool; input: Json; identity: string; attempt: number; caller: CallOrigin; approved: string[] }
  /**
   * Answer `modelRequest` with a `Reply`. A model request has no side effect, so the host repeats it after a crash.
   * If `isSpoken`, the host may show the reply's text to the user as it arrives.
   */
  | { kind: 'model'; modelRequest: ModelRequest; isSpoken: boolean }
  /**
   * Apply the update to the run's conversation exactly once, and answer with the `ConversationHead` from before it. The
   * request is never withdrawn, and the run has the conversation's lock unless it only reads.
   */
  | { kind: 'conversation'; update: ConversationUpdate }
  /** Answer with null at the time `due`. A `pause` only lets other work run during a long computation. */
  | { kind: 'timer'; due: number; purpose: 'sleep' | 'retry' | 'timeout' | 'pause' }
  /**
   * Answer with `{ by, comment, data }`, where `data` has been validated against `form`, or fail with the code
   * `rejected`. `deadline`, here and on an event, is only for display: a separate timer enforces it.
   */
  | { kind: 'approval'; message?: string; approvers?: string[]; form?: Schema; held?: CallToApprove; deadline?: number }
  /**
   * Asks a person about a call that a crash interrupted. Answer it like an approval: approving calls the tool again.
   * `approvers` lists the roles that could have approved the call, and is absent if there are none.
   */
  | { kind: 'interrupted'; message: string; target: Ref; input: Json; approvers?: string[] }
  /** Answer with `{ event, data }`, where `data` has been validated against that event's schema. */
  | { kind: 'event'; message?: string; events: { event: string; key: string; schema?: Schema }[]; deadline?: number }
  /**
   * Answer with null once the lock is granted, or fail with the code `deadlock`. `holding` lists the keys of the locks
   * that the step already holds. To break a deadlock, the host fails a cleanup's request only as a last resort.
   */
  | { kind: 'lock'; name: string; holding: string[]; isCleanup: boolean }
  /** Answer with null when the tool's rate limit allows another call. */
  | { kind: 'rate'; tool: string; rate: Rate };

/** The tool call that is on hold while a policy asks for an approval. */
export interface CallToApprove {
  tool: string;
  input: Json;
  policy: string | null;
  rationale: string | null;
}

export type RequestOf<K extends HostRequest['kind']> = Extract<HostRequest, { kind: K }>;
