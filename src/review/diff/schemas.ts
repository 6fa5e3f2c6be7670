// Walks two JSON Schemas side by side and lists the keywords that differ. Whether a difference breaks callers is
// decided in `../breaking/`.
import { byCodeUnit, canonicalJson, isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { ANNOTATIONS, ASSERTIONS } from '../../schema/keywords.ts';
import { childOf, resolveRef } from '../../schema/pointer.ts';
import type { ChangeDetail } from './report.ts';

/** One place in two versions of a schema, with references followed. */
export interface SchemaPair {
  /** The place's path, such as `input.to`, `input.tags[]` or `input (anyOf 0)`. */
  path: string;
  before?: Schema;
  after?: Schema;
  /** Whether both versions have the parent of this place. */
  isParentInBoth: boolean;
}

/** Keywords that say nothing about which values fit. `$defs` are compared where they are referenced. */
const IGNORED_KEYWORDS = new Set(['$defs', 'definitions', '$schema', '$comment']);
const UNORDERED_KEYWORDS = new Set(['required', 'enum', 'type']);

const formOf = (keyword: string): string | undefined => ASSERTIONS.get(keyword) ?? ANNOTATIONS.get(keyword);
export const keysOfBoth = (a: object = {}, b: object = {}): string[] => [
  ...new Set([...Object.keys(b), ...Object.keys(a)]),
];

/** Pairs the subschemas of two schemas. Each pair is listed once, so the walk ends for recursive schemas too. */
export function pairSchemas(path: string, beforeRoot: Schema | undefined, afterRoot: Schema | undefined): SchemaPair[] {
  const [followBefore, followAfter] = [refResolver(beforeRoot), refResolver(afterRoot)];
  const pairs: SchemaPair[] = [];
  const seen = new Map<unknown, Set<unknown>>();
  const add = (pair: SchemaPair): void => {
    const [before, after] = [followBefore(pair.before), followAfter(pair.after)];
    const partners = seen.get(before) ?? new Set();
    if (partners.has(after) && (isObject(before) || isObject(after))) return;
    seen.set(before, partners.add(after));
    pairs.push({ ...pair, before, after });
  };
  add({ path, before: beforeRoot, after: afterRoot, isParentInBoth: true });
  for (const { path: parentPath, before, after } of pairs) {
    const [oldSubschemas, newSubschemas] = [subschemasOf(before), subschemasOf(after)];
    const isParentInBoth = isObject(before) && isObject(after);
    for (const key of keysOfBoth(oldSubschemas, newSubschemas))
      add({ path: parentPath + key, before: oldSubschemas[key], after: newSubschemas[key], isParentInBoth });
  }
  return pairs;
}

/** The keywords that describe only a value's shape. The type checker already proves these for a call. */
const SHAPE_KEYWORDS = new Set(['type', 'properties', 'required', 'items', 'additionalProperties', '$ref']);

/** Whether a schema refuses some values of the right shape, as `maximum` does. */
export function limitsValues(schema: Schema | undefined): boolean {
  return pairSchemas('', undefined, schema).some(({ after }) => hasLimit(after));
}

/** Like `limitsValues`, but ignores subschemas. */
export function hasLimit(schema: Schema | undefined): boolean {
  return isObject(schema) && Object.keys(schema).some((key) => ASSERTIONS.has(key) && !SHAPE_KEYWORDS.has(key));
}

/**
 * Returns a function that replaces a schema's `$ref` with the keywords of its target. It always returns the same object
 * for the same place.
 */
function refResolver(root: Schema = true): (schema: Schema | undefined) => Schema | undefined {
  const resolved = new Map<JsonObject, Schema>();
  return function follow(schema): Schema | undefined {
    if (!isObject(schema) || typeof schema.$ref !== 'string') return schema;
    if (!resolved.has(schema)) {
      const { $ref, ...siblings } = schema;
      const target = follow(resolveRef(root, $ref)) as Schema;
      const keywords = Object.keys(siblings).filter((keyword) => !IGNORED_KEYWORDS.has(keyword));
      const canMerge = isObject(target) && !keywords.some((keyword) => Object.hasOwn(target, keyword));
      resolved.set(
        schema,
        keywords.length === 0 ? target : canMerge ? { ...target, ...siblings } : { ...siblings, $ref: target },
      );
    }
    return resolved.get(schema);
  };
}

/** Returns the direct subschemas, keyed by what each adds to the path. */
function subschemasOf(schema: Schema | undefined): Record<string, Schema> {
  const entries = Object.entries(isObject(schema) ? schema : {}).flatMap(([keyword, value]): [string, Json][] => {
    if (IGNORED_KEYWORDS.has(keyword) || !holdsSchemas(keyword)) return [];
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

/** Lists each keyword that differs. A subschema that only one version has is shown whole. */
export function schemaDetails(
  path: string,
  oldSchema: Schema | undefined,
  newSchema: Schema | undefined,
): ChangeDetail[] {
  return pairSchemas(path, oldSchema, newSchema).flatMap(
    ({ path: field, before, after, isParentInBoth }): ChangeDetail[] => {
      if (!isParentInBoth || before === after) return [];
      if (!isObject(before) || !isObject(after))
        return [{ field, before: schemaText(before), after: schemaText(after) }];
      return keysOfBoth(before, after)
        .filter((keyword) => !IGNORED_KEYWORDS.has(keyword) && isComparedDirectly(keyword, before, after))
        .map((keyword) => ({
          field: `${field} (${keyword})`,
          before: keywordText(before, keyword),
          after: keywordText(after, keyword),
        }))
        .filter((detail) => detail.before !== detail.after);
    },
  );
}

/**
 * Whether a keyword must be compared here because no subschema would show its change. An empty `properties` has no
 * subschemas, but it still closes an object.
 */
function isComparedDirectly(keyword: string, ...sides: JsonObject[]): boolean {
  if (keyword !== 'properties') return !holdsSchemas(keyword);
  return sides.every(({ properties }) => Object.keys(properties ?? {}).length === 0);
}

function keywordText(schema: JsonObject, keyword: string): string | undefined {
  const value = childOf(schema, keyword);
  if (value === undefined) return undefined;
  if (!UNORDERED_KEYWORDS.has(keyword) || !Array.isArray(value)) return canonicalJson(value);
  return `[${value.map(canonicalJson).sort(byCodeUnit).join(', ')}]`;
}

function schemaText(schema: Schema | undefined): string | undefined {
  return schema === undefined ? undefined : JSON.stringify(schema);
}
