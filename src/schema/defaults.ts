// Fills in the `default` values of a JSON Schema.
import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { isComposite } from './exact-comparison.ts';
import { ASSERTIONS, listedSchemas, namedSchemas } from './keywords.ts';
import { memberSchemas } from './members.ts';
import type { SchemaValidator } from './validator.ts';

/** Fills in the defaults of one root schema. Defaults under a condition or a union are never applied. */
export class DefaultFiller {
  readonly #validator: SchemaValidator;
  readonly #parts = new Map<Schema, JsonObject[]>();
  readonly #values = new Map<Schema, Json | undefined>();
  readonly #fields = new Map<JsonObject, [string, Schema][]>();

  constructor(validator: SchemaValidator) {
    this.#validator = validator;
  }

  /** Returns the value with defaults filled in. It copies only the objects that gain a field, and their parents. */
  fill(schemas: Schema[], value: Json): Json {
    if (!isComposite(value) || schemas.length === 0) return value;
    const parts =
      schemas.length === 1
        ? this.#partsOf(schemas[0] as Schema)
        : [...new Set(schemas.flatMap((schema) => this.#partsOf(schema)))];
    const fillMember = (member: Json, key: string | number): Json =>
      isComposite(member)
        ? this.fill(
            parts.flatMap((part) => memberSchemas(part, key)),
            member,
          )
        : member;
    if (Array.isArray(value)) {
      const items = value.map(fillMember);
      return items.every((item, index) => item === value[index]) ? value : items;
    }
    let filled = value;
    const set = (key: string, member: Json): void => {
      if (filled === value) filled = { ...value };
      if (key === '__proto__') filled = { ...filled, [key]: member };
      else filled[key] = member;
    };
    for (const key of Object.keys(value)) {
      const member = fillMember(value[key] as Json, key);
      if (member !== value[key]) set(key, member);
    }
    for (const part of parts) {
      for (const [key, field] of this.#fieldsOf(part)) {
        const member = Object.hasOwn(filled, key) ? undefined : this.of(field);
        if (member !== undefined) set(key, isComposite(member) ? JSON.parse(JSON.stringify(member)) : member);
      }
    }
    return filled;
  }

  /** Returns the schema's default with nested defaults filled in, or undefined if it has none or it is invalid. */
  of(schema: Schema): Json | undefined {
    if (this.#values.has(schema)) return this.#values.get(schema);
    // This entry stops a recursive schema's default from being filled into itself.
    this.#values.set(schema, undefined);
    const declared = this.#declaredDefault(schema);
    const filled = declared === undefined ? undefined : this.fill([schema], declared);
    if (filled !== undefined && (obviouslyFits(schema, filled) || this.#validator.fits(schema, filled)))
      this.#values.set(schema, filled);
    return this.#values.get(schema);
  }

  #declaredDefault(schema: Schema): Json | undefined {
    return this.#partsOf(schema).find((part) => part.default !== undefined)?.default;
  }

  #fieldsOf(part: JsonObject): [string, Schema][] {
    const fields =
      this.#fields.get(part) ??
      namedSchemas(part.properties).filter(([, field]) => this.#declaredDefault(field) !== undefined);
    this.#fields.set(part, fields);
    return fields;
  }

  /** Returns the schema and those that always apply with it through `$ref` and `allOf`, nearest first. */
  #partsOf(schema: Schema): JsonObject[] {
    const cached = this.#parts.get(schema);
    if (cached) return cached;
    const found = new Set([schema]);
    for (const part of found) {
      if (typeof part === 'boolean') continue;
      if (typeof part.$ref === 'string') found.add(this.#validator.target(part.$ref));
      for (const inner of listedSchemas(part.allOf)) found.add(inner);
    }
    const parts = [...found].filter((part) => typeof part === 'object');
    this.#parts.set(schema, parts);
    return parts;
  }
}

/**
 * A quick test for a scalar or an empty list. True means that the value fits, and false means that a full validation is
 * needed. It settles nearly every default, at a thousandth of the cost of compiling the schema.
 */
export function obviouslyFits(schema: Schema, value: Json): boolean {
  if (typeof schema === 'boolean') return schema;
  const isEmptyList = Array.isArray(value) && value.length === 0;
  const type = value === null ? 'null' : isEmptyList ? 'array' : typeof value;
  if (type === 'object') return false;
  return Object.entries(schema).every(([keyword, rule]) => {
    switch (keyword) {
      case 'type':
        return [rule].flat().some((name) => name === type || (name === 'integer' && Number.isInteger(value)));
      case 'const':
        return rule === value;
      case 'enum':
        return (rule as Json[]).includes(value);
      case 'minimum':
        return typeof value !== 'number' || value >= (rule as number);
      case 'exclusiveMinimum':
        return typeof value !== 'number' || value > (rule as number);
      case 'maximum':
        return typeof value !== 'number' || value <= (rule as number);
      case 'anyOf':
        return listedSchemas(rule).some((branch) => obviouslyFits(branch, value));
      case 'items':
        return true;
      default:
        return !ASSERTIONS.has(keyword);
    }
  });
}
