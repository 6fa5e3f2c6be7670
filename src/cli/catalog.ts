// Finds and compiles the catalog that a command works on.
import type { Compilation, ValidationResult } from '../compiler/index.ts';
import { compileCached, printDiagnostics, summarizeValidation, VALIDATION_FORMATS } from '../compiler/lazy.ts';
import { UserError } from '../plan/user-error.ts';
import { folderTree } from '../source/folder-tree.ts';
import { findCatalog } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';

export interface CompileCatalogOptions {
  /** If the catalog is invalid, also print what `validate --json` would print. */
  json?: boolean;
  /** `false` skips the check against tenon.lock. */
  lock?: boolean;
}

/** The files of the catalog that contains the current directory. */
export function currentCatalogTree(): SourceTree {
  return folderTree(findCatalog(process.cwd()));
}

/** Compiles a catalog, by default the one that contains the current directory. Throws if it is invalid. */
export async function compileValidCatalog(
  options: CompileCatalogOptions = {},
  tree: SourceTree = currentCatalogTree(),
): Promise<Compilation & { tree: SourceTree }> {
  const { compilation } = await compileCached(tree, { lock: options.lock });
  await requireValid(compilation, tree, options);
  return { ...compilation, tree };
}

/** Prints the diagnostics to standard error, and ends the command with exit code 1 if any of them is an error. */
export async function requireValid(
  result: ValidationResult,
  tree: SourceTree,
  { json }: CompileCatalogOptions,
): Promise<void> {
  await printDiagnostics(result, tree, process.stderr);
  if (result.ok) return;
  if (json) VALIDATION_FORMATS.json(result);
  throw new UserError(summarizeValidation(result), 1);
}
