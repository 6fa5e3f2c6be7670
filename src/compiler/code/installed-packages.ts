import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { UserError } from '../../plan/user-error.ts';
import { foldersUpFrom } from '../../source/root.ts';

interface PackageJson {
  name?: string;
  version?: string;
  type?: string;
  sideEffects?: unknown;
}

/** A file of an npm package, as its package.json files describe it. */
export interface InstalledFile {
  root: string;
  /** `npm:NAME@VERSION`. */
  entry: string;
  /** The path from `root`, with `/` as the separator. */
  path: string;
  isEsm: boolean;
  isSideEffectFree: boolean;
}

/** Reads npm packages from disk. It collects in `inputs` every path whose change could alter what was read. */
export class InstalledPackages {
  readonly inputs = new Set<string>();
  readonly #packageJsons = new Map<string, PackageJson | undefined>();

  read(file: string): Buffer {
    this.inputs.add(file).add(dirname(file));
    return readFileSync(file);
  }

  /** Records each place where Node looks for a package, because a copy that is later installed nearer would win. */
  recordLookup(from: string, specifier: string): void {
    for (const folder of foldersUpFrom(from)) {
      const modules = join(folder, 'node_modules');
      this.inputs.add(join(folder, 'package.json')).add(modules);
      if (existsSync(modules)) this.recordImport(modules, specifier);
    }
  }

  /** Records each folder on the way to an import, because a new file or package.json there could redirect it. */
  recordImport(from: string, specifier: string): void {
    let path = from;
    for (const part of specifier.split('/')) {
      path = resolve(path, part);
      this.inputs.add(path);
      if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
      this.inputs.add(join(path, 'package.json'));
    }
  }

  describe(file: string): InstalledFile {
    const folders = foldersUpFrom(dirname(file));
    const root = folders.find((folder) => this.#packageJson(folder)?.name || installedName(folder)) ?? dirname(file);
    const packageFolders = folders.slice(0, folders.indexOf(root) + 1);
    const nearest = packageFolders.map((folder) => this.#packageJson(folder)).find(Boolean);
    const { name = installedName(root) ?? basename(root), version = '0.0.0' } = this.#packageJson(root) ?? {};
    return {
      root,
      entry: `npm:${name}@${version}`,
      path: relative(root, file).replaceAll(sep, '/'),
      isEsm: nearest?.type === 'module' && /\.[jt]sx?$/.test(file),
      isSideEffectFree: nearest?.sideEffects === false,
    };
  }

  #packageJson(folder: string): PackageJson | undefined {
    if (!this.#packageJsons.has(folder)) {
      const file = join(folder, 'package.json');
      this.inputs.add(file);
      this.#packageJsons.set(folder, existsSync(file) ? readPackageJson(file) : undefined);
    }
    return this.#packageJsons.get(folder);
  }
}

function installedName(folder: string): string | undefined {
  return /\/node_modules\/((?:@[^/]+\/)?[^/]+)$/.exec(folder.replaceAll(sep, '/'))?.[1];
}

function readPackageJson(file: string): PackageJson {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${(error as Error).message}. Install the npm packages again.`);
  }
}
