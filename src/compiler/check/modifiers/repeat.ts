import type { Repeat } from '../../../plan/step.ts';
import { ABSENT, INTEGER, NEVER, type Type } from '../../../types/index.ts';
import { at, bind, type Check, type Context, given, type Outcome, withOwnResult } from '../context.ts';
import { checkTest, checkValue } from '../expressions.ts';
import { type Feedback, settleLoop } from '../fixpoint.ts';

export interface Rounds extends Outcome {
  /** What a round reads as `previous`. */
  previous?: Type;
}

export function repeating(context: Context, repeat: Repeat, work: Check): Rounds {
  const { node } = context.spot;
  const { id } = node.step;
  const first = repeat.from ? checkValue(context, repeat.from).type : ABSENT;
  const feedback = (type: Type): Feedback => new Map([[id, type]]);

  return settleLoop(context, repeat, feedback(first), (inner, assumed): { value: Rounds; gave: Feedback } => {
    const previous = assumed.get(id) ?? NEVER;
    const round = bind(inner, 'repeat', { index: INTEGER, previous });
    const { type, after } = work(round);
    const value = { type, after: after && context, previous };
    if (!repeat.until) return { value, gave: feedback(type) };

    // The result is that of a round where the condition held, so it is narrowed by it.
    const judging = withOwnResult(at(given(round, after ?? round), 'until'), type);
    const { whenTrue } = checkTest(judging, repeat.until);
    return { value: { ...value, type: whenTrue.scope.narrow({ t: 'step', id }, type) }, gave: feedback(type) };
  });
}
