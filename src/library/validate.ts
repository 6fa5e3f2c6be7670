import { recallOrCompile } from '../compiler/cache/compile.ts';
import type { Verdict } from '../compiler/diagnostics/diagnostic.ts';
import type { SourceTree } from '../source/tree.ts';
import type { ValidateOptions } from './api.ts';
import { catalogTreeAt, findCatalogRoot } from './catalog.ts';

export interface ValidatedCatalog {
  verdict: Verdict;
  /** What the findings point into. */
  tree: SourceTree;
}

export async function validateCatalog(directory: string, { ref }: ValidateOptions): Promise<ValidatedCatalog> {
  const tree = await catalogTreeAt(findCatalogRoot(directory), ref);
  return { verdict: (await recallOrCompile(tree)).verdict, tree };
}
