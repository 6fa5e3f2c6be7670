import { isObject, type Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import type { Place, Report } from '../diagnostics/finding.ts';
import type { Origins } from '../origins.ts';
import { checkDefaults } from './defaults.ts';
import { dynamicTarget } from './dynamic.ts';
import { type Follow, fold } from './fold.ts';
import type { Complain } from './mistake.ts';
import { checkProgress } from './progress.ts';
import { checkRequired } from './required.ts';
import { Resolver } from './resolve.ts';
import { Site } from './site.ts';

export interface SchemaContext {
  origins: Origins;
  report: Report;
  /** The parsed value of a file, by its path from the catalog's root. */
  load(path: string): Json | undefined;
}

/** What the schemas of one compilation share, so that a mistake in a shared file is reported once. */
const compilations = new WeakMap<Origins, { resolver: Resolver; reported: Set<string> }>();

/**
 * The `invalid-schema` gate. Gives a schema that stands alone and that `conform` can run: 2020-12 in meaning, with
 * each `$ref` a pointer into itself.
 */
export function lowerSchema(raw: Json, place: Place, { origins, report, load }: SchemaContext): Schema {
  const shared = compilations.get(origins) ?? { resolver: new Resolver(), reported: new Set<string>() };
  compilations.set(origins, shared);
  const { resolver, reported } = shared;
  let broken = false;
  const complain: Complain = (mistake) => {
    broken ||= mistake.severity !== 'warning';
    const key = JSON.stringify([mistake.at, mistake.message]);
    if (!reported.has(key)) report({ code: 'invalid-schema', ...mistake });
    reported.add(key);
  };
  const follow: Follow = (ref) => {
    const target = resolver.resolve(ref, load, complain);
    const dynamic = target && ref.parent?.child('$dynamicRef') === ref;
    return dynamic ? dynamicTarget(ref, target, top, resolver, complain) : target;
  };

  // A schema that is only a reference is that schema, so that moving one into a file is no change.
  const written = new Site(raw, place);
  const only = isObject(raw) && Object.keys(raw).length === 1 && written.text('$ref') !== undefined;
  const file = only ? resolver.resolve(written.child('$ref') as Site, load, complain) : undefined;
  const top = file && isObject(file.value) ? file : written;

  const folded = fold(top, follow, complain);
  checkRequired(folded, complain);
  checkProgress(folded, complain);
  if (!broken) checkDefaults(folded, complain);
  if (broken) return origins.markBroken({});
  // A leak's path begins at its mark, which may be in another file.
  for (const [schema, site] of folded.sites) if (schema['x-sensitive'] === true) origins.setMark(schema, site.place);
  if (!isObject(folded.root)) return folded.root;
  origins.setParts(folded.root, folded.sites);
  return origins.set(folded.root, place);
}
