import { relative, resolve, sep } from 'node:path';
import type { Compilation } from '../../compiler/compile.ts';
import { parseJson } from '../../expr/json.ts';
import { gitIn } from '../../source/repository.ts';
import { foldersUpFrom } from '../../source/root.ts';

const INSTALL = 'The server installs no npm packages: run `git pull && npm ci` in its clone.';
const RELOCK = 'If tenon.lock was not renewed with them, run `tenon lock` and commit the result.';

interface NpmLock {
  folder: string;
  packages: Record<string, { version?: string } | undefined>;
}

/** What to do about findings that the installed packages may have caused. */
export function packageAdvice({ diagnostics }: Compilation): string {
  return diagnostics.some(({ hint }) => /`npm (ci|install)`/.test(hint ?? '')) ? ` ${INSTALL}` : '';
}

/** A commit that upgrades a package and forgets tenon.lock is valid here, and would go live with the old version. */
export async function stalePackage({ code }: Compilation, root: string, commit: string): Promise<string | undefined> {
  const used = [...code.modules.values()].flatMap(({ npm }) => npm ?? []);
  const lock = used.length > 0 ? await npmLockOf(root, commit) : undefined;
  if (!lock) return undefined;
  for (const { entry, copies } of used) {
    for (const copy of copies) {
      const [key = ''] = /^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+/.exec(pathFrom(lock.folder, copy)) ?? [];
      const wanted = lock.packages[key]?.version;
      if (wanted !== undefined && !entry.endsWith(`@${wanted}`))
        return `Its package-lock.json asks for version ${wanted}, and ${entry} is installed. ${INSTALL} ${RELOCK}`;
    }
  }
  return undefined;
}

/** The nearest at or above the catalog, as the commit has it. */
async function npmLockOf(root: string, commit: string): Promise<NpmLock | undefined> {
  const git = gitIn(root);
  const top = resolve(await git.revparse(['--show-toplevel']));
  for (const folder of foldersUpFrom(root)) {
    const path = pathFrom(top, resolve(folder, 'package-lock.json'));
    if (await git.raw(['ls-tree', '--full-tree', commit, '--', path])) {
      const { packages = {} } = parseJson(await git.show([`${commit}:${path}`]), 'string') as Partial<NpmLock>;
      return { folder, packages };
    }
    if (folder === top) break;
  }
  return undefined;
}

const pathFrom = (folder: string, file: string): string => relative(folder, file).replaceAll(sep, '/');
