// Builds the graph of modules from the files that esbuild loaded for the handlers.
import { dirname, join } from 'node:path';
import { byCodeUnit } from '../../expr/value.ts';
import { reachable } from '../../plan/collections.ts';
import { isInside } from '../../source/paths.ts';
import { type CodeModule, importKey, moduleFingerprint } from './catalog-code.ts';
import type { InstalledFile } from './installed-packages.ts';
import type { HandlerScan } from './scan.ts';
import { esbuildNameOf, type LoadedSource } from './source-loader.ts';

/**
 * One file on disk or in the catalog. An npm package may be installed several times, so one module can be several of
 * these.
 */
interface InstalledModule {
  source: LoadedSource;
  npm?: InstalledFile;
  imports: Map<string, InstalledModule>;
}

export interface ModuleGraph {
  modules: Map<string, CodeModule>;
  /** The id of each file, by the name that esbuild gave it. */
  ids: Map<string, string>;
}

/** Gives each scanned file an id that is the same whether npm packages are hoisted, nested or linked. */
export function moduleGraph(scan: HandlerScan, handlers: string[]): ModuleGraph {
  const nodes = linkNodes(scan);
  const entries = handlers.flatMap((path) => nodes.get(esbuildNameOf(path)) ?? []);
  const ordered = reachable(entries, (node) => node.imports.values());

  const variants = new Map<string, number>();
  const entryOf = ({ root, entry }: InstalledFile): string =>
    variants.has(root) ? `${entry}#${variants.get(root)}` : entry;
  const idOf = ({ source, npm }: InstalledModule): string => (npm ? `${entryOf(npm)}/${npm.path}` : source.path);
  const moduleOf = (node: InstalledModule): CodeModule => ({
    id: idOf(node),
    bytes: node.source.bytes,
    hash: node.source.hash,
    loader: node.source.loader,
    imports: new Map([...node.imports].map(([key, imported]) => [key, idOf(imported)])),
    npm: node.npm && {
      entry: entryOf(node.npm),
      copies: [node.source.path],
      isEsm: node.npm.isEsm,
      isSideEffectFree: node.npm.isSideEffectFree,
    },
  });

  // Copies of one version count as one package. A copy that is patched or has other dependencies gets a number instead,
  // as in `npm:a@1.0.0#2`.
  for (;;) {
    const modules = new Map<string, CodeModule>();
    const conflicting = [...ordered].find((node) => !mergeModule(modules, moduleOf(node)))?.npm;
    if (!conflicting) return { modules, ids: new Map([...nodes].map(([name, node]) => [name, idOf(node)])) };
    variants.set(conflicting.root, (variants.get(conflicting.root) ?? 1) + 1);
  }
}

function mergeModule(modules: Map<string, CodeModule>, module: CodeModule): boolean {
  const existing = modules.get(module.id);
  if (!existing) modules.set(module.id, module);
  else if (moduleFingerprint(existing) !== moduleFingerprint(module)) return false;
  else existing.npm?.copies.push(...(module.npm?.copies ?? []));
  return true;
}

function linkNodes({ sources, inputs }: HandlerScan): Map<string, InstalledModule> {
  const nodes = new Map<string, InstalledModule>();
  for (const [name, source] of sources.loaded) {
    const npm = source.inPackage ? sources.installed.describe(source.path) : undefined;
    nodes.set(name, { source, npm, imports: new Map() });
  }
  const find = (name: string): InstalledModule | undefined =>
    nodes.get(name) ?? nodes.get(name.replace(/ with \{.*\}$/, ''));
  for (const [name, { imports }] of Object.entries(inputs)) {
    const node = find(name);
    if (!node) continue;
    const edges = imports.flatMap(({ path, kind, original, external }): [string, InstalledModule][] => {
      if (external) return node.npm && /^\..*\*/.test(path) ? matchesOf(path, node, nodes) : [];
      const imported = find(path);
      return imported ? [[importKey(kind, original ?? path), imported]] : [];
    });
    node.imports = new Map(edges.sort(([a], [b]) => byCodeUnit(a, b)));
  }
  return nodes;
}

/**
 * Finds the files that a pattern such as `require('./locale/' + name)` in a package can load. esbuild bundles all of
 * them, but does not list them as imports.
 */
function matchesOf(
  pattern: string,
  importer: InstalledModule,
  nodes: Map<string, InstalledModule>,
): [string, InstalledModule][] {
  const folder = dirname(join(dirname(importer.source.path), `${pattern.split('*')[0]}*`));
  return [...nodes.values()]
    .filter(({ source, npm }) => npm?.root === importer.npm?.root && isInside(folder, source.path))
    .map((node) => [importKey('match', String(node.npm?.path)), node]);
}
