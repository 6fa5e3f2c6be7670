// Calls a tool: applies its retry, the policies, its lock and its rate limit, and records what is known of its effect.
import type { Json, Value } from '../../expr/value.ts';
import { isRepeatable, type Tool } from '../../plan/definition.ts';
import { checkOutput, rootFrame } from '../block.ts';
import { afterWrite } from '../branch-state.ts';
import { checkReusedWrite, requireNoStaleWrite } from '../cleanup.ts';
import { emitEvent, evaluateText, type StepContext } from '../context.ts';
import { asFailed, Failed, Stopped, unwrapOutcome } from '../exits.ts';
import { withLock } from '../modifiers/guards.ts';
import { withRetry } from '../modifiers/recovery.ts';
import { type Failure, INTERRUPTED, type Outcome } from '../outcome.ts';
import {
  approversOf,
  authorize,
  type CallToAuthorize,
  enforcePolicyResult,
  needsAuthorization,
} from '../policy/authorize.ts';
import { awaitPerson, createRequest, sendRequest } from '../requests.ts';
import type { RunEvent } from '../run-event.ts';
import type { Coroutine } from '../scheduler.ts';
import type { WriteRecord } from '../write-ledger.ts';

interface PendingCall extends CallToAuthorize {
  attempt: number;
}

/** Calls a tool through its own `retry`, the policies, its `lock` and its `rate`, outermost first. */
export function callTool(context: StepContext, tool: Tool, input: Json, attempt: number): Coroutine<Value> {
  const { retry } = tool;
  const approved: string[] = [];
  if (!retry) return callOnce(context, { tool, input, attempt, approved });
  const earlierAttempts = (attempt - 1) * retry.attempts;
  return withRetry(context, retry, (inner, number) =>
    callOnce(inner, { tool, input, attempt: earlierAttempts + number, approved }),
  );
}

/** One attempt of a call. A write that an earlier attempt already made is reused and not sent again. */
function* callOnce(context: StepContext, call: PendingCall): Coroutine<Value> {
  const { tool, input } = call;
  const { machine, ledger, branch } = context;
  const write = tool.effect === 'read' ? undefined : ledger?.enter(context, tool.name, input);
  if (write) {
    context.undoScope.writes.push(write);
    call.approved = write.approved;
    if (write.mayBeInEffect) checkReusedWrite(context, write);
  }

  let output: Value;
  if (write?.outcome) output = reuseOutcome(context, write.outcome);
  else {
    requireNoStaleWrite(context);
    if (needsAuthorization(context, tool)) yield* authorize(context, call);
    if (tool.lock) {
      const name = evaluateText({ ...context, frame: rootFrame(machine, input) }, tool.lock);
      output = yield* withLock(context, 'tool-lock', name, (lockedContext) => dispatch(lockedContext, call, write));
    } else output = yield* dispatch(context, call, write);
  }
  if (write) branch.state = afterWrite(branch.state, write);
  try {
    return checkOutput(machine, tool, output);
  } catch (thrown) {
    throw failureAfterCall(context, tool, thrown);
  }
}

function reuseOutcome(context: StepContext, outcome: Outcome): Value {
  emitEvent(context, { type: 'kept' });
  return unwrapOutcome(outcome);
}

/**
 * Returns what to throw when a call's result fails a check. A write has had its effect all the same, and no undo can
 * read the invalid result, so the call is reported as uncertain.
 */
export function failureAfterCall(context: StepContext, tool: Tool, thrown: unknown): unknown {
  if (tool.effect === 'read' || context.machine.isFormat1) return thrown;
  emitEvent(context, { type: 'uncertain', tool: tool.name });
  return asFailed(thrown).with({ uncertain: true });
}

/**
 * Sends a call. It is sent again if it never started, or if a person approves it after a policy or a crash stopped it.
 */
function* dispatch(context: StepContext, call: PendingCall, write: WriteRecord | undefined): Coroutine<Value> {
  const { tool, input } = call;
  for (;;) {
    if (tool.rate)
      unwrapOutcome(
        yield* sendRequest(context, createRequest(context, 'rate', { kind: 'rate', tool: tool.name, rate: tool.rate })),
      );
    if (write?.isUnmatched && !context.machine.isFormat1 && context.ledger?.matchEarlierWrite(write)) {
      checkReusedWrite(context, write);
      if (write.outcome) return reuseOutcome(context, write.outcome);
    }
    requireNoStaleWrite(context);
    const sentAt = context.machine.now;
    const outcome = yield* send(context, call, write);
    const { error } = outcome;
    if (!error) return outcome.value;
    // If the call did not start because the scope was stopped, the next iteration throws `Stopped`.
    if (error.notStarted) continue;
    if (error.objection) {
      yield* enforcePolicyResult(context, call, error.objection);
      continue;
    }
    const wasInterrupted = error.uncertain && error.code === INTERRUPTED.error?.code;
    if (!wasInterrupted || (isRepeatable(tool) && context.machine.isFormat1)) {
      // A failure stays uncertain only if making the call again could double its effect.
      const { uncertain: _, ...certain } = error;
      throw new Failed(isRepeatable(tool) ? certain : error);
    }

    const problem = isRepeatable(tool) ? 'keeps ending its process' : 'was cut off and may have had its effect';
    const message = `The call to ${tool.name} ${problem}. Approve to call it again; reject to fail the step.`;
    const target = { kind: tool.kind, name: tool.name };
    const approvers = approversOf(context, call);
    const request = createRequest(context, 'interrupted', { kind: 'interrupted', message, target, input, approvers });
    // Timeouts are paused from when the call was sent, so that the process's downtime does not count against the step.
    yield* awaitPerson(context, request, sentAt);
  }
}

/** Sends one request, and stores its outcome in the write's record. */
function* send(context: StepContext, call: PendingCall, write: WriteRecord | undefined): Coroutine<Outcome> {
  const { tool } = call;
  const identity = write?.identity ?? context.site.path;
  context.cancelScope.throwIfStopped();
  let outcome: Outcome;
  try {
    outcome = yield* sendRequest(
      context,
      createRequest(context, '', { kind: 'call', ...call, identity, caller: context.caller }),
    );
  } catch (thrown) {
    // Only a timeout aborts a call in flight.
    if (!(thrown instanceof Stopped)) throw thrown;
    const message = `An earlier call to ${tool.name} timed out.`;
    recordUncertainCall(context, tool, write, { code: 'timeout', message, uncertain: true });
    throw isRepeatable(tool) ? thrown : thrown.with({ uncertain: true });
  }

  if (outcome.error?.uncertain) recordUncertainCall(context, tool, write, outcome.error);
  else if (write) {
    write.outcome = outcome.error ? undefined : outcome;
    if (write.outcome) write.uncertainEvent = undefined;
  }
  return outcome;
}

/**
 * Reports a call whose effect is unknown. An idempotent write may be sent again with the same key, so it is reported
 * only if no later attempt completes it.
 */
function recordUncertainCall(context: StepContext, tool: Tool, write: WriteRecord | undefined, error: Failure): void {
  if (tool.effect === 'read') return;
  if (write) write.mayHaveApplied = true;
  const event: RunEvent = { site: context.site, type: 'uncertain', tool: tool.name };
  if (write && tool.idempotent) write.uncertainEvent = event;
  else context.machine.host.emit(event);
  if (write && !tool.idempotent) write.outcome = { error };
}
