// The functions that an agent offers to its model, and the validation of the model's calls to them.
import { JsonError, parseJson } from '../../expr/json.ts';
import type { RoundingTest } from '../../expr/number.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import {
  type AgentAction,
  type CallableStep,
  callableStepsOf,
  fixedArgumentNames,
  isHandoff,
} from '../../plan/agent.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { suggest } from '../../plan/suggest.ts';
import { findDefinition } from '../actions/call.ts';
import type { Host } from '../host.ts';
import type { FunctionSpec, ToolCall } from './messages.ts';
import { type FunctionParameters, functionParametersOf } from './parameters.ts';

/** A definition that the model may call. */
export interface ToolsetEntry {
  step: CallableStep;
  callee: Definition;
  parameters: FunctionParameters;
  isHandoff: boolean;
}

/**
 * Everything that an agent may call. It is built from the plan alone, so nothing that happens in a run can extend it.
 */
export interface Toolset {
  entries: Map<string, ToolsetEntry>;
  functions: FunctionSpec[];
  /** The functions as JSON, for estimating their tokens. */
  text: string;
}

/** The built-in function with which a model gives up. */
export const STOP_FUNCTION: FunctionSpec = {
  name: 'stop_and_report',
  description: 'Stop without finishing, when the task cannot or should not be done. A person reads the reason.',
  parameters: {
    type: 'object',
    properties: { reason: { type: 'string', description: 'What you tried, and what stands in the way.' } },
    required: ['reason'],
  },
};

/**
 * The cache is keyed by plan too, because two versions of a catalog can share an unchanged agent whose tools differ.
 */
const toolsets = new WeakMap<Plan, Map<AgentAction, Toolset>>();

export function toolsetOf(plan: Plan, action: AgentAction): Toolset {
  const known = toolsets.get(plan) ?? new Map<AgentAction, Toolset>();
  const toolset = known.get(action) ?? buildToolset(plan, action);
  toolsets.set(plan, known.set(action, toolset));
  return toolset;
}

function buildToolset(plan: Plan, action: AgentAction): Toolset {
  const entries = new Map<string, ToolsetEntry>();
  const functions: FunctionSpec[] = [];
  for (const step of callableStepsOf(action)) {
    const callee = findDefinition({ plan }, step.action.target);
    let { name } = callee;
    while (entries.has(name) || name === STOP_FUNCTION.name) name = `${callee.kind}_${name}`;
    const parameters = functionParametersOf(callee.input, fixedArgumentNames(step));
    entries.set(name, { step, callee, parameters, isHandoff: isHandoff(action, step) });
    functions.push({ name, description: describeForModel(callee), parameters: parameters.schema });
  }
  if (functions.length > 0) functions.push(STOP_FUNCTION);
  return { entries, functions, text: JSON.stringify(functions) };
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

/** The prefix with which a model gives up if its agent has no functions, since not every model supports them. */
export const STOP_PREFIX = 'STOP_AND_REPORT:';

type ValidatedToolCall = { entry: ToolsetEntry; input: Json; problem?: undefined } | { problem: string };

/** Checks that a model's call names a function in the toolset and has valid arguments. */
export function validateToolCall(
  host: Pick<Host, 'conform'>,
  toolset: Toolset,
  { name, arguments: text }: Omit<ToolCall, 'id'>,
  rounding?: RoundingTest,
): ValidatedToolCall {
  const entry = toolset.entries.get(name);
  if (!entry) {
    const suggestion = suggest(name, [...toolset.entries.keys()]);
    return {
      problem: `There is no function ${JSON.stringify(name)}.${suggestion ? ` Did you mean "${suggestion}"?` : ''}`,
    };
  }
  let given: Json;
  try {
    given = text.trim() === '' ? {} : parseJson(text, 'refuse', rounding);
  } catch (error) {
    if (error instanceof JsonError) return { problem: `The arguments are not valid JSON: ${error.message}` };
    throw error;
  }
  const checked = host.conform(entry.parameters.schema, given);
  if (!checked.ok || !isObject(given)) return { problem: `Invalid arguments: ${checked.ok || checked.problem}` };
  const fixed = fixedArgumentNames(entry.step).find((key) => Object.hasOwn(given, key));
  if (fixed !== undefined) return { problem: `Invalid arguments: leave out ${JSON.stringify(fixed)}.` };
  return { entry, input: entry.parameters.isWrapped ? ((given as JsonObject).input ?? null) : given };
}
