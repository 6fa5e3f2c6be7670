import { type AgentAction, callableStepsOf, judgeOf } from '../plan/agent.ts';
import { bindTaints, type ExitTaints, type TaintContext, taintInContext } from './context.ts';
import { withOutputMarks, withSchemaMarks } from './declared.ts';
import { taintOfSchemaError } from './misfit.ts';
import type { StepTaintSummary } from './summary.ts';
import { CLEAN, computedFrom, withProvenance } from './taint.ts';

/** Whatever a model has seen, it can say and can pass to anything that it may call. */
export function analyzeAgent(around: TaintContext, action: AgentAction, own: StepTaintSummary): ExitTaints {
  const { cells, definition } = around;
  const passed = taintInContext(around, action.with, 'value');
  const flow = action.with ? bindTaints(around, { input: withSchemaMarks(passed, action.input) }) : around;
  const told = [action.prompt, action.instructions, ...(action.constraints ?? [])].map((text) =>
    taintInContext(flow, text, 'prompt'),
  );
  cells.add(action, computedFrom(...told, action.prompt ? CLEAN : (flow.names.get('input') ?? CLEAN)));
  const seen = withProvenance(cells.read(action), { type: 'seen', definition, step: own.step });

  const exits = callableStepsOf(action).map((step) =>
    flow.follow({ ...flow, proposed: withProvenance(seen, { type: 'chosen', definition, step }) }, step),
  );
  const value = withOutputMarks(seen, action.output);
  const judge = judgeOf(action);
  const feedback = judge ? flow.follow(bindTaints(flow, { result: value }), judge).error : CLEAN;
  cells.add(action, computedFrom(feedback, ...exits.flatMap((exit) => [exit.value, exit.error])));
  own.error = computedFrom(seen, withSchemaMarks(CLEAN, action.output), taintOfSchemaError(passed, action.input));
  return { value, error: own.error };
}
