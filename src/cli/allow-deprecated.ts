// Compiles a catalog that still calls deprecated definitions. Such calls fail `validate`, but `audit` and `migrate`
// exist to fix them, and so have to work while they are there.

import type { Compilation, Diagnostic, ValidationResult } from '../compiler/index.ts';
import { AS_REPLACEMENT, compileCached } from '../compiler/index.ts';
import type { SourceTree } from '../source/tree.ts';
import { type CompileCatalogOptions, currentCatalogTree, requireValid } from './catalog.ts';

/** Keeps only the errors, except for references to deprecated definitions and the errors that `isAllowed` accepts. */
export function withoutDeprecationErrors(
  result: ValidationResult,
  isAllowed: (diagnostic: Diagnostic) => boolean = () => false,
): ValidationResult {
  const diagnostics = result.diagnostics.filter(
    (diagnostic) =>
      diagnostic.severity === 'error' && diagnostic.code !== 'deprecated-reference' && !isAllowed(diagnostic),
  );
  return { ...result, ok: diagnostics.length === 0, diagnostics };
}

/** Compiles the current catalog, and throws only for errors that a deprecation does not explain. */
export async function compileAllowingDeprecated(
  options: CompileCatalogOptions,
): Promise<Compilation & { tree: SourceTree }> {
  const tree = currentCatalogTree();
  const { compilation } = await compileCached(tree, { lock: false });
  await requireValid(withoutDeprecationErrors(compilation, isPolicyErrorOnReplacement), tree, options);
  return { ...compilation, tree };
}

/**
 * A policy on a deprecated tool also applies to its replacement. This function recognizes the errors that arise when
 * the policy's condition does not fit the replacement.
 */
function isPolicyErrorOnReplacement({ related = [] }: Diagnostic): boolean {
  return related.some(({ message }) => message.includes(AS_REPLACEMENT));
}
