// Checks a commit's npm packages against the installed ones. A server never installs packages, so the two can differ.
import { relative, resolve, sep } from 'node:path';
import type { Compilation } from '../../compiler/index.ts';
import { parseJson } from '../../expr/json.ts';
import { gitIn } from '../../source/repository.ts';
import { foldersUpFrom } from '../../source/root.ts';

const INSTALL_HINT = 'The server installs no npm packages: run `git pull && npm ci` in its clone.';
const RELOCK_HINT = 'If tenon.lock was not renewed with them, run `tenon lock` and commit the result.';

interface NpmLock {
  folder: string;
  packages: Record<string, { version?: string } | undefined>;
}

/** Returns a hint if the installed packages may have caused a diagnostic, and otherwise empty text. */
export function packageHint({ diagnostics }: Compilation): string {
  return diagnostics.some(({ hint }) => /`npm (ci|install)`/.test(hint ?? '')) ? ` ${INSTALL_HINT}` : '';
}

/**
 * Returns an error message if the commit's package-lock.json asks for another version of a package than is installed. A
 * commit that upgrades a package but forgets tenon.lock would otherwise be valid here, and be deployed with the old
 * version.
 */
export async function checkInstalledPackages(
  { code }: Compilation,
  root: string,
  commit: string,
): Promise<string | undefined> {
  const used = [...code.modules.values()].flatMap(({ npm }) => npm ?? []);
  const lock = used.length > 0 ? await readNpmLock(root, commit) : undefined;
  if (!lock) return undefined;
  for (const { entry, copies } of used) {
    for (const copy of copies) {
      const [key = ''] = /^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+/.exec(pathFrom(lock.folder, copy)) ?? [];
      const wanted = lock.packages[key]?.version;
      if (wanted !== undefined && !entry.endsWith(`@${wanted}`))
        return `Its package-lock.json asks for version ${wanted}, and ${entry} is installed. ${INSTALL_HINT} ${RELOCK_HINT}`;
    }
  }
  return undefined;
}

/** Reads from the commit the nearest package-lock.json in or above the catalog's folder. */
async function readNpmLock(root: string, commit: string): Promise<NpmLock | undefined> {
  const git = gitIn(root);
  const repositoryRoot = resolve(await git.revparse(['--show-toplevel']));
  for (const folder of foldersUpFrom(root)) {
    const path = pathFrom(repositoryRoot, resolve(folder, 'package-lock.json'));
    if (await git.raw(['ls-tree', '--full-tree', commit, '--', path])) {
      const { packages = {} } = parseJson(await git.show([`${commit}:${path}`]), 'string') as Partial<NpmLock>;
      return { folder, packages };
    }
    if (folder === repositoryRoot) break;
  }
  return undefined;
}

const pathFrom = (folder: string, file: string): string => relative(folder, file).replaceAll(sep, '/');
