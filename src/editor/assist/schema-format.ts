import { JsonSchema } from '../../plan/format/parts.ts';
import { FORMATS } from '../../schema/formats.ts';
import { ANNOTATIONS, ASSERTIONS, type KeywordForm } from '../../schema/keywords.ts';
import { TYPE_NAMES } from '../../schema/messages.ts';
import type { Format } from './slot.ts';

const INNER = JsonSchema as Format;
const TYPES = { enum: [...TYPE_NAMES.keys()] };

const BY_FORM: Partial<Record<KeywordForm, Format>> = {
  schema: INNER,
  schemas: { items: INNER },
  'named schemas': { additionalProperties: INNER },
  flag: { type: 'boolean' },
  types: { ...TYPES, items: TYPES },
};

/** What Tenon makes of a keyword, where that is more than JSON Schema says. */
const PARTICULARS: Record<string, Format> = {
  $ref: { description: 'Another schema: a file of the catalog by its path from this one, `#/pointer`, or both.' },
  properties: { description: 'The fields. No other may be read or passed, unless `additionalProperties` allows it.' },
  required: { description: 'The fields that are always there. The others need `?.`, `??` or a guard.' },
  default: { description: 'The value where none is given. A field with one is always there.' },
  format: { enum: Object.keys(FORMATS) },
  'x-sensitive': { description: 'Masked in timelines and logs, and kept from public tools. `false` lifts the mark.' },
};

/** JSON Schema in the terms of our own format. */
export const SCHEMA_FORMAT: Format = {
  ...INNER,
  properties: Object.fromEntries(
    [...ASSERTIONS, ...ANNOTATIONS].map(([keyword, form]) => [keyword, { ...BY_FORM[form], ...PARTICULARS[keyword] }]),
  ),
};
