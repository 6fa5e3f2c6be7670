// The step that calls a tool, a skill, a workflow or an agent.
import { isObject, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Ref } from '../../plan/reference.ts';
import type { ActionOf } from '../../plan/step.ts';
import { checkInput, runRoutine } from '../block.ts';
import { type Attempt, evaluateExpr, type StepContext } from '../context.ts';
import type { Machine } from '../machine.ts';
import type { Coroutine } from '../scheduler.ts';
import { callTool } from './tool.ts';

/** The frame binding that holds the arguments from an agent's model. No expression can spell this name. */
export const MODEL_ARGUMENTS = '@proposed';

export function findDefinition({ plan }: Pick<Machine, 'plan'>, ref: Ref): Definition {
  const definition = plan.find(ref);
  if (!definition) throw new Error(`The release has no ${ref.kind} named ${ref.name}.`);
  return definition;
}

/** Evaluates and validates a call's arguments. Those that the author wrote override those from a model. */
export function evaluateArguments(context: StepContext, action: ActionOf<'call'>): Json {
  const { machine } = context;
  const written = action.with ? evaluateExpr(context, action.with) : {};
  const proposed = context.frame.name(MODEL_ARGUMENTS);
  let given = written;
  if (proposed !== undefined) given = isObject(proposed) ? { ...proposed, ...(written as JsonObject) } : proposed;
  return checkInput(machine, findDefinition(machine, action.target), given);
}

export function runCall(
  context: StepContext,
  action: ActionOf<'call'>,
  { input = null, number }: Attempt,
): Coroutine<Value> {
  const callee = findDefinition(context.machine, action.target);
  if (callee.kind === 'tool') return callTool(context, callee, input, number);
  const { address, path } = context.site;
  return runRoutine({ ...context, addressPrefix: `${address}/`, pathPrefix: `${path}/` }, callee, input);
}
