import { type Json, ownField } from '../../expr/value.ts';
import { FILE_FORMATS, FORMAT_DEFINITIONS } from '../../plan/format/files.ts';
import { Condition, JsonSchema } from '../../plan/format/parts.ts';
import { SCHEMA_FORMAT } from './schema-format.ts';
import type { Path, View } from './view.ts';

/** What is read here of the format's own schema. */
export interface Format {
  title?: string;
  description?: string;
  type?: string | string[];
  enum?: Json[];
  required?: string[];
  properties?: Record<string, Format>;
  additionalProperties?: Format | boolean;
  items?: Format;
  allOf?: unknown;
  'x-expected'?: string;
}

/** What the format says of one place in a file. */
export interface Slot {
  format: Format;
  /** The innermost key of the format on the way there, after the title of its mapping: `a step.with`. */
  role: string;
  /** The path of that mapping. */
  owner: Path;
  /** The path on from that key. */
  rest: Path;
}

export function slotAt({ kind, file, compilation }: View, path: Path): Slot {
  // Any other data that the compiler reads is a schema.
  const isRead = compilation.texts.has(file);
  let slot: Slot = {
    format: kind ? (FILE_FORMATS[kind] as Format) : isRead ? SCHEMA_FORMAT : {},
    role: '',
    owner: [],
    rest: [],
  };
  for (const [depth, key] of path.entries()) {
    const { format } = slot;
    const own = propertyOf(format, key);
    const other = typeof key === 'number' ? format.items : format.additionalProperties;
    slot = own
      ? { format: opened(own), role: `${format.title}.${key}`, owner: path.slice(0, depth), rest: [] }
      : { ...slot, format: typeof other === 'object' ? opened(other) : {}, rest: [...slot.rest, key] };
  }
  return slot;
}

export function propertyOf({ properties = {} }: Format, key: string | number): Format | undefined {
  return ownField(properties, key);
}

export function isCondition({ format }: Slot): boolean {
  return format['x-expected'] === (Condition as Format)['x-expected'];
}

/** The formats that hold themselves are written only once. */
function opened(format: Format): Format {
  if (format.allOf) return { ...format, ...(FORMAT_DEFINITIONS.step as Format) };
  return format.title === (JsonSchema as Format).title ? SCHEMA_FORMAT : format;
}
