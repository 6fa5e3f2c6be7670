import { dirname } from 'node:path';
import { build, type OnResolveResult, type Plugin, type PluginBuild } from 'esbuild';
import { type CatalogCode, type CodeModule, importKey } from '../code/catalog-code.ts';
import { esbuildOptions } from '../code/esbuild-options.ts';

export interface HandlerBundle {
  /** Statements without imports or exports that set `__handlers`. */
  text: string;
  sources: string[];
  mappings: string;
}

/** Bundles the scanned modules under their ids, so that no path, package.json or later edit on disk has a say. */
export async function bundleHandlers(code: CatalogCode, directory: string): Promise<HandlerBundle> {
  const loaders = code.handlers.map((path) => `[${JSON.stringify(path)}, () => import(${JSON.stringify(path)})]`);
  const { outputFiles } = await build({
    ...esbuildOptions(directory),
    stdin: { contents: `__handlers = Object.fromEntries([${loaders.join(',\n')}]);` },
    outfile: 'handlers.js',
    sourcemap: 'external',
    sourcesContent: false,
    plugins: [scannedModules(code.modules)],
  });
  const output = (suffix: string): string => outputFiles.find(({ path }) => path.endsWith(suffix))?.text ?? '';
  const { sources, mappings } = JSON.parse(output('.map')) as HandlerBundle;
  const ids = new Map([...code.modules.values()].map((module) => [`module:${pathOf(module)}`, module.id]));
  const idOf = (source: string): string => ids.get(source) ?? ids.get(decodeURI(source)) ?? '';
  return { text: output('.js'), sources: sources.map(idOf), mappings };
}

/** esbuild takes from the extension whether a default import of CommonJS follows Node's rule. */
function pathOf({ id, npm }: CodeModule): string {
  return npm?.esm ? `${id}.mjs` : id;
}

function scannedModules(modules: Map<string, CodeModule>): Plugin {
  const byPath = new Map([...modules.values()].map((module) => [pathOf(module), module]));
  const onDisk = new Map([...modules.values()].flatMap(({ id, npm }) => npm?.copies.map((copy) => [copy, id]) ?? []));

  function setup(bundle: PluginBuild): void {
    bundle.onResolve({ filter: /^/ }, ({ path, kind, importer, namespace }): OnResolveResult | undefined => {
      if (namespace === 'node') return { external: true };
      const id = namespace === 'module' ? byPath.get(importer)?.imports.get(importKey(kind, path)) : path;
      const module = modules.get(id ?? '');
      if (module) return { path: pathOf(module), namespace: 'module', sideEffects: !module.npm?.pure };
      if (path.startsWith('data:')) return undefined;
      // Left as an import statement, it would load at start-up, and fail the whole release on a Node that lacks it.
      return kind === 'import-statement' ? { path, namespace: 'node' } : { external: true };
    });
    bundle.onLoad({ filter: /^/, namespace: 'module' }, ({ path }) => {
      const module = byPath.get(path) as CodeModule;
      const copy = module.npm?.copies[0];
      return { contents: withoutSourceMap(module), loader: module.loader, resolveDir: copy && dirname(copy) };
    });
    bundle.onLoad({ filter: /^/, namespace: 'node' }, ({ path }) => ({ contents: reexport(path) }));
    // Only a package's pattern, such as `require('./locale/' + name)`, is matched on disk.
    bundle.onLoad({ filter: /^/, namespace: 'file' }, ({ path }) => {
      const id = onDisk.get(path);
      return id ? { contents: reexport(id) } : { errors: [{ text: `${path} is not among the locked files` }] };
    });
  }
  return { name: 'scanned-modules', setup };
}

/** A source map is not locked, so it must not shape the bundle. The last such comment is the one that counts. */
function withoutSourceMap({ bytes, loader }: CodeModule): Buffer {
  const mapped = loader !== 'json' && loader !== 'text' && bytes.includes('sourceMappingURL=');
  return mapped ? Buffer.concat([bytes, Buffer.from('\n//# sourceMappingURL=none:\n')]) : bytes;
}

function reexport(specifier: string): string {
  return `module.exports = require(${JSON.stringify(specifier)});`;
}
