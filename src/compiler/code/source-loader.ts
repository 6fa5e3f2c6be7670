// The esbuild plugin that resolves and loads files while the handlers' imports are scanned.
import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import type { Loader, OnLoadResult, OnResolveArgs, OnResolveResult, Plugin, PluginBuild } from 'esbuild';
import { realPathOf } from '../../source/changes.ts';
import { diskPathOf, isMountPath } from '../../source/mounts.ts';
import { foldersUpFrom } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { type HashedContent, normalizeAndHash } from './catalog-code.ts';
import type { CodeError, LocatedCodeError } from './errors.ts';
import { esbuildLoaderFor, IMPORTABLE_EXTENSIONS } from './esbuild-options.ts';
import { InstalledPackages } from './installed-packages.ts';
import { resolveRelativeImport } from './resolve-import.ts';

export interface LoadedSource extends HashedContent {
  /** The path in the catalog, or the path on disk for a file of an npm package. */
  path: string;
  inPackage: boolean;
  loader: Loader;
}

/** Replaces a broken file. It appears to export every name, so that its importers cause no further errors. */
const PLACEHOLDER = "export * from 'tenon:anything'; export default 0";
const ANY_EXPORTS: OnResolveResult = { path: 'anything.cjs', namespace: 'anything' };

/**
 * A folder that cannot exist. For an import such as `'../' + name`, esbuild searches the disk without asking any
 * plugin. From this folder it finds nothing, and reports that.
 */
const NONEXISTENT_FOLDER = join(process.execPath, 'nowhere/'.repeat(24));

export const esbuildNameOf = (path: string): string => `catalog:${path}`;

/**
 * Gives esbuild the catalog's files from the source tree and npm packages from disk, and keeps each file that it
 * loaded.
 */
export class SourceLoader {
  /** The key is the name that esbuild gives the file. */
  readonly loaded = new Map<string, LoadedSource>();
  readonly broken = new Set<string>();
  readonly problems: LocatedCodeError[] = [];
  readonly installed = new InstalledPackages();
  readonly #tree: SourceTree;
  readonly #packages = new Map<string, Promise<string | CodeError>>();

  constructor(tree: SourceTree) {
    this.#tree = tree;
  }

  plugin(workingDirectory: string): Plugin {
    const setup = (build: PluginBuild): void => {
      build.onResolve({ filter: /^tenon:anything$/ }, () => ANY_EXPORTS);
      build.onResolve({ filter: /^/, namespace: 'catalog' }, (args) => this.#resolve(build, args));
      build.onResolve({ filter: /^catalog:/ }, ({ path }) => ({
        path: path.slice('catalog:'.length),
        namespace: 'catalog',
      }));
      build.onResolve({ filter: /^/, namespace: 'file' }, ({ path, resolveDir }) => {
        if (path.startsWith('.')) this.installed.recordImport(resolveDir, path);
        else if (!isNodeBuiltin(path)) this.installed.recordLookup(resolveDir, path);
        return undefined;
      });
      build.onLoad({ filter: /^/, namespace: 'anything' }, () => ({ contents: 'module.exports = {}' }));
      build.onLoad({ filter: /^/, namespace: 'catalog' }, ({ path }) => this.#load(esbuildNameOf(path), path, false));
      build.onLoad({ filter: /^/, namespace: 'file' }, ({ path, suffix }) =>
        this.#load(relative(workingDirectory, path).replaceAll(sep, '/') + suffix, path, true),
      );
    };
    return { name: 'sources', setup };
  }

  async #resolve(build: PluginBuild, args: OnResolveArgs): Promise<OnResolveResult> {
    if (isNodeBuiltin(args.path)) return { external: true };
    const isLocal = /^(\.\.?(\/|$)|\/|[A-Za-z]:[\\/])/.test(args.path);
    const found = isLocal
      ? resolveRelativeImport(this.#tree, args.importer, args.path)
      : await this.#findPackage(build, args);
    if (typeof found === 'string') return { path: found, namespace: isLocal ? 'catalog' : 'file' };
    // The error is returned as a warning, so that esbuild adds the import's position and continues the scan.
    return { ...ANY_EXPORTS, warnings: [{ text: found.message, detail: found }] };
  }

  #findPackage(build: PluginBuild, { importer, path, kind }: OnResolveArgs): Promise<string | CodeError> {
    const from = dirname(this.#onDisk(importer));
    const key = JSON.stringify([from, path, kind]);
    const lookUp = async (): Promise<string | CodeError> => {
      if (/^(#|[a-z]+:)/.test(path)) return unsupported(path);
      this.installed.recordLookup(from, path);
      // The search starts at the nearest folder that exists, because a git ref may have folders that the working tree
      // lacks.
      const found = await build.resolve(path, { kind, resolveDir: foldersUpFrom(from).find(existsSync) });
      return found.path && !found.external ? found.path : notInstalled(path, found.errors[0]?.notes[0]?.text);
    };
    const found = this.#packages.get(key) ?? lookUp();
    this.#packages.set(key, found);
    return found;
  }

  /**
   * Returns a file's path on disk. Links are followed for a pack, so that it finds its dependencies as it would in
   * Node.
   */
  #onDisk(file: string): string {
    const path = diskPathOf(this.#tree.directory, file);
    if (!isMountPath(file)) return path;
    this.installed.inputs.add(path);
    this.installed.recordLookup(this.#tree.directory, file.replace('node_modules/', ''));
    return realPathOf(path);
  }

  #load(name: string, path: string, inPackage: boolean): OnLoadResult {
    const source = this.loaded.get(name) ?? this.#read(name, path, inPackage);
    this.loaded.set(name, source);
    if (this.broken.has(name)) return { contents: PLACEHOLDER };
    return {
      contents: source.bytes,
      loader: source.loader,
      resolveDir: inPackage ? dirname(path) : NONEXISTENT_FOLDER,
    };
  }

  #read(name: string, path: string, inPackage: boolean): LoadedSource {
    const loader = esbuildLoaderFor(path);
    let raw: Buffer = Buffer.alloc(0);
    let codeError: Omit<CodeError, 'code'> | undefined;
    try {
      raw = (inPackage ? this.installed.read(path) : this.#tree.read(path)) ?? raw;
      if (!loader) codeError = notImportable(path);
      else if (!inPackage && !isUtf8(raw))
        codeError = { message: 'This file is not UTF-8.', hint: 'Save it as UTF-8.' };
    } catch (error) {
      codeError = { message: `This file cannot be read: ${(error as Error).message}.` };
    }
    if (codeError) {
      this.problems.push({ ...codeError, code: 'invalid-code', file: name });
      this.broken.add(name);
    }
    return { ...normalizeAndHash(raw), path, inPackage, loader: loader ?? 'js' };
  }
}

/** Every `node:` name counts, so that the result does not depend on the version of Node that runs the compiler. */
function isNodeBuiltin(specifier: string): boolean {
  return specifier.startsWith('node:') || isBuiltin(specifier);
}

function notImportable(path: string): Omit<CodeError, 'code'> {
  return path.endsWith('.node')
    ? { message: 'A native addon cannot be bundled.', hint: 'Use a package without one, or a `command` tool.' }
    : {
        message: `This kind of file cannot be imported, only ${IMPORTABLE_EXTENSIONS.join(' ')}.`,
        hint: 'List it under `files` and read `ctx.file(path)`, or run it as a `command`.',
      };
}

function unsupported(specifier: string): CodeError {
  return {
    code: 'unresolved-import',
    message: `Cannot import "${specifier}": URLs and # aliases are not supported.`,
    hint: 'Import a file of the catalog by its relative path, or an npm package by its name.',
  };
}

function notInstalled(specifier: string, note = ''): CodeError {
  const reason = note.includes('not exported') ? 'its package does not export it' : 'no installed npm package has it';
  return {
    code: 'unresolved-import',
    message: `Cannot import "${specifier}": ${reason}.`,
    hint: 'Run `npm install` for a package. A file of the catalog needs a path that starts with ./ or ../.',
  };
}
