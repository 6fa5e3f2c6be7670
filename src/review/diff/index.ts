// `tenon diff`: compares two versions of a catalog, the base and the head. The files beside this one list what changed
// and what breaks callers, `flow/` describes what each routine does, `risks/` compares those descriptions, and
// `render/` prints the report.
import { byCodeUnit } from '../../expr/value.ts';
import { refKey } from '../../plan/reference.ts';
import type { SourceTree } from '../../source/tree.ts';
import { findAffected } from './affected.ts';
import { withPatches } from './code.ts';
import { compareDefinitions, inferredOutputChange, withStarterChanges } from './definitions.ts';
import { comparePacks, notesOnPacks } from './packs.ts';
import type { CatalogChange, DiffReport } from './report.ts';
import { findRisks } from './risks/index.ts';
import { changedVars, compareSettings } from './settings.ts';
import { compileSides, type DiffSides, isLockCurrent } from './sides.ts';

export type * from './report.ts';
export { compileSides, type DiffSides } from './sides.ts';

export interface CompareOptions {
  /**
   * The changed files that decide whether a pull request may be merged, such as CI workflows and CODEOWNERS. Their
   * paths are from the repository's root, not the catalog's.
   */
  changedCiFiles?: string[];
}

/** The order of changes in the report: settings first, then callers before what they call. */
const SORT_ORDER: Record<CatalogChange['kind'], number> = {
  pack: -1,
  var: 0,
  environment: 1,
  limit: 2,
  setting: 2,
  model: 3,
  server: 4,
  policy: 5,
  workflow: 6,
  agent: 7,
  skill: 8,
  tool: 9,
};

/** Compares two catalogs. None of their code is run. */
export async function diff(
  baseTree: SourceTree,
  headTree: SourceTree,
  options: CompareOptions = {},
): Promise<DiffReport> {
  return compareSides(await compileSides(baseTree, headTree), options);
}

/** Compares two catalogs that are already compiled. */
export function compareSides(sides: DiffSides, { changedCiFiles = [] }: CompareOptions = {}): DiffReport {
  const { base, head } = sides;
  // Settings that cannot be read would look as if all of them were removed.
  const [oldSettings, newSettings] = [
    base.plan.settings,
    head.origins.isBroken(head.plan.settings.vars) ? base.plan.settings : head.plan.settings,
  ];
  const vars = changedVars(oldSettings, newSettings);
  const definitions = compareDefinitions(sides);
  const settings = compareSettings(oldSettings, newSettings);
  const affected = findAffected(sides, definitions, settings, vars);
  const changed = new Set(definitions.map(refKey));
  const inferred = affected
    .filter((ref) => !changed.has(refKey(ref)))
    .flatMap((ref) => inferredOutputChange(ref, sides));
  const changes = [
    ...comparePacks(sides),
    ...settings,
    ...withStarterChanges([...definitions, ...inferred], sides),
  ].sort((a, b) => SORT_ORDER[a.kind] - SORT_ORDER[b.kind] || byCodeUnit(a.name, b.name));
  return {
    ok: head.ok,
    changes: withPatches(changes, sides),
    affected,
    risks: findRisks(sides, changes, changedCiFiles),
    notes: [...notesOn(sides), ...notesOnPacks(sides)],
    diagnostics: head.diagnostics.filter(({ severity }) => severity === 'error'),
  };
}

function notesOn({ base, head }: DiffSides): string[] {
  const error = base.diagnostics.find(({ severity }) => severity === 'error');
  return [
    !base.exists && 'The base has no catalog in this folder, so everything is new.',
    !head.exists && 'The new version has no catalog in this folder.',
    error &&
      `The base is not valid, and is compared as far as it compiles. Its first error is at \`${error.file}:${error.line}\`: ${error.message}`,
    head.ok &&
      !isLockCurrent(head) &&
      'The code, or the packages installed here, differ from what the new `tenon.lock` records.',
  ].filter((note) => typeof note === 'string');
}
