import { type AgentAction, callableStepsOf, judgeOf } from '../plan/agent.ts';
import { declared, marked } from './declared.ts';
import { type Exit, type Flow, naming, taintAt } from './flow.ts';
import { misfitOf } from './misfit.ts';
import type { StepSummary } from './summary.ts';
import { CLEAN, computedFrom, via } from './taint.ts';

/** Whatever a model has seen, it can say and can pass to anything that it may call. */
export function followAgent(around: Flow, action: AgentAction, own: StepSummary): Exit {
  const { cells, definition } = around;
  const passed = taintAt(around, action.with, 'value');
  const flow = action.with ? naming(around, { input: marked(passed, action.input) }) : around;
  const told = [action.prompt, action.instructions, ...(action.constraints ?? [])].map((text) =>
    taintAt(flow, text, 'prompt'),
  );
  cells.add(action, computedFrom(...told, action.prompt ? CLEAN : (flow.names.get('input') ?? CLEAN)));
  const seen = via(cells.read(action), { type: 'seen', definition, step: own.step });

  const exits = callableStepsOf(action).map((step) =>
    flow.follow({ ...flow, proposed: via(seen, { type: 'chosen', definition, step }) }, step),
  );
  const value = declared(seen, action.output);
  const judge = judgeOf(action);
  const feedback = judge ? flow.follow(naming(flow, { result: value }), judge).error : CLEAN;
  cells.add(action, computedFrom(feedback, ...exits.flatMap((exit) => [exit.value, exit.error])));
  own.error = computedFrom(seen, marked(CLEAN, action.output), misfitOf(passed, action.input));
  return { value, error: own.error };
}
