import type { Repeat } from '../../../plan/step.ts';
import { ABSENT, INTEGER, NEVER, type Type } from '../../../types/index.ts';
import {
  atSlot,
  bindLocals,
  type CheckContext,
  type CheckResult,
  type InnerCheck,
  withFacts,
  withOwnResult,
} from '../context.ts';
import { checkLoop, type LoopTypes } from '../loops.ts';
import { checkStepCondition, checkValue } from '../step-expressions.ts';

export interface RepeatCheckResult extends CheckResult {
  /** What a round reads as `previous`. */
  previous?: Type;
}

export function checkRepeat(context: CheckContext, repeat: Repeat, work: InnerCheck): RepeatCheckResult {
  const { node } = context.spot;
  const { id } = node.step;
  const first = repeat.from ? checkValue(context, repeat.from).type : ABSENT;
  const feedback = (type: Type): LoopTypes => new Map([[id, type]]);

  return checkLoop(
    context,
    repeat,
    feedback(first),
    (inner, assumed): { value: RepeatCheckResult; gave: LoopTypes } => {
      const previous = assumed.get(id) ?? NEVER;
      const round = bindLocals(inner, 'repeat', { index: INTEGER, previous });
      const { type, after } = work(round);
      const value = { type, after: after && context, previous };
      if (!repeat.until) return { value, gave: feedback(type) };

      // The result is that of a round where the condition held, so it is narrowed by it.
      const judging = withOwnResult(atSlot(withFacts(round, after ?? round), 'until'), type);
      const { whenTrue } = checkStepCondition(judging, repeat.until);
      return { value: { ...value, type: whenTrue.scope.narrow({ t: 'step', id }, type) }, gave: feedback(type) };
    },
  );
}
