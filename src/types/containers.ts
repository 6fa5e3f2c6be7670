import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedSchemas, namedSchemas } from '../schema/keywords.ts';
import { memberSchemas } from '../schema/members.ts';
import { childOf } from '../schema/pointer.ts';
import { defaultOf } from '../schema/validate.ts';
import type { AppliedSchema, SchemaAlternative } from './alternatives.ts';
import { type ListShape, NEVER, type ObjectShape, type Type, UNKNOWN } from './type.ts';
import { fromMembers, membersOf, orAbsent } from './union.ts';

/** A field with a default is there when it is `read`, and may be left out when it is `passed`. */
export type SchemaView = 'read' | 'passed';

export interface SchemaReader {
  root: Schema;
  view: SchemaView;
  /** The type of a value that meets all these subschemas. */
  typeOf(parts: AppliedSchema[]): Type;
}

export function listShape(alternative: SchemaAlternative, reader: SchemaReader): ListShape {
  const length = Math.max(0, ...alternative.map(({ schema }) => listedSchemas(schema.prefixItems).length));
  const isFull = alternative.some(({ schema }) => typeof schema.maxItems === 'number' && schema.maxItems <= length);
  const itemAt = (at: number): Type => reader.typeOf(partsAt(alternative, at));
  return {
    kind: 'list',
    minItems: Math.max(0, ...alternative.map(({ schema }) => Number(schema.minItems ?? 0))),
    get prefix(): Type[] | undefined {
      return length > 0 ? Array.from({ length }, (_, at) => itemAt(at)) : undefined;
    },
    get item(): Type {
      return isFull ? NEVER : itemAt(length);
    },
  };
}

export function objectShape(alternative: SchemaAlternative, reader: SchemaReader): ObjectShape {
  const uses = (keyword: string): boolean => alternative.some(({ schema }) => keyword in schema);
  const isClosed = alternative.some(({ schema }) => forbidsOthers(schema));
  const hasPatterns = uses('patternProperties');
  const isExplicit = uses('additionalProperties') || uses('unevaluatedProperties');
  const takesOthers = !isClosed && (isExplicit || !(hasPatterns || uses('properties')));
  let fields: Map<string, Type> | undefined;
  let rest: Type | undefined;

  function restType(): Type {
    const others = reader.typeOf(
      childSchemas(alternative, (schema) => [schema.additionalProperties as Schema | undefined]),
    );
    if (!hasPatterns) return others;
    if (!isClosed && reader.view === 'read' && others.kind === 'unknown') return UNKNOWN;
    const patterns = childSchemas(alternative, (schema) =>
      namedSchemas(schema.patternProperties).map(([, inner]) => inner),
    );
    const types = [...patterns.map((part) => reader.typeOf([part])), takesOthers ? others : NEVER];
    return fromMembers([...new Set(types.flatMap(membersOf))]);
  }

  function restAt(name: string): Type | undefined {
    const parts = partsAt(alternative, name);
    const type = reader.typeOf(parts);
    return type.kind !== 'never' && (takesOthers || parts.length > 0) ? type : undefined;
  }

  return {
    kind: 'object',
    inexact: !isClosed,
    restAt: hasPatterns ? restAt : undefined,
    defaultOf: (name) => defaultIn(alternative, reader.root, name),
    get fields(): Map<string, Type> {
      fields ??= fieldsOf(alternative, reader);
      return fields;
    },
    get rest(): Type | undefined {
      if (hasPatterns || takesOthers) rest ??= restType();
      return rest;
    },
  };
}

function forbidsOthers(schema: JsonObject): boolean {
  return (schema.additionalProperties ?? schema.unevaluatedProperties) === false;
}

function fieldsOf(alternative: SchemaAlternative, reader: SchemaReader): Map<string, Type> {
  const required = new Set(alternative.flatMap(({ schema }) => (schema.required ?? []) as string[]));
  const declared = alternative.flatMap(({ schema }) => Object.keys(schema.properties ?? {}));
  const fields = new Map<string, Type>();
  for (const name of new Set([...declared, ...required])) {
    const type = reader.typeOf(partsAt(alternative, name));
    const isFilled = defaultIn(alternative, reader.root, name) !== undefined;
    const isPresent = isFilled ? reader.view === 'read' : required.has(name);
    fields.set(name, isPresent ? type : orAbsent(type));
  }
  return fields;
}

/** Lowering has dropped each default that fails its own schema, so only an inherited one needs a validator. */
function defaultIn(alternative: SchemaAlternative, root: Schema, name: string): Json | undefined {
  for (const { schema, fills } of alternative) {
    const field = fills ? childOf(schema.properties, name) : undefined;
    if (!isObject(field)) continue;
    const isInherited = field.default === undefined && ('$ref' in field || 'allOf' in field);
    const value = isInherited ? defaultOf(root, field) : field.default;
    if (value !== undefined) return value;
  }
  return undefined;
}

function partsAt(alternative: SchemaAlternative, key: string | number): AppliedSchema[] {
  return childSchemas(alternative, (schema) => memberSchemas(schema, key));
}

function childSchemas(
  alternative: SchemaAlternative,
  pick: (schema: JsonObject) => (Schema | undefined)[],
): AppliedSchema[] {
  return alternative.flatMap(({ schema, fills }) =>
    pick(schema).flatMap((inner) => (inner === undefined ? [] : [{ schema: inner, fills }])),
  );
}
