import type { Json, Value } from '../expr/value.ts';
import type { Rate, Tool } from '../plan/definition.ts';
import type { Ref, Schema } from '../plan/reference.ts';
import type { SchemaResult } from '../schema/validate.ts';
import type { ModelRequest } from './agent/messages.ts';
import type { Outcome } from './outcome.ts';
import type { CallOrigin } from './policy/evaluate.ts';
import type { RunEvent, StepSite } from './run-event.ts';

/**
 * All that the interpreter asks of the world. It is a synchronous state machine: the same start and the same
 * `settle` and `cancel` calls, in the same order, make the same calls here. So a host makes a run durable by storing
 * those inputs, and resumes it by feeding them again without acting, then acting on the requests still open.
 * No method may call back into the execution.
 */
export interface Host {
  /** Answer later with `execution.settle(request.key, …)`. */
  open(request: HostRequest): void;
  /**
   * The answer is no longer wanted and must not be given. A call should be aborted. A host may give `true` for a call
   * that never began, and must then do so in a replay too.
   */
  withdraw(request: HostRequest): unknown;
  /** The work around this open call is being stopped. If the call has not begun, answer it with `NOT_STARTED`. */
  stopping?(request: RequestOf<'call'>): void;
  /** Gives back a lock that was granted. */
  unlock(request: RequestOf<'lock'>): void;
  emit(event: RunEvent): void;
  /** Checks a value, and gives it back with the schema's defaults filled in. Never changes the value passed. */
  conform(schema: Schema, value: Json): SchemaResult;
  /** Stands in for one attempt of a step, whatever its kind. `input` is a call's checked arguments. */
  mock?(site: StepSite, input: Value): MockedOutcome | undefined;
  /** Overrides the arm that a `split` takes. */
  pinnedArm?(site: StepSite): string | undefined;
}

/** `after` is how long it takes, which is asked of the host as a timer. */
export type MockedOutcome = Outcome & { after?: number };

export type HostRequest = RequestBody & RequestAddress;

export interface RequestAddress {
  /** Unique among the requests that are open or hold a lock. A later attempt uses it again. */
  key: string;
  site: StepSite;
}

export type RequestBody =
  /**
   * Answer with the tool's output. The host enforces `tool.timeout`, and marks a failure `uncertain` when the effect
   * may have happened. After a crash it calls a repeatable tool again and answers any other with `INTERRUPTED`.
   * `identity` is what the idempotency key is made from, together with the run's id. If another release is active,
   * the host first asks `objectionTo`, and answers with that if there is one.
   */
  | { kind: 'call'; tool: Tool; input: Json; identity: string; attempt: number; caller: CallOrigin; approved: string[] }
  /** Answer with a `Reply`. It has no effect, so after a crash the host asks again. */
  | { kind: 'model'; question: ModelRequest }
  /** Answer with null at `due`. `pause` only lets other work in during a long stretch of computing. */
  | { kind: 'timer'; due: number; purpose: 'sleep' | 'retry' | 'timeout' | 'pause' }
  /**
   * Answer with `{ by, comment, data }`, with `data` already checked against `form`, or fail with code `rejected`.
   * `deadline`, here and on an event, is only for people to see: a timer enforces it.
   */
  | { kind: 'approval'; message?: string; approvers?: string[]; form?: Schema; held?: CallToApprove; deadline?: number }
  /**
   * Answered as an approval is. Approving calls the tool again. `approvers` has the roles that could have approved the
   * call, and is absent if there are none.
   */
  | { kind: 'interrupted'; message: string; target: Ref; input: Json; approvers?: string[] }
  /** Answer with `{ event, data }`, with `data` already checked against that event's schema. */
  | { kind: 'event'; message?: string; events: { event: string; key: string; schema?: Schema }[]; deadline?: number }
  /**
   * Answer with null once granted, or fail with code `deadlock`. `holding` has the keys of the locks held around it. In
   * a deadlock, a request for a cleanup is the last to be failed.
   */
  | { kind: 'lock'; name: string; holding: string[]; isCleanup: boolean }
  /** Answer with null when the tool may be called. */
  | { kind: 'rate'; tool: string; rate: Rate };

/** The call that an approval is for, when it is a policy that asks. */
export interface CallToApprove {
  tool: string;
  input: Json;
  policy: string | null;
  rationale: string | null;
}

export type RequestOf<K extends HostRequest['kind']> = Extract<HostRequest, { kind: K }>;
