import { JsonError, parseJson } from '../../expr/json.ts';
import type { RoundingTest } from '../../expr/number.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import { fixedArgumentNames } from '../../plan/agent.ts';
import { suggest } from '../../plan/suggest.ts';
import type { Host } from '../host.ts';
import type { ToolCall } from './messages.ts';
import type { Toolset, ToolsetEntry } from './toolset.ts';

type ValidatedToolCall = { choice: ToolsetEntry; input: Json; problem?: undefined } | { problem: string };

/** Whether a proposal is a call that the agent may make. */
export function validateToolCall(
  host: Pick<Host, 'conform'>,
  menu: Toolset,
  { name, arguments: text }: Omit<ToolCall, 'id'>,
  rounding?: RoundingTest,
): ValidatedToolCall {
  const choice = menu.choices.get(name);
  if (!choice) {
    const meant = suggest(name, [...menu.choices.keys()]);
    return { problem: `There is no function ${JSON.stringify(name)}.${meant ? ` Did you mean "${meant}"?` : ''}` };
  }
  let given: Json;
  try {
    given = text.trim() === '' ? {} : parseJson(text, 'refuse', rounding);
  } catch (error) {
    if (error instanceof JsonError) return { problem: `The arguments are not valid JSON: ${error.message}` };
    throw error;
  }
  const verdict = host.conform(choice.parameters.schema, given);
  if (!verdict.ok || !isObject(given)) return { problem: `Invalid arguments: ${verdict.ok || verdict.problem}` };
  const fixed = fixedArgumentNames(choice.offer).find((key) => Object.hasOwn(given, key));
  if (fixed !== undefined) return { problem: `Invalid arguments: leave out ${JSON.stringify(fixed)}.` };
  return { choice, input: choice.parameters.isWrapped ? ((given as JsonObject).input ?? null) : given };
}
