import type { Compilation } from '../compiler/compile.ts';
import type { ValidationResult } from '../compiler/diagnostics/diagnostic.ts';
import { compileCached } from '../compiler/incremental/disk-cache.ts';
import { printDiagnostics, summarizeValidation, VALIDATION_FORMATS } from '../compiler/report/index.ts';
import { UserError } from '../plan/user-error.ts';
import { folderTree } from '../source/folder-tree.ts';
import { findCatalog } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';

export interface CompileCatalogOptions {
  /** Whether a refusal also prints what `validate --json` would. */
  json?: boolean;
  /** `false` leaves out the check against tenon.lock. */
  lock?: boolean;
}

/** The catalog around the working folder. */
export function currentCatalogTree(): SourceTree {
  return folderTree(findCatalog(process.cwd()));
}

/** Compiles a catalog, by default the one around the working folder, and goes on only if it is valid. */
export async function compileValidCatalog(
  options: CompileCatalogOptions = {},
  tree: SourceTree = currentCatalogTree(),
): Promise<Compilation & { tree: SourceTree }> {
  const { compilation } = await compileCached(tree, { lock: options.lock });
  await requireValid(compilation, tree, options);
  return { ...compilation, tree };
}

/** Prints the findings to standard error, and ends the command with exit code 1 if one of them is an error. */
export async function requireValid(
  verdict: ValidationResult,
  tree: SourceTree,
  { json }: CompileCatalogOptions,
): Promise<void> {
  await printDiagnostics(verdict, tree, process.stderr);
  if (verdict.ok) return;
  if (json) VALIDATION_FORMATS.json(verdict);
  throw new UserError(summarizeValidation(verdict), 1);
}
