// Runs a block of steps with its `finally`, and a whole routine (a workflow, a skill or an agent) with its input and
// output checks.
import type { Json, Value } from '../expr/value.ts';
import { chatOf, type Definition, type Routine } from '../plan/definition.ts';
import type { Block, Step } from '../plan/step.ts';
import { markCleanedUp, runCleanup } from './cleanup.ts';
import { type BlockContext, evaluateExpr, Frame } from './context.ts';
import { asFailed, Failed, Returned } from './exits.ts';
import type { Machine } from './machine.ts';
import { failedStepOf } from './outcome.ts';
import type { Coroutine } from './scheduler.ts';
import { withUndoScope } from './undo-scope.ts';
import type { WriteRecord } from './write-ledger.ts';

/** Runs the body of a workflow, a skill or a group. */
export function runBlock(context: BlockContext, block: Block): Coroutine<Value> {
  return block.finally ? withFinally(context, block, block.finally) : runBody(context, block);
}

function* runSequence(context: BlockContext, steps: Step[]): Coroutine<Value> {
  let last: Value;
  for (const step of steps) last = yield* context.runStep(context, step);
  return last;
}

function* runBody(context: BlockContext, block: Block): Coroutine<Value> {
  const last = yield* runSequence(context, block.steps);
  // At the top level, a cancelled run must be undone before its `finally` runs. In a nested block, work that has
  // finished counts as done, so that its undo gets registered.
  if (context.depth === 0) context.cancelScope.throwIfStopped();
  return block.result ? evaluateExpr(context, block.result) : last;
}

function* withFinally(context: BlockContext, block: Block, steps: Step[]): Coroutine<Value> {
  const finallyScopes = context.ledger ? [...context.finallyScopes, { block, staleWrite: undefined }] : [];
  let writes: WriteRecord[] = [];
  const runFinally = (countsSteps: boolean): Coroutine<Value> =>
    runCleanup(context, countsSteps, function* (inner): Coroutine<Value> {
      try {
        return yield* runSequence(inner, steps);
      } finally {
        if (inner.ledger?.current.some(({ mayBeInEffect }) => mayBeInEffect)) markCleanedUp(block, writes);
      }
    });

  let result: Value;
  try {
    result = yield* withUndoScope({ ...context, finallyScopes }, (scoped) => {
      writes = scoped.undoScope.writes;
      return runBody(scoped, block);
    });
  } catch (thrown) {
    if (thrown instanceof Failed) throw yield* cleanUpAfterFailure(context, thrown, runFinally(false));
    if (thrown instanceof Returned) yield* runFinally(context.countsSteps);
    throw thrown;
  }
  yield* runFinally(context.countsSteps);
  return result;
}

/** Runs a cleanup after a failure. If the cleanup fails too, its message is appended to that of the first failure. */
function* cleanUpAfterFailure(
  { machine }: BlockContext,
  original: Failed,
  cleanup: Coroutine<Value>,
): Coroutine<Failed> {
  try {
    yield* cleanup;
    return original;
  } catch (thrown) {
    const second = asFailed(thrown);
    // Later steps can pass this message on to a call, so a replay must produce exactly the same text.
    const place = machine.isFormat1 ? second.failure.step : failedStepOf(second.failure);
    const message = `${original.failure.message}\nThen ${place} failed too: ${second.failure.message}`;
    return original.mergedWith(second).with({ message });
  }
}

/** The frame at the top of a definition, where expressions can read `input`, `vars` and `run`. */
export function rootFrame({ vars, run }: Machine, input: Json): Frame {
  return new Frame({ input, vars, run });
}

export function checkInput(machine: Machine, { kind, name, input }: Definition, value: Value): Json {
  return machine.conform(input, value, 'invalid_input', () => `Invalid input for ${kind} ${name}`);
}

export function checkOutput(machine: Machine, { kind, name, output }: Definition, value: Value): Json {
  return machine.conform(output, value, 'invalid_output', () => `Invalid output from ${kind} ${name}`);
}

/** The frame at the top of a routine. One that has `chat` can also read `conversation`. */
export function routineFrame(machine: Machine, routine: Routine, input: Json): Frame {
  const frame = rootFrame(machine, input);
  if (!chatOf(routine)) return frame;
  const conversation = machine.exchange?.valueFor(routine) ?? { id: machine.run.id, state: {}, messages: [] };
  return frame.withBindings({ conversation });
}

/** Runs a workflow, a skill or an agent on input that has already been checked. */
export function runRoutine(
  context: BlockContext,
  routine: Routine,
  input: Json,
  frame = routineFrame(context.machine, routine, input),
): Coroutine<Json> {
  const definition = { kind: routine.kind, name: routine.name };
  const caller = routine.kind === 'workflow' ? { ...context.caller, workflow: routine.name } : context.caller;
  return runToResult({ ...context, definition, caller, frame }, routine, routine.body);
}

/** Runs the block that produces a definition's output, and checks that output. A `return` step ends the block early. */
export function* runToResult(context: BlockContext, definition: Definition, block: Block): Coroutine<Json> {
  let result: Value;
  try {
    result = yield* runBlock(context, block);
  } catch (thrown) {
    if (!(thrown instanceof Returned)) throw thrown;
    result = thrown.value;
  }
  return checkOutput(context.machine, definition, result);
}
