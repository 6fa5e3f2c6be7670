import type { Json } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { annotationOf, hasKind, showType, type Type, withoutAbsent } from '../types/index.ts';

/** One side of a definition's contract: what it takes or what it gives. */
export interface SchemaSummary {
  /** Null where none is written. */
  schema: Schema | null;
  type: string;
  /** Empty unless it is an object. */
  fields: FieldSummary[];
}

export interface FieldSummary {
  name: string;
  type: string;
  required: boolean;
  sensitive: boolean;
  default?: Json;
  description?: string;
}

export function summarizeSchema(type: Type, schema: Schema | undefined): SchemaSummary {
  const fields = type.kind === 'object' ? [...type.fields].map(([name, field]) => fieldOf(name, field)) : [];
  return { schema: schema ?? null, type: showType(type, 4), fields };
}

function fieldOf(name: string, type: Type): FieldSummary {
  const description = annotationOf(type, 'description');
  return {
    name,
    type: showType(withoutAbsent(type)),
    required: !hasKind(type, 'absent'),
    sensitive: annotationOf(type, 'x-sensitive') === true,
    default: annotationOf(type, 'default'),
    description: typeof description === 'string' ? description : undefined,
  };
}
