// Finds and opens the catalog that `validate`, `build` and `diff` work on.
import { statSync } from 'node:fs';
import { UserError } from '../plan/user-error.ts';
import { folderTree } from '../source/folder-tree.ts';
import { findCatalog, SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';

/**
 * Finds the catalog that contains a directory. The directory must exist, or a typo would select the catalog above it.
 */
export function findCatalogRoot(directory: string): string {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`There is no folder ${directory}.`);
  }
  return findCatalog(directory);
}

/** Opens the catalog's files at a git ref, or in the working tree if there is no ref. */
export async function catalogTreeAt(root: string, ref: string | undefined): Promise<SourceTree & { commit?: string }> {
  if (ref === undefined) return folderTree(root);
  const tree = await (await import('../source/git-tree.ts')).gitTree(root, ref);
  if (!tree.read(SETTINGS_FILE)) throw new UserError(`At "${ref}", ${root} has no ${SETTINGS_FILE}.`);
  return tree;
}
