// Maps a path in a file to the part of Tenon's YAML format that describes the value there.
import { type Json, ownField } from '../../expr/value.ts';
import { FILE_FORMATS, FORMAT_DEFINITIONS } from '../../plan/format/files.ts';
import { Condition, JsonSchema } from '../../plan/format/parts.ts';
import { FORMATS } from '../../schema/formats.ts';
import { ANNOTATIONS, ASSERTIONS, type KeywordForm } from '../../schema/keywords.ts';
import { TYPE_NAMES } from '../../schema/messages.ts';
import type { FileView, Path } from './file-view.ts';

/** The keywords of the format's JSON Schema that the editor uses. */
export interface FormatSchema {
  title?: string;
  description?: string;
  type?: string | string[];
  enum?: Json[];
  required?: string[];
  properties?: Record<string, FormatSchema>;
  additionalProperties?: FormatSchema | boolean;
  items?: FormatSchema;
  allOf?: unknown;
  'x-expected'?: string;
}

/** A position in a file, described in terms of the YAML format. */
export interface FormatPosition {
  format: FormatSchema;
  /** The innermost key on the path that the format defines, prefixed with the title of its mapping: `a step.with`. */
  formatKey: string;
  /** The path of the mapping that has that key. */
  mappingPath: Path;
  /** The remainder of the path, below that key. */
  subPath: Path;
}

/** Finds the part of the YAML format that describes the value at a path in a file. */
export function positionInFormat({ kind, file, compilation }: FileView, path: Path): FormatPosition {
  // If the compiler reads a data file that is in none of Tenon's formats, the file is a JSON Schema.
  const isReadByCompiler = compilation.texts.has(file);
  let position: FormatPosition = {
    format: kind ? (FILE_FORMATS[kind] as FormatSchema) : isReadByCompiler ? SCHEMA_FORMAT : {},
    formatKey: '',
    mappingPath: [],
    subPath: [],
  };
  for (const [depth, key] of path.entries()) {
    const { format } = position;
    const namedKeyFormat = propertyOf(format, key);
    const anyKeyFormat = typeof key === 'number' ? format.items : format.additionalProperties;
    position = namedKeyFormat
      ? {
          format: resolveRecursive(namedKeyFormat),
          formatKey: `${format.title}.${key}`,
          mappingPath: path.slice(0, depth),
          subPath: [],
        }
      : {
          ...position,
          format: typeof anyKeyFormat === 'object' ? resolveRecursive(anyKeyFormat) : {},
          subPath: [...position.subPath, key],
        };
  }
  return position;
}

export function propertyOf({ properties = {} }: FormatSchema, key: string | number): FormatSchema | undefined {
  return ownField(properties, key);
}

export function isCondition({ format }: FormatPosition): boolean {
  return format['x-expected'] === (Condition as FormatSchema)['x-expected'];
}

/** Steps and JSON Schemas are recursive, so the format only refers to them. This resolves such a reference. */
function resolveRecursive(format: FormatSchema): FormatSchema {
  if (format.allOf) return { ...format, ...(FORMAT_DEFINITIONS.step as FormatSchema) };
  return format.title === (JsonSchema as FormatSchema).title ? SCHEMA_FORMAT : format;
}

const SUBSCHEMA = JsonSchema as FormatSchema;
const TYPES = { enum: [...TYPE_NAMES.keys()] };

const BY_FORM: Partial<Record<KeywordForm, FormatSchema>> = {
  schema: SUBSCHEMA,
  schemas: { items: SUBSCHEMA },
  'named schemas': { additionalProperties: SUBSCHEMA },
  flag: { type: 'boolean' },
  types: { ...TYPES, items: TYPES },
};

/** Documentation for the keywords that mean more in Tenon than in plain JSON Schema. */
const KEYWORD_DETAILS: Record<string, FormatSchema> = {
  $ref: { description: 'Another schema: a file of the catalog by its path from this one, `#/pointer`, or both.' },
  properties: { description: 'The fields. No other may be read or passed, unless `additionalProperties` allows it.' },
  required: { description: 'The fields that are always there. The others need `?.`, `??` or a guard.' },
  default: { description: 'The value where none is given. A field with one is always there.' },
  format: { enum: Object.keys(FORMATS) },
  'x-sensitive': { description: 'Masked in timelines and logs, and kept from public tools. `false` lifts the mark.' },
};

/** Describes the keywords of JSON Schema in the same way as the keys of Tenon's own format. */
const SCHEMA_FORMAT: FormatSchema = {
  ...SUBSCHEMA,
  properties: Object.fromEntries(
    [...ASSERTIONS, ...ANNOTATIONS].map(([keyword, form]) => [
      keyword,
      { ...BY_FORM[form], ...KEYWORD_DETAILS[keyword] },
    ]),
  ),
};
