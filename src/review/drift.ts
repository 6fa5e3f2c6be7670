// Finds where an imported MCP tool no longer matches what its server says about it.
import { lowerSchema, Origins } from '../compiler/index.ts';
import { byCodeUnit, canonicalJson, type Json } from '../expr/value.ts';
import type { Tool } from '../plan/definition.ts';
import type { Schema } from '../plan/reference.ts';
import type { AdvertisedTool } from '../plan/settings.ts';
import { EFFECT_RANK } from './diff/flow/version.ts';
import type { ChangeDetail } from './diff/report.ts';
import { valueDetails } from './diff/settings.ts';

export interface ToolDrift extends ChangeDetail {
  key: keyof AdvertisedTool;
}

/**
 * Compares a tool with its server's description, on the keys that `advertised` has. A tool that is more cautious than the
 * server says, such as `write` for `read`, has not drifted.
 */
export function findDrift(tool: Tool, advertised: AdvertisedTool): ToolDrift[] {
  const { description, effect, idempotent = false, input, output } = advertised;
  const pairs: Record<keyof AdvertisedTool, [Json | undefined, Json | undefined] | false> = {
    description: [tool.description?.trim(), description],
    effect: effect !== undefined && EFFECT_RANK[effect] > EFFECT_RANK[tool.effect] && [tool.effect, effect],
    idempotent: tool.idempotent && effect !== 'read' && [true, idempotent],
    input: [normalize(tool.input), normalize(lowerIfValid(input))],
    output: [normalize(tool.output), normalize(lowerIfValid(output))],
  };
  return (Object.keys(advertised) as (keyof AdvertisedTool)[]).flatMap((key) => {
    const pair = pairs[key];
    return pair ? valueDetails(key, ...pair).map((detail) => ({ key, ...detail })) : [];
  });
}

/** Returns the schema as the compiler would lower it, or unchanged if the compiler would reject it. */
function lowerIfValid(schema: Schema | undefined): Schema | undefined {
  if (schema === undefined) return undefined;
  const origins = new Origins();
  const result = lowerSchema(schema, { file: '', path: [] }, { origins, report: () => {}, load: () => undefined });
  return typeof result === 'object' && origins.isBroken(result) ? schema : result;
}

/**
 * Normalizes a schema for comparison. It drops `x-sensitive`, which only the catalog sets, and sorts the lists whose
 * order does not matter.
 */
function normalize(schema: Schema | undefined): Json | undefined {
  if (schema === undefined) return undefined;
  return JSON.parse(JSON.stringify(schema), (key, value: Json) => {
    if (key === 'x-sensitive') return undefined;
    const isSet = Array.isArray(value) && ['required', 'enum', 'type'].includes(key);
    return isSet ? value.sort((a, b) => byCodeUnit(canonicalJson(a), canonicalJson(b))) : value;
  });
}
