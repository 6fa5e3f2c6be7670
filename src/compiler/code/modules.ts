import { dirname, join } from 'node:path';
import { byCodeUnit } from '../../expr/value.ts';
import { reachable } from '../../plan/reachable.ts';
import { isInside } from '../../source/paths.ts';
import { fingerprint, importKey, type Module } from './catalog-code.ts';
import type { InstalledFile } from './installed.ts';
import type { Scan } from './scan.ts';
import { catalogName, type Source } from './sources.ts';

/** A file as it is installed, where one package may have several copies. */
interface Node {
  source: Source;
  npm?: InstalledFile;
  imports: Map<string, Node>;
}

export interface ModuleGraph {
  modules: Map<string, Module>;
  /** The id of each file, by the name that esbuild gave it. */
  ids: Map<string, string>;
}

/** The scanned files under ids that are the same whether packages are hoisted, nested or linked. */
export function moduleGraph(scan: Scan, handlers: string[]): ModuleGraph {
  const nodes = linkNodes(scan);
  const entries = handlers.flatMap((path) => nodes.get(catalogName(path)) ?? []);
  const ordered = reachable(entries, (node) => node.imports.values());

  const variants = new Map<string, number>();
  const entryOf = ({ root, entry }: InstalledFile): string =>
    variants.has(root) ? `${entry}#${variants.get(root)}` : entry;
  const idOf = ({ source, npm }: Node): string => (npm ? `${entryOf(npm)}/${npm.path}` : source.path);
  const moduleOf = (node: Node): Module => ({
    id: idOf(node),
    bytes: node.source.bytes,
    hash: node.source.hash,
    loader: node.source.loader,
    imports: new Map([...node.imports].map(([key, imported]) => [key, idOf(imported)])),
    npm: node.npm && { entry: entryOf(node.npm), copies: [node.source.path], esm: node.npm.esm, pure: node.npm.pure },
  });

  // Copies of one version are one package, unless one is patched or has other dependencies: that one gets a number.
  for (;;) {
    const modules = new Map<string, Module>();
    const odd = [...ordered].find((node) => !merge(modules, moduleOf(node)))?.npm;
    if (!odd) return { modules, ids: new Map([...nodes].map(([name, node]) => [name, idOf(node)])) };
    variants.set(odd.root, (variants.get(odd.root) ?? 1) + 1);
  }
}

function merge(modules: Map<string, Module>, module: Module): boolean {
  const twin = modules.get(module.id);
  if (!twin) modules.set(module.id, module);
  else if (fingerprint(twin) !== fingerprint(module)) return false;
  else twin.npm?.copies.push(...(module.npm?.copies ?? []));
  return true;
}

function linkNodes({ sources, inputs }: Scan): Map<string, Node> {
  const nodes = new Map<string, Node>();
  for (const [name, source] of sources.loaded) {
    const npm = source.inPackage ? sources.installed.describe(source.path) : undefined;
    nodes.set(name, { source, npm, imports: new Map() });
  }
  const find = (name: string): Node | undefined => nodes.get(name) ?? nodes.get(name.replace(/ with \{.*\}$/, ''));
  for (const [name, { imports }] of Object.entries(inputs)) {
    const node = find(name);
    if (!node) continue;
    const edges = imports.flatMap(({ path, kind, original, external }): [string, Node][] => {
      if (external) return node.npm && /^\..*\*/.test(path) ? matchesOf(path, node, nodes) : [];
      const imported = find(path);
      return imported ? [[importKey(kind, original ?? path), imported]] : [];
    });
    node.imports = new Map(edges.sort(([a], [b]) => byCodeUnit(a, b)));
  }
  return nodes;
}

/** esbuild takes `require('./locale/' + name)` in a package as all that it could load, but does not list which. */
function matchesOf(pattern: string, importer: Node, nodes: Map<string, Node>): [string, Node][] {
  const folder = dirname(join(dirname(importer.source.path), `${pattern.split('*')[0]}*`));
  return [...nodes.values()]
    .filter(({ source, npm }) => npm?.root === importer.npm?.root && isInside(folder, source.path))
    .map((node) => [importKey('match', String(node.npm?.path)), node]);
}
