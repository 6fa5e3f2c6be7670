// Validates a catalog, for both the command and the library.
import type { ValidationResult } from '../compiler/index.ts';
import { validateCached } from '../compiler/lazy.ts';
import type { SourceTree } from '../source/tree.ts';
import type { ValidateOptions } from './api.ts';
import { catalogTreeAt, findCatalogRoot } from './catalog.ts';

export interface ValidatedCatalog {
  validation: ValidationResult;
  /** The source files that the diagnostics refer to. */
  tree: SourceTree;
}

/** Implements `tenon validate` and the library's `validate()`. An unchanged catalog's result comes from the cache. */
export async function validateCatalog(directory: string, { ref }: ValidateOptions): Promise<ValidatedCatalog> {
  const tree = await catalogTreeAt(findCatalogRoot(directory), ref);
  return { validation: (await validateCached(tree)).result, tree };
}
