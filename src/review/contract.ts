import type { Json } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { annotationOf, hasKind, showType, type Type, withoutAbsent } from '../types/index.ts';

/** The input or the output of a definition. */
export interface SchemaSummary {
  /** Null if no schema is written. */
  schema: Schema | null;
  type: string;
  /** Empty unless the type is an object. */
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
  const fields = type.kind === 'object' ? [...type.fields].map(([name, field]) => summarizeField(name, field)) : [];
  return { schema: schema ?? null, type: showType(type, 4), fields };
}

function summarizeField(name: string, type: Type): FieldSummary {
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
