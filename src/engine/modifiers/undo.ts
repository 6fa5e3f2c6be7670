import { visitExpr } from '../../expr/tree.ts';
import type { Value } from '../../expr/value.ts';
import type { Step } from '../../plan/step.ts';
import { expressionsOf, flattenSteps } from '../../plan/walk.ts';
import { runCleanup } from '../cleanup.ts';
import type { BlockContext, StepContext, StepWork } from '../context.ts';
import { Returned } from '../exits.ts';
import type { Frame } from '../frame.ts';
import type { Task } from '../scheduler.ts';
import { UndoScope, withUndoScope } from '../undo-scope.ts';
import { markUndone, type WriteRecord } from '../write-ledger.ts';

/** Registers the undo once the work has finished. */
export function withUndo(context: StepContext, undo: Step, work: StepWork): Task<Value> {
  return withUndoScope(context, function* (region): Task<Value> {
    try {
      return registerUndo(region, undo, yield* work(region));
    } catch (thrown) {
      // A `return` inside finishes the step too.
      if (thrown instanceof Returned && !context.machine.isFormat1) registerUndo(region, undo, undefined);
      throw thrown;
    }
  });
}

function registerUndo(region: StepContext, undo: Step, result: Value): Value {
  const frame = captureResults(region.frame, undo);
  frame.record(region.site.step.id, result);
  const branch = { preceding: region.branch.preceding };
  region.effects.undos.push({
    order: ++region.machine.undosRegistered,
    locks: region.locks.map(({ lock }) => lock),
    // The locks and deadlines are those held where the failure has got to.
    run: ({ locks, deadlines }) => runUndo({ ...region, frame, branch, locks, deadlines }, undo, region.effects.writes),
  });
  return result;
}

/** A later attempt or visit overwrites results, so those that the undo reads are copied. */
function captureResults(frame: Frame, undo: Step): Frame {
  const copy = frame.nested({});
  for (const expr of flattenSteps([undo]).flatMap(expressionsOf)) {
    visitExpr(expr, (node) => node.t === 'step' && copy.record(node.id, frame.step(node.id)));
  }
  return copy;
}

function* runUndo(context: BlockContext, undo: Step, undone: WriteRecord[]): Task<void> {
  const effects = new UndoScope();
  yield* runCleanup({ ...context, effects }, false, (inner) =>
    withUndoScope(inner, (region) => region.runStep(region, undo)),
  );
  markUndone(context, [...undone, ...effects.writes]);
}
