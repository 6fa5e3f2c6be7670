import { statSync } from 'node:fs';
import { UserError } from '../plan/user-error.ts';
import { folderTree } from '../source/folder-tree.ts';
import { findCatalog, SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';

/** A misspelt folder must not pass for the catalog above it. */
export function findCatalogRoot(directory: string): string {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`There is no folder ${directory}.`);
  }
  return findCatalog(directory);
}

/** The catalog as the working tree has it, or as a ref does. */
export async function catalogTreeAt(root: string, ref: string | undefined): Promise<SourceTree & { commit?: string }> {
  if (ref === undefined) return folderTree(root);
  const tree = await (await import('../source/git-tree.ts')).gitTree(root, ref);
  if (!tree.read(SETTINGS_FILE)) throw new UserError(`At "${ref}", ${root} has no ${SETTINGS_FILE}.`);
  return tree;
}
