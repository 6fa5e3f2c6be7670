// What the parts of an operation add up to: a tool's input, and the request that is made of it.
import { isObject, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { Inexpressible, unlessInexpressible } from '../omission.ts';
import { type Document, entriesOf, textOf } from './document.ts';
import type { Side } from './sides.ts';
import type { Pair } from './styles.ts';

export interface Request {
  document: Document;
  convert(schema: Value, side: Side, name?: string): Schema;
  omit(reason: string): void;
  fields: Map<string, { schema: Schema; required: boolean }>;
  segments: Map<string, string>;
  query: Pair[];
  headers: Pair[];
  form: Pair[];
  json?: string;
}

/** A part that cannot be expressed is left out if the operation can do without it. */
export function addPart(request: Request, what: string, required: boolean, add: () => void): void {
  unlessInexpressible(add, (reason) => {
    if (required) throw new Inexpressible(`it needs ${what}, and ${reason}`);
    request.omit(`${what}, since ${reason}`);
  });
}

/** A schema with the description of the parameter or body that has it. */
export function described(schema: Schema, { description }: JsonObject): Schema {
  if (!isObject(schema)) return schema;
  const { description: own, ...rest } = schema;
  const text = [...new Set([textOf(description), ...(textOf(own)?.split(/\n(?=Default: )/) ?? [])])]
    .filter(Boolean)
    .join('\n');
  return text ? { description: text, ...rest } : rest;
}

export interface Media extends JsonObject {
  /** In lower case, and without parameters. */
  type: string;
}

/** The entries of a `content`, with plain JSON first. */
export function mediaOf(content: Value): Media[] {
  const mediumOf = ([type, medium]: [string, Json]): Media => ({
    ...(isObject(medium) && medium),
    type: type.replace(/;.*/s, '').trim().toLowerCase(),
  });
  const rank = ({ type }: Media): number => (type === 'application/json' ? 0 : type.includes('*') ? 2 : 1);
  return entriesOf(content, 'content')
    .map(mediumOf)
    .sort((a, b) => rank(a) - rank(b));
}

export function isJson({ type }: Media): boolean {
  return /^(\*\/\*|application\/\*|[^/]+\/([^/]+\+)?json)$/.test(type);
}
