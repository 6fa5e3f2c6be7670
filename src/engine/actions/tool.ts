import type { Json, Value } from '../../expr/value.ts';
import { isRepeatable, type Tool } from '../../plan/definition.ts';
import { ask, askPerson, requestOf } from '../ask.ts';
import { relyOn, requireNothingStale } from '../cleanup.ts';
import { computeText, note, type StepContext } from '../context.ts';
import { asFailed, Failed, Stopped, unwrap } from '../exits.ts';
import type { Write } from '../ledger.ts';
import { withLock } from '../modifiers/lock.ts';
import { retrying } from '../modifiers/retry.ts';
import { type Failure, INTERRUPTED, type Outcome } from '../outcome.ts';
import { approversOf, clear, needsClearing, obey, type Subject } from '../policy/clear.ts';
import { afterWrite } from '../preceding.ts';
import { checkOutput, rootFrame } from '../routine.ts';
import type { RunEvent } from '../run-event.ts';
import type { Task } from '../scheduler.ts';

interface Call extends Subject {
  attempt: number;
}

/** Calls a tool through its own `retry`, the policies, its `lock` and its `rate`, in that order from the outside in. */
export function callTool(context: StepContext, tool: Tool, input: Json, attempt: number): Task<Value> {
  const { retry } = tool;
  const approved: string[] = [];
  if (!retry) return callOnce(context, { tool, input, attempt, approved });
  const before = (attempt - 1) * retry.attempts;
  return retrying(context, retry, (inner, number) =>
    callOnce(inner, { tool, input, attempt: before + number, approved }),
  );
}

function* callOnce(context: StepContext, call: Call): Task<Value> {
  const { tool, input } = call;
  const { machine, ledger, branch } = context;
  const write = tool.effect === 'read' ? undefined : ledger?.enter(context, tool.name, input);
  if (write) {
    context.effects.writes.push(write);
    call.approved = write.approved;
    if (write.mayStand) relyOn(context, write);
  }

  let output: Value;
  if (write?.outcome) output = keep(context, write.outcome);
  else {
    requireNothingStale(context);
    if (needsClearing(context, tool)) yield* clear(context, call);
    if (tool.lock) {
      const name = computeText({ ...context, frame: rootFrame(machine, input) }, tool.lock);
      output = yield* withLock(context, 'tool-lock', name, (holder) => dispatch(holder, call, write));
    } else output = yield* dispatch(context, call, write);
  }
  if (write) branch.preceding = afterWrite(branch.preceding, write);
  return checkAfterCall(context, tool, () => checkOutput(machine, tool, output));
}

function keep(context: StepContext, outcome: Outcome): Value {
  note(context, { type: 'kept' });
  return unwrap(outcome);
}

/** A write whose result is refused has been made all the same. No undo can read that result, so it is listed. */
export function checkAfterCall(context: StepContext, tool: Tool, check: () => Value): Value {
  try {
    return check();
  } catch (thrown) {
    if (tool.effect === 'read' || context.machine.isFormat1) throw thrown;
    note(context, { type: 'uncertain', tool: tool.name });
    throw asFailed(thrown).with({ uncertain: true });
  }
}

function* dispatch(context: StepContext, call: Call, write: Write | undefined): Task<Value> {
  const { tool, input } = call;
  for (;;) {
    if (tool.rate)
      unwrap(yield* ask(context, requestOf(context, 'rate', { kind: 'rate', tool: tool.name, rate: tool.rate })));
    if (write?.isUnmatched && !context.machine.isFormat1 && context.ledger?.match(write)) {
      relyOn(context, write);
      if (write.outcome) return keep(context, write.outcome);
    }
    requireNothingStale(context);
    const sentAt = context.machine.now;
    const outcome = yield* send(context, call, write);
    const { error } = outcome;
    if (!error) return outcome.value;
    // The next round throws `Stopped` if that is why the call was not started.
    if (error.notStarted) continue;
    if (error.objection) {
      yield* obey(context, call, error.objection);
      continue;
    }
    const wasCutOff = error.uncertain && error.code === INTERRUPTED.error?.code;
    if (!wasCutOff || (isRepeatable(tool) && context.machine.isFormat1)) {
      // A failure stays uncertain only if making the call again could double its effect.
      const { uncertain: _, ...certain } = error;
      throw new Failed(isRepeatable(tool) ? certain : error);
    }

    const what = isRepeatable(tool) ? 'keeps ending its process' : 'was cut off and may have had its effect';
    const message = `The call to ${tool.name} ${what}. Approve to call it again; reject to fail the step.`;
    const target = { kind: tool.kind, name: tool.name };
    const approvers = approversOf(context, call);
    const request = requestOf(context, 'interrupted', { kind: 'interrupted', message, target, input, approvers });
    // The time that the process was down is not the step's fault either.
    yield* askPerson(context, request, sentAt);
  }
}

/** One request, and the record of what became of it. */
function* send(context: StepContext, call: Call, write: Write | undefined): Task<Outcome> {
  const { tool } = call;
  const identity = write?.identity ?? context.site.path;
  context.zone.throwIfStopped();
  let outcome: Outcome;
  try {
    outcome = yield* ask(context, requestOf(context, '', { kind: 'call', ...call, identity, caller: context.caller }));
  } catch (thrown) {
    // Only a timeout aborts a call in flight.
    if (!(thrown instanceof Stopped)) throw thrown;
    const message = `An earlier call to ${tool.name} timed out.`;
    recordDoubt(context, tool, write, { code: 'timeout', message, uncertain: true });
    throw isRepeatable(tool) ? thrown : thrown.with({ uncertain: true });
  }

  if (outcome.error?.uncertain) recordDoubt(context, tool, write, outcome.error);
  else if (write) {
    write.outcome = outcome.error ? undefined : outcome;
    if (write.outcome) write.unconfirmed = undefined;
  }
  return outcome;
}

/** An idempotent write may be made again under its key, so it is listed only if no later attempt finishes it. */
function recordDoubt(context: StepContext, tool: Tool, write: Write | undefined, error: Failure): void {
  if (tool.effect === 'read') return;
  if (write) write.mayHaveLanded = true;
  const doubt: RunEvent = { site: context.site, type: 'uncertain', tool: tool.name };
  if (write && tool.idempotent) write.unconfirmed = doubt;
  else context.machine.host.note(doubt);
  if (write && !tool.idempotent) write.outcome = { error };
}
