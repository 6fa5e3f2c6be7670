// Converts a JSON Schema to a type.
import { canonicalJson, isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedSchemas, namedSchemas } from '../schema/keywords.ts';
import { memberSchemas } from '../schema/members.ts';
import { childOf } from '../schema/pointer.ts';
import { defaultOf } from '../schema/validate.ts';
import { type AppliedSchema, alternativesOf, type SchemaAlternative } from './alternatives.ts';
import { typeOfValue } from './of-value.ts';
import {
  type ListShape,
  NEVER,
  type ObjectShape,
  type Type,
  type TypeOrigin,
  type TypeShape,
  UNKNOWN,
} from './type.ts';
import { fromMembers, membersOf, orAbsent } from './union.ts';

const readers = { read: new WeakMap<JsonObject, SchemaReader>(), passed: new WeakMap<JsonObject, SchemaReader>() };

/**
 * Returns the type of a value that the schema has accepted. With the view `passed`, it returns the type of a value that
 * may be given to the schema. The parts of the type are computed on first use.
 */
export function typeOfSchema(root: Schema, view: SchemaView = 'read'): Type {
  return typeOfSubschema(root, root, view);
}

/** Returns the type of a value that matches one subschema of `root`. */
export function typeOfSubschema(root: Schema, part: Schema, view: SchemaView = 'read'): Type {
  if (typeof root === 'boolean') return root ? UNKNOWN : NEVER;
  let reader = readers[view].get(root);
  if (!reader) {
    reader = readerOf(root, view);
    readers[view].set(root, reader);
  }
  return reader.typeOf([{ schema: part, fillsDefaults: part === root }]);
}

/**
 * Makes a reader that returns the same type object for the same subschemas, so a recursive schema gives a cyclic type.
 */
function readerOf(root: JsonObject, view: SchemaView): SchemaReader {
  const numbers = new Map<unknown, number>();
  const types = new Map<string, Type>();
  const keyOf = ({ schema, fillsDefaults }: AppliedSchema): number => {
    if (!numbers.has(schema)) numbers.set(schema, numbers.size * 2);
    return (numbers.get(schema) ?? 0) + Number(fillsDefaults);
  };
  const references = new Map<Json, Schema>();
  /** Maps all bare `$ref`s with one target to one schema object, so that a union is not compared again at each. */
  const internReference = ({ schema, fillsDefaults }: AppliedSchema): AppliedSchema => {
    if (!isObject(schema) || schema.$ref === undefined || Object.keys(schema).length > 1)
      return { schema, fillsDefaults };
    if (!references.has(schema.$ref)) references.set(schema.$ref, schema);
    return { schema: references.get(schema.$ref) as Schema, fillsDefaults };
  };
  const reader: SchemaReader = {
    root,
    view,
    typeOf(given: AppliedSchema[]): Type {
      const parts = given.map(internReference);
      const key = [...new Set(parts.map(keyOf))].sort().join();
      let type = types.get(key);
      if (!type) {
        const members = alternativesOf(root, parts).flatMap((alternative) => {
          const origin: TypeOrigin = { root, schemas: alternative.map((part) => part.schema) };
          return shapesOf(alternative, reader).map((shape): Type => Object.assign(shape, { origin }));
        });
        type = fromMembers(members);
        if (type.kind === 'union') type.origin = { root, schemas: parts.map((part) => part.schema).filter(isObject) };
        types.set(key, type);
      }
      return type;
    },
  };
  return reader;
}

function shapesOf(alternative: SchemaAlternative, reader: SchemaReader): TypeShape[] {
  const schemas = alternative.map((part) => part.schema);
  const names = typeNames(schemas);
  const values = allowedValues(schemas);
  if (values) return values.filter((value) => hasType(value, names)).map((value) => ({ ...typeOfValue(value) }));
  return (names ?? impliedNames(schemas)).map((name): TypeShape => {
    if (name === 'object') return objectShape(alternative, reader);
    if (name === 'array') return listShape(alternative, reader);
    if (name === 'integer') return { kind: 'number', integer: true };
    return { kind: name === 'string' || name === 'number' || name === 'boolean' || name === 'null' ? name : 'unknown' };
  });
}

/** Returns the type names that all the `type` keywords allow, or undefined if no schema has that keyword. */
function typeNames(schemas: JsonObject[]): Json[] | undefined {
  let names: Json[] | undefined;
  for (const { type } of schemas) {
    if (type === undefined) continue;
    const listed = [type].flat();
    const earlier = names;
    names = earlier
      ? [...new Set([...earlier, ...listed])].filter((name) => allows(earlier, name) && allows(listed, name))
      : listed;
  }
  return names;
}

function allows(names: Json[], name: Json): boolean {
  return names.includes(name) || (name === 'integer' && names.includes('number'));
}

function hasType(value: Json, names: Json[] | undefined): boolean {
  const name = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return !names || allows(names, Number.isInteger(value) ? 'integer' : name);
}

/** Guesses the type when `type` is missing. Authors who write `properties` or `items` mean an object or a list. */
function impliedNames(schemas: JsonObject[]): string[] {
  const uses = (...keywords: string[]): boolean => schemas.some((schema) => keywords.some((word) => word in schema));
  const names: string[] = [];
  if (uses('properties', 'required', 'additionalProperties', 'patternProperties')) names.push('object');
  if (uses('items', 'prefixItems')) names.push('array');
  return names.length > 0 ? names : ['unknown'];
}

/** Returns the values that all the `enum` and `const` keywords allow, or undefined if no schema has either. */
function allowedValues(schemas: JsonObject[]): Json[] | undefined {
  const lists = schemas.flatMap((schema) => [
    ...(schema.const === undefined ? [] : [[schema.const]]),
    ...(Array.isArray(schema.enum) ? [schema.enum] : []),
  ]);
  if (lists.length === 0) return undefined;
  return lists.reduce((values, list) => {
    const allowed = new Set(list.map(canonicalJson));
    return values.filter((value) => allowed.has(canonicalJson(value)));
  });
}

/**
 * Which side of validation a type describes. A field with a default is always present when the value is `read`, but may
 * be left out when the value is `passed`.
 */
export type SchemaView = 'read' | 'passed';

/** Converts the subschemas of one root schema to types. */
interface SchemaReader {
  root: Schema;
  view: SchemaView;
  /** Returns the type of a value that matches all these subschemas. */
  typeOf(parts: AppliedSchema[]): Type;
}

function listShape(alternative: SchemaAlternative, reader: SchemaReader): ListShape {
  const length = Math.max(0, ...alternative.map(({ schema }) => listedSchemas(schema.prefixItems).length));
  const hasOnlyPrefix = alternative.some(
    ({ schema }) => typeof schema.maxItems === 'number' && schema.maxItems <= length,
  );
  const itemAt = (at: number): Type => reader.typeOf(partsAt(alternative, at));
  return {
    kind: 'list',
    minItems: Math.max(0, ...alternative.map(({ schema }) => Number(schema.minItems ?? 0))),
    get prefix(): Type[] | undefined {
      return length > 0 ? Array.from({ length }, (_, at) => itemAt(at)) : undefined;
    },
    get item(): Type {
      return hasOnlyPrefix ? NEVER : itemAt(length);
    },
  };
}

function objectShape(alternative: SchemaAlternative, reader: SchemaReader): ObjectShape {
  const uses = (keyword: string): boolean => alternative.some(({ schema }) => keyword in schema);
  const isClosed = alternative.some(({ schema }) => forbidsOthers(schema));
  const hasPatterns = uses('patternProperties');
  const isExplicit = uses('additionalProperties') || uses('unevaluatedProperties');
  const allowsOthers = !isClosed && (isExplicit || !(hasPatterns || uses('properties')));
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
    const types = [...patterns.map((part) => reader.typeOf([part])), allowsOthers ? others : NEVER];
    return fromMembers([...new Set(types.flatMap(membersOf))]);
  }

  function restAt(name: string): Type | undefined {
    const parts = partsAt(alternative, name);
    const type = reader.typeOf(parts);
    return type.kind !== 'never' && (allowsOthers || parts.length > 0) ? type : undefined;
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
      if (hasPatterns || allowsOthers) rest ??= restType();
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
    const hasDefault = defaultIn(alternative, reader.root, name) !== undefined;
    const isPresent = hasDefault ? reader.view === 'read' : required.has(name);
    fields.set(name, isPresent ? type : orAbsent(type));
  }
  return fields;
}

/**
 * Returns a field's default. The compiler has already dropped each default that fails its own schema, so only a default
 * inherited through `$ref` or `allOf` needs validating.
 */
function defaultIn(alternative: SchemaAlternative, root: Schema, name: string): Json | undefined {
  for (const { schema, fillsDefaults } of alternative) {
    const field = fillsDefaults ? childOf(schema.properties, name) : undefined;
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
  return alternative.flatMap(({ schema, fillsDefaults }) =>
    pick(schema).flatMap((inner) => (inner === undefined ? [] : [{ schema: inner, fillsDefaults }])),
  );
}
