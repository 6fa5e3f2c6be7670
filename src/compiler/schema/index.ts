import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import type { Place, Reporter } from '../diagnostics/diagnostic.ts';
import type { Origins } from '../origins.ts';
import { bundleSchema, type FollowRef } from './bundle.ts';
import { checkDefaults, checkRefCycles, checkRequired } from './checks.ts';
import type { SchemaReporter } from './node.ts';
import { SchemaNode } from './node.ts';
import { dynamicTarget, RefResolver } from './resolve.ts';

export interface SchemaContext {
  origins: Origins;
  report: Reporter;
  /** Returns the parsed value of a file, given its path from the catalog's root. */
  load(path: string): Json | undefined;
  /** Adds to the top of the bundled schema, before that is checked. */
  extend?(root: JsonObject): void;
}

/** The schemas of one compilation share a resolver, so that a shared file is indexed once. */
const resolvers = new WeakMap<Origins, RefResolver>();

/**
 * Checks a JSON Schema that is written in a catalog, and reports its errors as `invalid-schema`. The result is a
 * self-contained 2020-12 schema that the runtime can validate against, in which each `$ref` points into the schema
 * itself.
 */
export function lowerSchema(raw: Json, place: Place, { origins, report, load, extend }: SchemaContext): Schema {
  const resolver = resolvers.get(origins) ?? new RefResolver();
  resolvers.set(origins, resolver);
  const reported = new Set<string>();
  let isBroken = false;
  const reportInvalid: SchemaReporter = (diagnostic) => {
    isBroken ||= diagnostic.severity !== 'warning';
    const key = JSON.stringify([diagnostic.at, diagnostic.message]);
    if (!reported.has(key)) report({ code: 'invalid-schema', ...diagnostic });
    reported.add(key);
  };
  const follow: FollowRef = (ref) => {
    const target = resolver.resolve(ref, load, reportInvalid);
    const isDynamic = target && ref.parent?.child('$dynamicRef') === ref;
    return isDynamic ? dynamicTarget(ref, target, top, resolver, reportInvalid) : target;
  };

  // A schema that is nothing but a reference is replaced by its target, so that moving a schema into a file changes
  // nothing.
  const written = new SchemaNode(raw, place);
  const isOnlyRef = isObject(raw) && Object.keys(raw).length === 1 && written.text('$ref') !== undefined;
  const file = isOnlyRef ? resolver.resolve(written.child('$ref') as SchemaNode, load, reportInvalid) : undefined;
  const top = file && isObject(file.value) ? file : written;

  const bundled = bundleSchema(top, follow, reportInvalid);
  if (!isBroken && isObject(bundled.root)) extend?.(bundled.root);
  checkRequired(bundled, reportInvalid);
  checkRefCycles(bundled, reportInvalid);
  if (!isBroken) checkDefaults(bundled, reportInvalid);
  if (isBroken) return origins.markBroken({});
  // The report of a leak starts at the `x-sensitive` mark, which may be in another file.
  for (const [schema, node] of bundled.nodes)
    if (schema['x-sensitive'] === true) origins.setSensitiveMark(schema, node.place);
  if (!isObject(bundled.root)) return bundled.root;
  origins.setSubschemas(bundled.root, bundled.nodes);
  return origins.set(bundled.root, place);
}
