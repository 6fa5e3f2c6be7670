// Handles `readOnly` and `writeOnly`. One OpenAPI schema describes a request without its readOnly fields, and a
// response without its writeOnly fields.
import { isObject, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import { catchUnsupported } from '../omission.ts';
import type { OpenApiDocument } from './document.ts';

export type Direction = 'request' | 'response';

/**
 * All the schemas that a value must satisfy at once: this one, and those that it includes through `$ref` and `allOf`.
 */
export function partsOf(document: OpenApiDocument, schema: Value): JsonObject[] {
  const parts = new Set(isObject(schema) ? [schema] : []);
  for (const { $ref, allOf } of parts) {
    const more = [typeof $ref === 'string' ? document.target($ref) : null, ...(Array.isArray(allOf) ? allOf : [])];
    for (const part of more.filter(isObject)) parts.add(part);
  }
  return [...parts];
}

export function propertiesOf(parts: JsonObject[]): [string, Json][] {
  return parts.flatMap(({ properties }) => (isObject(properties) ? Object.entries(properties) : []));
}

/** The names of the fields that are left out in this direction. */
export function hiddenFields(document: OpenApiDocument, parts: JsonObject[], direction: Direction): string[] {
  const mark = direction === 'request' ? 'readOnly' : 'writeOnly';
  return propertiesOf(parts).flatMap(([name, field]) =>
    partsOf(document, field).some((part) => part[mark] === true) ? [name] : [],
  );
}

/**
 * Returns a test of whether a schema, or one that it refers to, differs between requests and responses. Each schema is
 * walked only once.
 */
export function directionTest(document: OpenApiDocument): (schema: Json) => boolean {
  const referrers = new Map<Json, Json[]>();
  const directional = new Set<Json>();
  const mark = (first: Json): void => {
    const queue = [first];
    for (const schema of queue) {
      if (!directional.has(schema)) queue.push(...(referrers.get(schema) ?? []));
      directional.add(schema);
    }
  };
  const explore = (first: Json): void => {
    referrers.set(first, []);
    const queue = [first];
    const walk = (value: Value, owner: Json): void => {
      if (typeof value !== 'object' || value === null) return;
      for (const inner of Object.values(value)) walk(inner, owner);
      if (!isObject(value)) return;
      if (value.readOnly === true || value.writeOnly === true) mark(owner);
      const { $ref } = value;
      // A broken reference is ignored here, because converting the schema reports it.
      const target =
        typeof $ref === 'string' &&
        catchUnsupported(
          () => document.target($ref),
          () => {},
        );
      if (!target) return;
      if (!referrers.has(target)) queue.push(target);
      referrers
        .set(target, referrers.get(target) ?? [])
        .get(target)
        ?.push(owner);
      if (directional.has(target)) mark(owner);
    };
    for (const schema of queue) walk(schema, schema);
  };
  return (schema) => {
    if (!referrers.has(schema)) explore(schema);
    return directional.has(schema);
  };
}
