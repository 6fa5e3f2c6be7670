// `tenon record --eval`: adds a run that was recorded as a test to its definition's evaluation, as a case.
import { stringify } from 'yaml';
import { type Compilation, compile, type Evaluation } from '../compiler/index.ts';
import type { Json } from '../expr/value.ts';
import { isOutsideStep, stepAt } from '../plan/address.ts';
import type { Definition } from '../plan/definition.ts';
import type { EvaluationCase } from '../plan/format/evaluation.ts';
import type { TestCase } from '../plan/format/test.ts';
import { agentsIn } from '../plan/model-use.ts';
import type { Plan } from '../plan/plan.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { UserError } from '../plan/user-error.ts';
import { type FileChange, withChanges } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { companionFileOf } from '../testing/record/save.ts';
import { appendLines } from '../yaml-edit/append.ts';
import { YamlEditor } from '../yaml-edit/editor.ts';
import { asItemList, toYamlItem, type YamlItem } from '../yaml-edit/item.ts';

/** A new evaluation starts with the one score that needs no knowledge of the definition. */
const FIRST_SCORE = { id: 'same', value: '${{ JSON.stringify(result) == JSON.stringify(case.expected) }}' };

/**
 * Returns the change only if the catalog is valid with it. Where the other cases have an `expected` and none is given,
 * the run's own result is taken.
 */
export async function caseFileChange(
  tree: SourceTree,
  compilation: Compilation,
  target: Ref,
  test: TestCase,
  expected: Json | undefined,
): Promise<FileChange> {
  const { plan, evaluations } = compilation;
  const evaluation = evaluations.find((one) => refKey(one) === refKey(target));
  if (evaluation?.cases.some((one) => one.case.name === test.name))
    throw new UserError(`${evaluation.file} already has a case named "${test.name}". Choose another with --name.`);
  const needsExpected = evaluation?.cases.some((one) => one.case.expected !== undefined) ?? true;
  const added = caseOf(plan, target, test, expected ?? (needsExpected ? test.expect?.output : undefined));
  const change = evaluation
    ? appendCase(tree, evaluation, added)
    : {
        path: companionFileOf(compilation, target, 'eval'),
        after: stringify({ cases: [added], scores: [FIRST_SCORE] }),
      };
  const { diagnostics } = await compile(withChanges(tree, [change]), { lock: false });
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (!error) return change;
  const hint = expected === undefined && needsExpected ? ' Say what the case expects with --expected.' : '';
  throw new UserError(`The run cannot be saved in ${change.path}, so nothing was written. ${error.message}${hint}`, 1);
}

/** Keeps the mocks of the outside world, and leaves the models to be asked. */
function caseOf(plan: Plan, target: Ref, test: TestCase, expected: Json | undefined): EvaluationCase {
  const { name, input, conversation, run } = test;
  const offered = new Set(plan.definitions().flatMap((one) => agentsIn(one).flatMap(({ steps }) => steps)));
  const mocks = Object.entries(test.mocks ?? {}).flatMap(([address, given]) => {
    const step = stepAt(plan, plan.find(target) as Definition, address);
    if (!step || !isOutsideStep(step)) return [];
    // A list would be used up if the model called the tool more often than it did in this run.
    return [[address, offered.has(step) ? [given].flat().at(-1) : given]];
  });
  const written = {
    name,
    input,
    conversation,
    expected,
    run,
    mocks: mocks.length > 0 ? Object.fromEntries(mocks) : undefined,
  };
  // The round trip through JSON removes the undefined fields.
  return JSON.parse(JSON.stringify(written));
}

function appendCase(tree: SourceTree, { file, cases }: Evaluation, added: EvaluationCase): FileChange {
  const path = cases[0]?.at.file ?? file;
  if (path === file) {
    const editor = new YamlEditor(tree);
    const list = editor.itemAt({ file, path: ['cases'] }) as YamlItem;
    list.value = [...asItemList(list), toYamlItem(added as Json)];
    return editor.changes()[0] as FileChange;
  }
  if (!/\.jsonl$/i.test(path))
    throw new UserError(
      `A recorded case has mocks, which do not fit the columns of ${path}. Keep the cases in a .jsonl file.`,
    );
  const before = (tree.read(path) as Buffer).toString();
  return { path, before, after: appendLines(before, `${JSON.stringify(added)}\n`) };
}
