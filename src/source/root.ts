import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { UserError } from '../plan/user-error.ts';

export const SETTINGS_FILE = 'tenon.yaml';

/** A folder and each one above it, nearest first. */
export function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/** The root of the git repository around a folder, and the way from there with `/`. Outside one, the folder itself. */
export function locateInRepository(directory: string): { root: string; folder: string } {
  const root = foldersUpFrom(directory).find((one) => existsSync(join(one, '.git'))) ?? directory;
  return { root, folder: relative(root, directory).replaceAll(sep, '/') || '.' };
}

/** The nearest folder at or above `cwd` that holds a tenon.yaml. */
export function findCatalog(cwd: string): string {
  for (const folder of foldersUpFrom(resolve(cwd))) {
    const has = (name: string): boolean => lstatSync(join(folder, name), { throwIfNoEntry: false }) !== undefined;
    if (has(SETTINGS_FILE)) return folder;
    // Going further up could find another catalog, and pass that one in this one's place.
    const misnamed = ['tenon.yml', 'tenon.yaml.txt', 'Tenon.yaml', 'tenon.YAML'].find(has);
    if (misnamed) throw new UserError(`Found ${join(folder, misnamed)}. Rename it to ${SETTINGS_FILE}.`);
  }
  throw new UserError(`There is no ${SETTINGS_FILE} in ${cwd} or above it. Start a catalog with \`tenon init\`.`);
}
