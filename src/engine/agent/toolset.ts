import { type AgentAction, type CallableStep, callableStepsOf, fixedArgumentNames } from '../../plan/agent.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { findDefinition } from '../actions/call.ts';
import type { FunctionSpec } from './messages.ts';
import { type FunctionParameters, functionParametersOf } from './parameters.ts';

/** Something that the model may call. */
export interface ToolsetEntry {
  offer: CallableStep;
  callee: Definition;
  parameters: FunctionParameters;
}

/** All that an agent may call. It is made from the plan alone, so nothing that happens in a run can widen it. */
export interface Toolset {
  choices: Map<string, ToolsetEntry>;
  functions: FunctionSpec[];
  /** The functions as text, to count their tokens by. */
  text: string;
}

export const STOP_FUNCTION: FunctionSpec = {
  name: 'stop_and_report',
  description: 'Stop without finishing, when the task cannot or should not be done. A person reads the reason.',
  parameters: {
    type: 'object',
    properties: { reason: { type: 'string', description: 'What you tried, and what stands in the way.' } },
    required: ['reason'],
  },
};

/** By plan too, since two versions of a catalog share an unchanged agent while what it may call differs. */
const toolsets = new WeakMap<Plan, Map<AgentAction, Toolset>>();

export function toolsetOf(plan: Plan, action: AgentAction): Toolset {
  const known = toolsets.get(plan) ?? new Map<AgentAction, Toolset>();
  const menu = known.get(action) ?? buildToolset(plan, action);
  toolsets.set(plan, known.set(action, menu));
  return menu;
}

function buildToolset(plan: Plan, action: AgentAction): Toolset {
  const choices = new Map<string, ToolsetEntry>();
  const functions: FunctionSpec[] = [];
  for (const offer of callableStepsOf(action)) {
    const callee = findDefinition({ plan }, offer.action.target);
    let { name } = callee;
    while (choices.has(name) || name === STOP_FUNCTION.name) name = `${callee.kind}_${name}`;
    const parameters = functionParametersOf(callee.input, fixedArgumentNames(offer));
    choices.set(name, { offer, callee, parameters });
    functions.push({ name, description: describeForModel(callee), parameters: parameters.schema });
  }
  if (functions.length > 0) functions.push(STOP_FUNCTION);
  return { choices, functions, text: JSON.stringify(functions) };
}

export function describeForModel(callee: Definition): string {
  if (callee.kind !== 'skill') return callee.description ?? '';
  const { description, when, limitations, instructions } = callee;
  return [
    description,
    when && `Use it when: ${when}`,
    limitations && `Limitations: ${limitations}`,
    instructions && 'Calling it gives you its instructions.',
  ]
    .filter((line) => line)
    .join('\n');
}
