import type { Compilation } from '../../compiler/index.ts';
import { CacheStore, compile, StoredParseCache } from '../../compiler/index.ts';
import { byCodeUnit, type JsonObject } from '../../expr/value.ts';
import { definitionsNamedBy } from '../../plan/call-graph.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { refKey } from '../../plan/reference.ts';
import { withChanges } from '../../source/changes.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';

/** A definition and every one that it names, directly or not, without which it would not validate. */
export function closureOf(root: Definition, plan: Plan): Definition[] {
  const found = new Set([root]);
  // A set's iterator also yields what is added meanwhile.
  for (const definition of found)
    for (const ref of definitionsNamedBy(definition)) found.add(plan.find(ref) as Definition);
  return plan.definitions().filter((definition) => found.has(definition));
}

/** The files and packages of some definitions: what the compiler reads when the catalog has no others. */
export async function materialOf(
  definitions: Definition[],
  { tree, discovery }: Compilation & { tree: SourceTree },
  settings: JsonObject,
): Promise<{ paths: string[]; packages: string[] }> {
  const wanted = new Set(definitions.map(refKey));
  const all = [...discovery.definitions, ...discovery.tests];
  const hidden = new Set(all.filter((one) => !wanted.has(refKey(one))).map(({ file }) => file));
  const base = withChanges(tree, [{ path: SETTINGS_FILE, after: JSON.stringify({ ...settings, policies: [] }) }]);
  const narrowed = { ...base, list: (folder: string) => base.list(folder).filter((file) => !hidden.has(file)) };
  const { texts, code } = await compile(narrowed, {
    lock: false,
    parseCache: new StoredParseCache(CacheStore.open(tree.directory)),
  });

  const local = [...code.modules.values()].filter(({ npm }) => !npm);
  const read = [...texts].flatMap(([path, text]) => (typeof text === 'string' && path !== SETTINGS_FILE ? path : []));
  const imported = local.flatMap(({ imports }) => [...imports.values()]);
  const packages = imported.flatMap((id) => code.modules.get(id)?.npm?.entry.replace(/^npm:|#\d+$/g, '') ?? []);
  const sorted = (names: string[]): string[] => [...new Set(names)].sort(byCodeUnit);
  return { paths: sorted([...read, ...code.files.keys(), ...local.map(({ id }) => id)]), packages: sorted(packages) };
}
