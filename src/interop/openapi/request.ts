// Collects a tool's input fields and HTTP request while the parts of an operation are converted.
import { isObject, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { catchUnsupported, UnsupportedError } from '../omission.ts';
import type { Direction } from './direction.ts';
import { entriesOf, type OpenApiDocument, textOf } from './document.ts';
import type { Pair } from './styles.ts';

export interface RequestParts {
  document: OpenApiDocument;
  convert(schema: Value, direction: Direction, name?: string): Schema;
  omit(reason: string): void;
  fields: Map<string, { schema: Schema; required: boolean }>;
  segments: Map<string, string>;
  query: Pair[];
  headers: Pair[];
  form: Pair[];
  json?: string;
}

/**
 * Runs `add`. An unsupported part is left out if it is optional, and makes the operation unsupported if it is required.
 */
export function addPart(request: RequestParts, what: string, required: boolean, add: () => void): void {
  catchUnsupported(add, (reason) => {
    if (required) throw new UnsupportedError(`it needs ${what}, and ${reason}`);
    request.omit(`${what}, since ${reason}`);
  });
}

/** Adds the description of a parameter or a body to its schema. */
export function withDescription(schema: Schema, { description }: JsonObject): Schema {
  if (!isObject(schema)) return schema;
  const { description: own, ...rest } = schema;
  const text = [...new Set([textOf(description), ...(textOf(own)?.split(/\n(?=Default: )/) ?? [])])]
    .filter(Boolean)
    .join('\n');
  return text ? { description: text, ...rest } : rest;
}

export interface MediaType extends JsonObject {
  /** The media type in lower case, without parameters. */
  type: string;
}

/** The entries of a `content`, with plain JSON first. */
export function mediaTypesOf(content: Value): MediaType[] {
  const toMediaType = ([type, mediaType]: [string, Json]): MediaType => ({
    ...(isObject(mediaType) && mediaType),
    type: type.replace(/;.*/s, '').trim().toLowerCase(),
  });
  const rank = ({ type }: MediaType): number => (type === 'application/json' ? 0 : type.includes('*') ? 2 : 1);
  return entriesOf(content, 'content')
    .map(toMediaType)
    .sort((a, b) => rank(a) - rank(b));
}

export function isJson({ type }: MediaType): boolean {
  return /^(\*\/\*|application\/\*|[^/]+\/([^/]+\+)?json)$/.test(type);
}
