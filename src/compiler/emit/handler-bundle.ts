import { dirname } from 'node:path';
import { build, type OnResolveResult, type Plugin, type PluginBuild } from 'esbuild';
import { type CatalogCode, type CodeModule, importKey } from '../code/catalog-code.ts';
import { esbuildOptions } from '../code/esbuild-options.ts';

export interface HandlerBundle {
  /** Statements that set `__handlers`. They contain no imports or exports. */
  text: string;
  sources: string[];
  mappings: string;
}

/**
 * Bundles the modules that were scanned and hashed, under their ids. Paths, package.json files and later edits on disk
 * therefore cannot affect the bundle.
 */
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

/**
 * Returns the path that esbuild sees. Its extension tells esbuild whether a default import of CommonJS follows Node's
 * rule.
 */
function pathOf({ id, npm }: CodeModule): string {
  return npm?.isEsm ? `${id}.mjs` : id;
}

function scannedModules(modules: Map<string, CodeModule>): Plugin {
  const byPath = new Map([...modules.values()].map((module) => [pathOf(module), module]));
  const onDisk = new Map([...modules.values()].flatMap(({ id, npm }) => npm?.copies.map((copy) => [copy, id]) ?? []));

  function setup(bundle: PluginBuild): void {
    bundle.onResolve({ filter: /^/ }, ({ path, kind, importer, namespace }): OnResolveResult | undefined => {
      if (namespace === 'node') return { external: true };
      const id = namespace === 'module' ? byPath.get(importer)?.imports.get(importKey(kind, path)) : path;
      const module = modules.get(id ?? '');
      if (module) return { path: pathOf(module), namespace: 'module', sideEffects: !module.npm?.isSideEffectFree };
      if (path.startsWith('data:')) return undefined;
      // A built-in module that stayed an import statement would load at start-up, and the whole release would fail on a
      // Node that lacks it.
      return kind === 'import-statement' ? { path, namespace: 'node' } : { external: true };
    });
    bundle.onLoad({ filter: /^/, namespace: 'module' }, ({ path }) => {
      const module = byPath.get(path) as CodeModule;
      const copy = module.npm?.copies[0];
      return { contents: withoutSourceMap(module), loader: module.loader, resolveDir: copy && dirname(copy) };
    });
    bundle.onLoad({ filter: /^/, namespace: 'node' }, ({ path }) => ({ contents: reexport(path) }));
    // esbuild looks on disk only for a pattern in a package, such as `require('./locale/' + name)`.
    bundle.onLoad({ filter: /^/, namespace: 'file' }, ({ path }) => {
      const id = onDisk.get(path);
      return id ? { contents: reexport(id) } : { errors: [{ text: `${path} is not among the locked files` }] };
    });
  }
  return { name: 'scanned-modules', setup };
}

/**
 * A source map is not locked, so it must not affect the bundle. Only the last `sourceMappingURL` comment counts, so
 * this appends an empty one.
 */
function withoutSourceMap({ bytes, loader }: CodeModule): Buffer {
  const hasSourceMap = loader !== 'json' && loader !== 'text' && bytes.includes('sourceMappingURL=');
  return hasSourceMap ? Buffer.concat([bytes, Buffer.from('\n//# sourceMappingURL=none:\n')]) : bytes;
}

function reexport(specifier: string): string {
  return `module.exports = require(${JSON.stringify(specifier)});`;
}
