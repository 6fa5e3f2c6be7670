// Appends a recorded test to its definition's test file.
import { Document, isScalar, isSeq, visit } from 'yaml';
import type { Compilation, RawDiagnostic } from '../../compiler/index.ts';
import { CatalogReader, originOf, parseYamlDocument, readTestFile } from '../../compiler/index.ts';
import { canonicalJson } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { TestCase } from '../../plan/format/test.ts';
import { folderOf, type Ref, refKey } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { type FileChange, withChanges } from '../../source/changes.ts';
import type { SourceTree } from '../../source/tree.ts';
import { runTest } from '../run.ts';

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
  const { file, pack } = originOf(plan.find(target) as Definition, compilation);
  const beside = pack ? `${folderOf(target.kind)}/${target.name}.yaml` : file;
  const path = existing?.file ?? beside.replace(/\.ya?ml$/i, '.test$&');
  const earlier = existing?.cases ?? [];
  if (earlier.some(({ name }) => name === test.name)) {
    throw new UserError(`${path} already has a test named "${test.name}". Choose another with --name.`);
  }
  const before = tree.read(path)?.toString();
  const change = { path, before, after: appendTest(before ?? '', test) };

  const refuse = (cause: string): never => {
    throw new UserError(`The run cannot be saved in ${path}, so nothing was written. ${cause}`, 1);
  };
  const report = ({ message }: RawDiagnostic): void => refuse(message);
  const reader = new CatalogReader(withChanges(tree, [change]), report);
  const source = readTestFile({ ...target, file: path }, compilation, reader, report);
  if (canonicalJson(source.cases) !== canonicalJson([...earlier, test]))
    return refuse('The file would not read back as it was meant.');
  const [failure] = (await runTest(compilation, { plan }, { source, index: earlier.length, test })).failures;
  return failure ? refuse(`The test would fail. ${failure.message}`) : change;
}

/**
 * Without quotes, these strings would be read as a merge key, or be rejected by the compiler as likely YAML mistakes.
 */
const NEEDS_QUOTES = /^<<$|\$\{\{|^\s|[^\S \n]/;

/**
 * Appends a test to the text of a file. The existing bytes are unchanged, and the new lines use the same line endings.
 */
export function appendTest(before: string, test: TestCase): string {
  const withLineEnds = (text: string): string => (before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
  const list = parseYamlDocument(before).contents;
  if (isSeq(list) && list.flow) {
    const last = list.items.at(-1);
    const at = last ? last.range[1] : list.range[0] + 1;
    return before.slice(0, at) + withLineEnds(`${last ? ',' : ''}\n  ${JSON.stringify(test)}`) + before.slice(at);
  }
  const at = /(?<=\n)\.\.\.(\s|$)/.exec(before)?.index ?? before.length;
  const head = before.slice(0, at);
  const indent = isSeq(list) ? (/ *$/.exec(before.slice(0, list.range[0]))?.[0] ?? '') : '';
  // After a block scalar that keeps its trailing newlines (`|+`), a blank line would become part of that scalar.
  const gap =
    (head.trim() === '' || head.endsWith('\n') ? '' : '\n') + (isSeq(list) && !/[|>]\d?\+/.test(head) ? '\n' : '');
  return head + withLineEnds(gap + yamlOf(test).replace(/[^\n]+/g, `${indent}$&`)) + before.slice(at);
}

function yamlOf(test: TestCase): string {
  const document = new Document([test], { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every((item) => isScalar(item) && String(item.value).length < 40);
    },
    Scalar(_key, scalar) {
      if (typeof scalar.value === 'string' && NEEDS_QUOTES.test(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
