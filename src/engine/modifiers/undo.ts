import { visitExpr } from '../../expr/tree.ts';
import type { Value } from '../../expr/value.ts';
import type { Step } from '../../plan/step.ts';
import { expressionsOf, flatten } from '../../plan/walk.ts';
import { cleaningUp } from '../cleanup.ts';
import type { Context, StepContext, Work } from '../context.ts';
import { Effects, undoing } from '../effects.ts';
import { Returned } from '../exits.ts';
import type { Frame } from '../frame.ts';
import { markUndone, type Write } from '../ledger.ts';
import type { Task } from '../scheduler.ts';

/** Registers the undo once the work has finished. */
export function withUndo(context: StepContext, undo: Step, work: Work): Task<Value> {
  return undoing(context, function* (region): Task<Value> {
    try {
      return register(region, undo, yield* work(region));
    } catch (thrown) {
      // A `return` inside finishes the step too.
      if (thrown instanceof Returned && !context.machine.isFormat1) register(region, undo, undefined);
      throw thrown;
    }
  });
}

function register(region: StepContext, undo: Step, result: Value): Value {
  const frame = valuesNow(region.frame, undo);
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
function valuesNow(frame: Frame, undo: Step): Frame {
  const copy = frame.nested({});
  for (const expr of flatten([undo]).flatMap(expressionsOf)) {
    visitExpr(expr, (node) => node.t === 'step' && copy.record(node.id, frame.step(node.id)));
  }
  return copy;
}

function* runUndo(context: Context, undo: Step, undone: Write[]): Task<void> {
  const effects = new Effects();
  yield* cleaningUp({ ...context, effects }, false, (inner) =>
    undoing(inner, (region) => region.runStep(region, undo)),
  );
  markUndone(context, [...undone, ...effects.writes]);
}
