// `tenon export --format json`: writes one definition, with everything that it depends on, as a single JSON file.
import {
  CacheStore,
  type Compilation,
  compile,
  normalizeAndHash,
  originOf,
  packOf,
  parseYaml,
  StoredParseCache,
} from '../../compiler/index.ts';
import { jsonText } from '../../expr/json.ts';
import { byCodeUnit, type JsonObject } from '../../expr/value.ts';
import { definitionsNamedBy } from '../../plan/call-graph.ts';
import type { Definition } from '../../plan/definition.ts';
import { type Plan, secretsOfPlan } from '../../plan/plan.ts';
import { refKey } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { withChanges } from '../../source/changes.ts';
import { encodeFiles } from '../../source/file-set.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { MAX_BYTES } from '../source-file.ts';
import { FORMAT, type JsonExport, pathProblem, VERSION } from './format.ts';
import { exportedSettings, settingsUsed } from './settings.ts';

/** Builds the export's file name and text. The same catalog always gives the same text. */
export async function exportJson(
  root: Definition,
  catalog: Compilation & { tree: SourceTree },
): Promise<{ path: string; text: string }> {
  const { plan, packs, texts, tree } = catalog;
  const { kind, name } = root;
  const refuse = (cause: string): never => {
    throw new UserError(`The ${kind} ${name} cannot be exported: ${cause}.`, 1);
  };
  const { pack } = originOf(root, catalog);
  if (pack) refuse(`it belongs to the pack ${pack}. List that pack in the other catalog`);

  const definitions = closureOf(root, plan);
  const written = (parseYaml(texts.get(SETTINGS_FILE) as string).value ?? {}) as JsonObject;
  const { paths, packages } = await dependenciesOf(definitions, catalog, written);
  const own = paths.filter((path) => !packOf(packs, path));
  for (const path of own) if (pathProblem(path)) refuse(`it needs ${path}, which ${pathProblem(path)}`);
  const used = settingsUsed(definitions, plan.settings);
  const needed = packs.filter((one) =>
    paths.some((path) => packOf(packs, path) === one && path !== `${one.root}/${SETTINGS_FILE}`),
  );
  const exported: JsonExport = {
    format: FORMAT,
    version: VERSION,
    kind,
    name,
    definitions: definitions.map((one) => ({ kind: one.kind, name: one.name })),
    requires: {
      secrets: secretsOfPlan({ ...plan, settings: used, definitions: () => definitions }).sort(),
      packages,
      packs: needed.map((one) => one.name),
    },
    settings: exportedSettings(definitions, used, written, catalog),
    files: encodeFiles(own.map((path) => [path, normalizeAndHash(tree.read(path) as Buffer).bytes])),
  };
  const text = jsonText(exported);
  if (Buffer.byteLength(text) > MAX_BYTES) refuse('with its files it is over the 32 MiB that an import reads');
  return { path: `${name}.${kind}.json`, text };
}

/** A definition and all those that it refers to, directly or not. It would not validate without them. */
function closureOf(root: Definition, plan: Plan): Definition[] {
  const found = new Set([root]);
  // Iterating over a set also visits the entries that are added during the loop.
  for (const definition of found)
    for (const ref of definitionsNamedBy(definition)) found.add(plan.find(ref) as Definition);
  return plan.definitions().filter((definition) => found.has(definition));
}

/**
 * The files and packages that some definitions need. They are found by compiling the catalog without the other
 * definitions and noting what the compiler reads.
 */
async function dependenciesOf(
  definitions: Definition[],
  { tree, discovery }: Compilation & { tree: SourceTree },
  settings: JsonObject,
): Promise<{ paths: string[]; packages: string[] }> {
  const wanted = new Set(definitions.map(refKey));
  const all = [...discovery.definitions, ...discovery.tests];
  // An evaluation stays behind, since its graders and its live tools are the catalog's own.
  const unwanted = [...all.filter((one) => !wanted.has(refKey(one))), ...discovery.evaluations];
  const hidden = new Set(unwanted.map(({ file }) => file));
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
