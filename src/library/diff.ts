// Compares two versions of a catalog, for both the command and the library.
import { compareSides, compileSides, type DiffSides } from '../review/diff/index.ts';
import type { DiffReport } from '../review/diff/report.ts';
import { CI_PATHS } from '../review/diff/risks/gate.ts';
import { folderTree } from '../source/folder-tree.ts';
import { gitTree } from '../source/git-tree.ts';
import { type CommitRange, changedFiles, resolveRange } from '../source/range.ts';
import type { DiffOptions, DiffResult } from './api.ts';
import { findCatalogRoot } from './catalog.ts';

export interface CatalogComparison {
  report: DiffReport;
  sides: DiffSides;
  range: CommitRange;
}

/** Implements `tenon diff` and the library's `diff()`: compiles two versions of a catalog and compares them. */
export async function diffCatalog(directory: string, { base, head }: DiffOptions): Promise<CatalogComparison> {
  const root = findCatalogRoot(directory);
  const range = await resolveRange(root, base, head);
  const [baseTree, headTree, changedCiFiles] = await Promise.all([
    gitTree(root, range.base),
    range.head ? gitTree(root, range.head) : folderTree(root),
    changedFiles(root, range, CI_PATHS),
  ]);
  const sides = await compileSides(baseTree, headTree);
  return { report: compareSides(sides, { changedCiFiles }), sides, range };
}

/** Converts a comparison to what `diff()` returns and `tenon diff --json` prints. */
export function toDiffResult({ report, range: { base, head } }: Omit<CatalogComparison, 'sides'>): DiffResult {
  return { base, head: head ?? null, ...report };
}
