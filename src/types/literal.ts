import type { Json } from '../expr/value.ts';
import { obviouslyFits } from '../schema/plain.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import type { TypeOrigin } from './type.ts';

/** Why a value known at compile time does not fit the schema that a type came from, if it does not. */
export function literalProblem(origin: TypeOrigin | undefined, value: Json): string | undefined {
  for (const schema of origin?.schemas ?? []) {
    if (obviouslyFits(schema, value)) continue;
    const result = validateWithDefaults((origin as TypeOrigin).root, value, schema);
    if (!result.ok) return result.problem;
  }
  return undefined;
}
