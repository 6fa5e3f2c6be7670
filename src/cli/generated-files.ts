// Keeps tenon.lock and tenon.d.ts up to date when a command edits the catalog.
import { compile, LOCK_FILE, lockChange } from '../compiler/index.ts';
import { updateHandlerTypes } from '../editor/handler-types.ts';
import { UserError } from '../plan/user-error.ts';
import { type FileChange, withChanges } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { compileValidCatalog } from './catalog.ts';

/**
 * Checks that the catalog would be valid after the changes, and throws if not. If the changes touch a tool or its code,
 * the result also has the updates to the generated files, tenon.lock and tenon.d.ts.
 */
export async function withGeneratedFiles(
  tree: SourceTree,
  changes: FileChange[],
  json?: boolean,
): Promise<FileChange[]> {
  const after = withChanges(tree, changes);
  const { plan, code } = await compileValidCatalog({ json, lock: false }, after);
  const isCode = (path: string): boolean => path.startsWith('tools/') || code.modules.has(path) || code.files.has(path);
  if (!changes.some(({ path }) => isCode(path))) return changes;
  // Rewriting the lock would also accept other code that has changed, without anyone having reviewed that code.
  if ((await compile(tree)).diagnostics.some((diagnostic) => diagnostic.code === 'hash-drift')) {
    throw new UserError(
      `Nothing was written: ${LOCK_FILE} is out of date. Review the code, then run \`tenon lock\`.`,
      1,
    );
  }
  return [...changes, ...lockChange(tree, code).changes, ...updateHandlerTypes(tree, plan)];
}
