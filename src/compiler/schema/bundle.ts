// Copies a JSON Schema and everything that it refers to into one self-contained schema.
import { isObject, type Json, type JsonObject, writeField } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { quoteJson } from '../../schema/messages.ts';
import { isSchema, type JsonPath, refTo } from '../../schema/pointer.ts';
import { checkDialect, isDraft07, keywordsOf, type SchemaKeyword, widenNullable } from './dialect.ts';
import { checkKeywordValue, checkMisplacedFields, describeValue } from './keyword-values.ts';
import type { SchemaNode, SchemaReporter } from './node.ts';
import { suggestType } from './suggestions.ts';

/** A self-contained schema. `nodes` maps each object in it, outermost first, to where that object was written. */
export interface BundledSchema {
  root: Schema;
  nodes: Map<JsonObject, SchemaNode>;
}

/** Finds the target of a reference, or reports why there is none. */
export type FollowRef = (ref: SchemaNode) => SchemaNode | undefined;

/**
 * These keywords are not copied. Each reference becomes a `$ref` with a JSON pointer, or is dropped if it leads
 * nowhere.
 */
const RESOLVED = new Set(['$ref', '$dynamicRef', '$id', '$anchor', '$dynamicAnchor', '$vocabulary']);
/**
 * Ajv nests the code for each subschema inside that for the previous one, and overflows the stack at a few thousand.
 */
const WIDTH_LIMIT = 1000;

/**
 * Copies a schema as JSON Schema 2020-12, and checks each keyword on the way. Schemas that it refers to elsewhere go
 * under `$defs`. Their names and order depend only on content, so that moving a file changes nothing.
 */
export function bundleSchema(top: SchemaNode, follow: FollowRef, report: SchemaReporter): BundledSchema {
  const nodes = new Map<JsonObject, SchemaNode>();
  const paths = new Map<SchemaNode, JsonPath>();
  const refs: { referrer: JsonObject; ref: SchemaNode }[] = [];
  let isRewritten = false;

  function copy(node: SchemaNode, path: JsonPath, width: number): Schema {
    const { value } = node;
    if (!paths.has(node)) paths.set(node, path);
    if (typeof value === 'boolean') return value;
    if (!isObject(value)) {
      const type = typeof value === 'string' ? suggestType(value) : undefined;
      const hint = type ? `Write { type: ${type} }.` : 'A schema is an object, or true or false; {} allows any value.';
      report({ at: node.place, message: `Expected a schema, but found ${describeValue(value)}.`, hint });
      return true;
    }
    checkDialect(node, report);
    checkMisplacedFields(value, node, report);
    const schema: JsonObject = {};
    nodes.set(schema, node);
    for (const keyword of keywordsOf(node, isDraft07(node), report)) {
      const { name } = keyword;
      if (name === '$ref' || name === '$dynamicRef') refs.push({ referrer: schema, ref: keyword.node });
      if (RESOLVED.has(name) || (name === '$schema' && node !== top)) continue;
      if (name === 'dependencies') copyDependencies(keyword.node, schema, path, width);
      else writeField(schema, name, copyValue(keyword, [...path, name], width));
      isRewritten ||= name === 'dependencies' || name === 'prefixItems';
    }
    widenNullable(schema);
    return schema;
  }

  function copyValue({ name, form, node }: SchemaKeyword, path: JsonPath, width: number): Json {
    if (form === 'schema') return copy(node, path, width + 1);
    if (form !== 'schemas' && form !== 'named schemas') return node.value;
    const members = [...node.children];
    const inner = name === '$defs' || name === 'definitions' ? 0 : width + members.length;
    if (inner > WIDTH_LIMIT && width <= WIDTH_LIMIT) {
      const message = `More than ${WIDTH_LIMIT} subschemas here and around here are not supported.`;
      report({ at: node.place, message, hint: 'Use "enum" for constants, or move parts under "$defs".' });
    }
    const copies = members.map(([key, member]) => [key, copy(member, [...path, key], inner)] as const);
    return form === 'schemas' ? copies.map(([, schema]) => schema) : Object.fromEntries(copies);
  }

  function copyDependencies(node: SchemaNode, schema: JsonObject, path: JsonPath, width: number): void {
    for (const [name, member] of node.children) {
      const isList = Array.isArray(member.value);
      const keyword = isList ? 'dependentRequired' : 'dependentSchemas';
      if (isList) checkKeywordValue('dependencies', 'names', member, report);
      schema[keyword] ??= {};
      const value = isList ? member.value : copy(member, [...path, keyword, name], width + 1);
      writeField(schema[keyword] as JsonObject, name, value);
    }
  }

  const root = copy(top, [], 0);
  const counts = new Map<string, number>();
  for (const { referrer, ref } of refs) {
    const target = follow(ref);
    if (!target) continue;
    if (!isSchema(target.value) && !paths.has(target)) {
      report({
        at: ref.place,
        message: `The reference ${quoteJson(ref.value)} leads to ${describeValue(target.value)}, not to a schema.`,
      });
      continue;
    }
    if (!paths.has(target) && isObject(root)) {
      root.$defs ??= {};
      const name = freeName(target, root.$defs as JsonObject, counts);
      writeField(root.$defs as JsonObject, name, copy(target, ['$defs', name], 0));
      isRewritten = true;
    }
    referrer.$ref = refTo(paths.get(target) as JsonPath);
  }
  if (isRewritten && isObject(root) && isDraft07(top)) delete root.$schema;
  return { root, nodes };
}

function freeName(target: SchemaNode, taken: JsonObject, counts: Map<string, number>): string {
  const stem = String(target.parent ? target.place.path.at(-1) : 'schema');
  let name = stem;
  while (Object.hasOwn(taken, name)) {
    counts.set(stem, (counts.get(stem) ?? 1) + 1);
    name = `${stem}_${counts.get(stem)}`;
  }
  return name;
}
