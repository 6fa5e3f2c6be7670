// Appends a recorded test to its definition's test file.

import type { Compilation, RawDiagnostic } from '../../compiler/index.ts';
import { CatalogReader, originOf, readTestFile } from '../../compiler/index.ts';
import { canonicalJson } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { TestCase } from '../../plan/format/test.ts';
import { folderOf, type Ref, refKey } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { type FileChange, withChanges } from '../../source/changes.ts';
import type { SourceTree } from '../../source/tree.ts';
import { appendListItem } from '../../yaml-edit/append.ts';
import { runTest } from '../run.ts';

/** Where a definition's first test or evaluation goes. That of a pack's definition goes into the catalog itself. */
export function companionFileOf(compilation: Compilation, target: Ref, suffix: 'test' | 'eval'): string {
  const { file, pack } = originOf(compilation.plan.find(target) as Definition, compilation);
  const definitionFile = pack ? `${folderOf(target.kind)}/${target.name}.yaml` : file;
  return definitionFile.replace(/\.ya?ml$/i, `.${suffix}$&`);
}

/**
 * The file change that adds a test. It is returned only once the new file has been parsed again and the test has
 * passed.
 */
export async function testFileChange(
  tree: SourceTree,
  compilation: Compilation,
  target: Ref,
  test: TestCase,
): Promise<FileChange> {
  const { plan, tests } = compilation;
  const existing = tests.find((one) => refKey(one) === refKey(target));
  const path = existing?.file ?? companionFileOf(compilation, target, 'test');
  const earlier = existing?.cases ?? [];
  if (earlier.some(({ name }) => name === test.name)) {
    throw new UserError(`${path} already has a test named "${test.name}". Choose another with --name.`);
  }
  const before = tree.read(path)?.toString();
  const change = { path, before, after: appendListItem(before ?? '', test) };

  const failToSave = (reason: string): never => {
    throw new UserError(`The run cannot be saved in ${path}, so nothing was written. ${reason}`, 1);
  };
  const report = ({ message }: RawDiagnostic): void => failToSave(message);
  const reader = new CatalogReader(withChanges(tree, [change]), report);
  const source = readTestFile({ ...target, file: path }, compilation, reader, report);
  if (canonicalJson(source.cases) !== canonicalJson([...earlier, test]))
    return failToSave('The file would not read back as it was meant.');
  const [failure] = (await runTest(compilation, { plan }, { source, index: earlier.length, test })).failures;
  return failure ? failToSave(`The test would fail. ${failure.message}`) : change;
}
