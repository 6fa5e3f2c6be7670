import type { Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import type { AdvertisedTool } from '../../plan/settings.ts';
import type { ServerTool } from './live.ts';

/** Lists the keys on which the server was silent at the import. They are the catalog's to decide. */
export const UNSTATED = 'x-mcp-unstated';

const BOUND = /^(exclusiveM|m)(in|ax)(imum|Length|Items|Properties)$/;

export function statementOf({
  description,
  title,
  annotations,
  inputSchema,
  outputSchema,
}: ServerTool): AdvertisedTool {
  const { readOnlyHint, destructiveHint, idempotentHint } = annotations ?? {};
  return {
    description: description?.replaceAll('\r\n', '\n').trim() || title || undefined,
    effect: readOnlyHint ? 'read' : destructiveHint === false ? 'write' : 'destructive',
    idempotent: (idempotentHint && !readOnlyHint) || undefined,
    input: ownSchema(inputSchema),
    output: outputSchema && ownSchema(outputSchema),
  };
}

export function unstatedOf({ annotations, outputSchema }: ServerTool): (keyof AdvertisedTool)[] {
  const { readOnlyHint, destructiveHint, idempotentHint } = annotations ?? {};
  const isSilent = [readOnlyHint, destructiveHint, idempotentHint].every((hint) => hint === undefined);
  return [...(isSilent ? (['effect', 'idempotent'] as const) : []), ...(outputSchema ? [] : (['output'] as const))];
}

function ownSchema(schema: object): Schema {
  return JSON.parse(JSON.stringify(schema), (key, value: Json) => {
    // The range of a 64-bit integer arrives as text, and bounds nothing that can be sent.
    if (BOUND.test(key) && typeof value === 'string' && /^-?\d{16}/.test(value)) return undefined;
    // A server has no say in what stops being sensitive.
    return key === 'x-sensitive' && value === false ? undefined : value;
  });
}
