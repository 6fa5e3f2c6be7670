// Finds the root of the catalog and of the git repository around a folder.
import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { UserError } from '../plan/user-error.ts';

export const SETTINGS_FILE = 'tenon.yaml';

/** Returns a folder and each of its ancestors, nearest first. */
export function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/**
 * Returns the root of the git repository around a folder, and the folder's path from there. Outside a repository, the
 * folder is its own root.
 */
export function locateInRepository(directory: string): { root: string; folder: string } {
  const root = foldersUpFrom(directory).find((one) => existsSync(join(one, '.git'))) ?? directory;
  return { root, folder: relative(root, directory).replaceAll(sep, '/') || '.' };
}

/** Returns the nearest folder at or above `cwd` that holds a tenon.yaml. */
export function findCatalog(cwd: string): string {
  for (const folder of foldersUpFrom(resolve(cwd))) {
    const has = (name: string): boolean => lstatSync(join(folder, name), { throwIfNoEntry: false }) !== undefined;
    if (has(SETTINGS_FILE)) return folder;
    // Searching further up could find another catalog, which would then be validated in place of this one.
    const misnamed = ['tenon.yml', 'tenon.yaml.txt', 'Tenon.yaml', 'tenon.YAML'].find(has);
    if (misnamed) throw new UserError(`Found ${join(folder, misnamed)}. Rename it to ${SETTINGS_FILE}.`);
  }
  throw new UserError(`There is no ${SETTINGS_FILE} in ${cwd} or above it. Start a catalog with \`tenon init\`.`);
}
