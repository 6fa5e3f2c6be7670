import { byCodeUnit, canonical, isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { ANNOTATIONS, ASSERTIONS } from '../../schema/keywords.ts';
import { childOf, resolveRef } from '../../schema/pointer.ts';
import type { ChangeDetail } from './report.ts';

/** One place in two versions of a schema, with references followed. */
export interface SchemaPair {
  /** Such as `input.to`, `input.tags[]` or `input (anyOf 0)`. */
  path: string;
  before?: Schema;
  after?: Schema;
  /** Whether both versions have the place that holds this one. */
  parentKept: boolean;
}

/** Where a schema is kept is no part of its meaning. */
const UNSEEN = new Set(['$defs', 'definitions', '$schema', '$comment']);
const UNORDERED = new Set(['required', 'enum', 'type']);

const formOf = (keyword: string): string | undefined => ASSERTIONS.get(keyword) ?? ANNOTATIONS.get(keyword);
export const keysOfBoth = (a: object = {}, b: object = {}): string[] => [
  ...new Set([...Object.keys(b), ...Object.keys(a)]),
];

/** Walks two schemas side by side. Each pair of subschemas comes once, so recursive ones end. */
export function pairSchemas(path: string, beforeRoot: Schema | undefined, afterRoot: Schema | undefined): SchemaPair[] {
  const [followBefore, followAfter] = [follower(beforeRoot), follower(afterRoot)];
  const pairs: SchemaPair[] = [];
  const seen = new Map<unknown, Set<unknown>>();
  const add = (pair: SchemaPair): void => {
    const [before, after] = [followBefore(pair.before), followAfter(pair.after)];
    const partners = seen.get(before) ?? new Set();
    if (partners.has(after) && (isObject(before) || isObject(after))) return;
    seen.set(before, partners.add(after));
    pairs.push({ ...pair, before, after });
  };
  add({ path, before: beforeRoot, after: afterRoot, parentKept: true });
  for (const { path: at, before, after } of pairs) {
    const [old, now] = [subschemasOf(before), subschemasOf(after)];
    const parentKept = isObject(before) && isObject(after);
    for (const key of keysOfBoth(old, now)) add({ path: at + key, before: old[key], after: now[key], parentKept });
  }
  return pairs;
}

/** The keywords that say only what shape a value has, which the type checker proves for a call. */
const OF_SHAPE = new Set(['type', 'properties', 'required', 'items', 'additionalProperties', '$ref']);

/** Whether a schema refuses some values of the right shape, as `maximum` does. */
export function limitsValues(schema: Schema | undefined): boolean {
  return pairSchemas('', undefined, schema).some(({ after }) => hasLimit(after));
}

/** The same for a schema's own keywords alone. */
export function hasLimit(schema: Schema | undefined): boolean {
  return isObject(schema) && Object.keys(schema).some((key) => ASSERTIONS.has(key) && !OF_SHAPE.has(key));
}

/** Gives a schema with its `$ref` replaced by the target's keywords, and always the same object for the same place. */
function follower(root: Schema = true): (schema: Schema | undefined) => Schema | undefined {
  const known = new Map<JsonObject, Schema>();
  return function follow(schema): Schema | undefined {
    if (!isObject(schema) || typeof schema.$ref !== 'string') return schema;
    if (!known.has(schema)) {
      const { $ref, ...own } = schema;
      const target = follow(resolveRef(root, $ref)) as Schema;
      const keywords = Object.keys(own).filter((keyword) => !UNSEEN.has(keyword));
      const merges = isObject(target) && !keywords.some((keyword) => Object.hasOwn(target, keyword));
      known.set(schema, keywords.length === 0 ? target : merges ? { ...target, ...own } : { ...own, $ref: target });
    }
    return known.get(schema);
  };
}

/** By what each adds to the path. */
function subschemasOf(schema: Schema | undefined): Record<string, Schema> {
  const entries = Object.entries(isObject(schema) ? schema : {}).flatMap(([keyword, value]): [string, Json][] => {
    if (UNSEEN.has(keyword) || !holdsSchemas(keyword)) return [];
    if (keyword === 'items') return [['[]', value]];
    if (keyword === '$ref' || formOf(keyword) === 'schema') return [[` (${keyword})`, value]];
    return Object.entries(value as JsonObject).map(([name, inner]) => [
      keyword === 'properties' ? fieldSuffix(name) : ` (${keyword} ${JSON.stringify(name).replace(/^"(\d+)"$/, '$1')})`,
      inner,
    ]);
  });
  return Object.fromEntries(entries) as Record<string, Schema>;
}

function holdsSchemas(keyword: string): boolean {
  return keyword === '$ref' || formOf(keyword)?.includes('schema') === true;
}

export function fieldSuffix(name: string): string {
  return /^[\p{L}\d_$-]+$/u.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
}

/** Each keyword that differs. A subschema that only one side has is given whole. */
export function schemaDetails(path: string, old: Schema | undefined, now: Schema | undefined): ChangeDetail[] {
  return pairSchemas(path, old, now).flatMap(({ path: field, before, after, parentKept }): ChangeDetail[] => {
    if (!parentKept || before === after) return [];
    if (!isObject(before) || !isObject(after)) return [{ field, before: outline(before), after: outline(after) }];
    return keysOfBoth(before, after)
      .filter((keyword) => !UNSEEN.has(keyword) && isOwnValue(keyword, before, after))
      .map((keyword) => ({
        field: `${field} (${keyword})`,
        before: keywordText(before, keyword),
        after: keywordText(after, keyword),
      }))
      .filter((detail) => detail.before !== detail.after);
  });
}

/** Whether no subschema shows a change of this keyword. An empty `properties` has none, yet it closes an object. */
function isOwnValue(keyword: string, ...sides: JsonObject[]): boolean {
  if (keyword !== 'properties') return !holdsSchemas(keyword);
  return sides.every(({ properties }) => Object.keys(properties ?? {}).length === 0);
}

function keywordText(schema: JsonObject, keyword: string): string | undefined {
  const value = childOf(schema, keyword);
  if (value === undefined) return undefined;
  if (!UNORDERED.has(keyword) || !Array.isArray(value)) return canonical(value);
  return `[${value.map(canonical).sort(byCodeUnit).join(', ')}]`;
}

function outline(schema: Schema | undefined): string | undefined {
  return schema === undefined ? undefined : JSON.stringify(schema);
}
