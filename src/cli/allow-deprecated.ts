import { SUCCEEDS } from '../compiler/check/policies.ts';
import type { Compilation } from '../compiler/compile.ts';
import type { Diagnostic, ValidationResult } from '../compiler/diagnostics/diagnostic.ts';
import { compileCached } from '../compiler/incremental/disk-cache.ts';
import type { SourceTree } from '../source/tree.ts';
import { type CompileCatalogOptions, currentCatalogTree, requireValid } from './catalog.ts';

/** The errors of a catalog, apart from calls of what is deprecated. */
export function withoutDeprecationErrors(
  verdict: ValidationResult,
  alsoTolerated: (one: Diagnostic) => boolean = () => false,
): ValidationResult {
  const diagnostics = verdict.diagnostics.filter(
    (one) => one.severity === 'error' && one.code !== 'deprecated-reference' && !alsoTolerated(one),
  );
  return { ...verdict, ok: diagnostics.length === 0, diagnostics };
}

/** For the commands that help with a deprecation, and so must work while it fails `validate`. */
export async function compileAllowingDeprecated(
  options: CompileCatalogOptions,
): Promise<Compilation & { tree: SourceTree }> {
  const tree = currentCatalogTree();
  const { compilation } = await compileCached(tree, { lock: false });
  await requireValid(withoutDeprecationErrors(compilation, isPolicyErrorOnReplacement), tree, options);
  return { ...compilation, tree };
}

/** A policy's condition that was written for a tool, and is now checked against its successor too. */
function isPolicyErrorOnReplacement({ related = [] }: Diagnostic): boolean {
  return related.some(({ message }) => message.includes(SUCCEEDS));
}
