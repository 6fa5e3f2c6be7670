import { writeField } from '../../expr/fields.ts';
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { isSchema, type Path, refTo } from '../../schema/pointer.ts';
import { quote } from '../../schema/wording.ts';
import { checkDialect, isDraft07, type Keyword, keywordsOf, widenNullable } from './dialect.ts';
import { checkForm, describe } from './forms.ts';
import { checkLooseFields } from './loose-fields.ts';
import type { Complain } from './mistake.ts';
import { typeMeant } from './near-miss.ts';
import type { Site } from './site.ts';

/** A schema that stands alone, with the site that each of its objects was written at, outermost first. */
export interface Folded {
  root: Schema;
  sites: Map<JsonObject, Site>;
}

/** Finds the target of the reference written at a site, or reports why there is none. */
export type Follow = (ref: Site) => Site | undefined;

/** Each reference comes out as a `$ref` with a pointer, or not at all when it leads nowhere. */
const RESOLVED = new Set(['$ref', '$dynamicRef', '$id', '$anchor', '$dynamicAnchor', '$vocabulary']);
/** Ajv nests the code of each subschema in that of the one before, and runs out of stack at some thousands. */
const WIDTH_LIMIT = 1000;

/**
 * Copies a schema in the words of 2020-12, checking each keyword. What it refers to elsewhere goes under `$defs`,
 * named and ordered by content alone, so that moving a file changes nothing.
 */
export function fold(top: Site, follow: Follow, complain: Complain): Folded {
  const sites = new Map<JsonObject, Site>();
  const paths = new Map<Site, Path>();
  const refs: { holder: JsonObject; ref: Site }[] = [];
  let reworded = false;

  function copy(site: Site, path: Path, width: number): Schema {
    const { value } = site;
    if (!paths.has(site)) paths.set(site, path);
    if (typeof value === 'boolean') return value;
    if (!isObject(value)) {
      const type = typeof value === 'string' ? typeMeant(value) : undefined;
      const hint = type ? `Write { type: ${type} }.` : 'A schema is an object, or true or false; {} allows any value.';
      complain({ at: site.place, message: `Expected a schema, but found ${describe(value)}.`, hint });
      return true;
    }
    checkDialect(site, complain);
    checkLooseFields(value, site, complain);
    const schema: JsonObject = {};
    sites.set(schema, site);
    for (const keyword of keywordsOf(site, isDraft07(site), complain)) {
      const { name } = keyword;
      if (name === '$ref' || name === '$dynamicRef') refs.push({ holder: schema, ref: keyword.site });
      if (RESOLVED.has(name) || (name === '$schema' && site !== top)) continue;
      if (name === 'dependencies') copyDependencies(keyword.site, schema, path, width);
      else writeField(schema, name, copyValue(keyword, [...path, name], width));
      reworded ||= name === 'dependencies' || name === 'prefixItems';
    }
    widenNullable(schema);
    return schema;
  }

  function copyValue({ name, form, site }: Keyword, path: Path, width: number): Json {
    if (form === 'schema') return copy(site, path, width + 1);
    if (form !== 'schemas' && form !== 'named schemas') return site.value;
    const members = [...site.children];
    const inner = name === '$defs' || name === 'definitions' ? 0 : width + members.length;
    if (inner > WIDTH_LIMIT && width <= WIDTH_LIMIT) {
      const message = `More than ${WIDTH_LIMIT} subschemas here and around here are not supported.`;
      complain({ at: site.place, message, hint: 'Use "enum" for constants, or move parts under "$defs".' });
    }
    const copies = members.map(([key, member]) => [key, copy(member, [...path, key], inner)] as const);
    return form === 'schemas' ? copies.map(([, schema]) => schema) : Object.fromEntries(copies);
  }

  function copyDependencies(site: Site, schema: JsonObject, path: Path, width: number): void {
    for (const [name, member] of site.children) {
      const listed = Array.isArray(member.value);
      const keyword = listed ? 'dependentRequired' : 'dependentSchemas';
      if (listed) checkForm('dependencies', 'names', member, complain);
      schema[keyword] ??= {};
      const value = listed ? member.value : copy(member, [...path, keyword, name], width + 1);
      writeField(schema[keyword] as JsonObject, name, value);
    }
  }

  const root = copy(top, [], 0);
  const counts = new Map<string, number>();
  for (const { holder, ref } of refs) {
    const target = follow(ref);
    if (!target) continue;
    if (!isSchema(target.value) && !paths.has(target)) {
      complain({
        at: ref.place,
        message: `The reference ${quote(ref.value)} leads to ${describe(target.value)}, not to a schema.`,
      });
      continue;
    }
    if (!paths.has(target) && isObject(root)) {
      root.$defs ??= {};
      const name = freeName(target, root.$defs as JsonObject, counts);
      writeField(root.$defs as JsonObject, name, copy(target, ['$defs', name], 0));
      reworded = true;
    }
    holder.$ref = refTo(paths.get(target) as Path);
  }
  if (reworded && isObject(root) && isDraft07(top)) delete root.$schema;
  return { root, sites };
}

function freeName(target: Site, taken: JsonObject, counts: Map<string, number>): string {
  const stem = String(target.parent ? target.place.path.at(-1) : 'schema');
  let name = stem;
  while (Object.hasOwn(taken, name)) {
    counts.set(stem, (counts.get(stem) ?? 1) + 1);
    name = `${stem}_${counts.get(stem)}`;
  }
  return name;
}
