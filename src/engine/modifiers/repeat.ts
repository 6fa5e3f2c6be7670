import type { Value } from '../../expr/value.ts';
import type { Repeat } from '../../plan/step.ts';
import { withApprovalsOf } from '../branch-state.ts';
import { evaluateCondition, evaluateExpr, iterationContext, type StepContext, type StepWork } from '../context.ts';
import { fail } from '../exits.ts';
import type { Task } from '../scheduler.ts';

/** What the rounds leave for a fallback to read. */
export type RepeatState = { previous?: Value };

export function* withRepeat(
  context: StepContext,
  { max, until, from }: Repeat,
  rounds: RepeatState,
  work: StepWork,
): Task<Value> {
  // Set first, so that it hides the `previous` of a state around it even if `from` fails.
  rounds.previous = undefined;
  if (from) rounds.previous = evaluateExpr(context, from);
  const { preceding } = context.branch;
  for (let index = 0; index < max; index++) {
    context.branch.preceding = withApprovalsOf(preceding, context.branch.preceding);
    const round = iterationContext(context, `#${index}`, context.frame.nested({ index, previous: rounds.previous }));
    const result = yield* work(round);
    round.frame.record(context.site.step.id, result);
    rounds.previous = result;
    if (until && evaluateCondition(round, until)) return result;
  }
  return until ? fail('limit', `The condition still did not hold after ${max} rounds.`) : rounds.previous;
}
