// The `undo` modifier. It registers a step's undo in the enclosing undo scope, which runs it after a later failure.
import { visitExpr } from '../../expr/tree.ts';
import type { Value } from '../../expr/value.ts';
import { expressionsOf } from '../../plan/expressions.ts';
import type { Step } from '../../plan/step.ts';
import { flattenSteps } from '../../plan/walk.ts';
import { runCleanup } from '../cleanup.ts';
import type { BlockContext, Frame, StepContext, StepWork } from '../context.ts';
import { Returned } from '../exits.ts';
import type { Coroutine } from '../scheduler.ts';
import { UndoScope, withUndoScope } from '../undo-scope.ts';
import { markUndone, type WriteRecord } from '../write-ledger.ts';

/** Runs work, and registers the undo once the work has finished. */
export function withUndo(context: StepContext, undo: Step, work: StepWork): Coroutine<Value> {
  return withUndoScope(context, function* (scoped): Coroutine<Value> {
    try {
      return registerUndo(scoped, undo, yield* work(scoped));
    } catch (thrown) {
      // A `return` inside finishes the step too.
      if (thrown instanceof Returned && !context.machine.isFormat1) registerUndo(scoped, undo, undefined);
      throw thrown;
    }
  });
}

function registerUndo(scoped: StepContext, undo: Step, result: Value): Value {
  const frame = captureResults(scoped.frame, undo);
  frame.setResult(scoped.site.step.id, result);
  const branch = { state: scoped.branch.state };
  scoped.undoScope.undos.push({
    order: ++scoped.machine.undosRegistered,
    locks: scoped.locks.map(({ lock }) => lock),
    // The undo runs under the locks and deadlines of the context that the failure has propagated to.
    run: ({ locks, deadlines }) =>
      runUndo({ ...scoped, frame, branch, locks, deadlines }, undo, scoped.undoScope.writes),
  });
  return result;
}

/** Copies the step results that the undo reads, because a later attempt or visit may overwrite them. */
function captureResults(frame: Frame, undo: Step): Frame {
  const copy = frame.nested({});
  for (const expr of flattenSteps([undo]).flatMap(expressionsOf)) {
    visitExpr(expr, (node) => node.t === 'step' && copy.setResult(node.id, frame.step(node.id)));
  }
  return copy;
}

function* runUndo(context: BlockContext, undo: Step, undone: WriteRecord[]): Coroutine<void> {
  const undoScope = new UndoScope();
  yield* runCleanup({ ...context, undoScope }, false, (inner) =>
    withUndoScope(inner, (scoped) => scoped.runStep(scoped, undo)),
  );
  markUndone(context, [...undone, ...undoScope.writes]);
}
