import { lockChange } from '../compiler/code/lock-change.ts';
import { LOCK_FILE } from '../compiler/code/lock-file.ts';
import { compile } from '../compiler/compile.ts';
import { updateHandlerTypes } from '../editor/handler-types.ts';
import { UserError } from '../plan/user-error.ts';
import { type FileChange, withChanges } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { compileValidCatalog } from './catalog.ts';

/**
 * Compiles the catalog as the changes would leave it, and refuses them unless it validates. Where they add a tool,
 * the new lock and handler types are added to them.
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
  // The new lock must not vouch, unseen, for other code that has changed.
  if ((await compile(tree)).diagnostics.some((finding) => finding.code === 'hash-drift')) {
    throw new UserError(
      `Nothing was written: ${LOCK_FILE} is out of date. Review the code, then run \`tenon lock\`.`,
      1,
    );
  }
  return [...changes, ...lockChange(tree, code).changes, ...updateHandlerTypes(tree, plan)];
}
