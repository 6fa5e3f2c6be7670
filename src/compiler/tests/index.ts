import type { TestCase } from '../../plan/format/test.ts';
import { refKey } from '../../plan/reference.ts';
import { suggest } from '../../plan/suggest.ts';
import { childPlace, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan, TrackedCatalog } from '../draft.ts';
import type { DefinitionFile, Discovery } from '../parse/discover.ts';
import type { CatalogReader } from '../parse/reader.ts';
import { checkShape } from '../parse/shape.ts';
import { checkTestCase } from './case.ts';

/** A NAME.test.yaml file. Tests are not part of the plan, so they never change a release. */
export interface TestFile extends DefinitionFile {
  cases: TestCase[];
}

/** Checks every test file. The function that it returns gives their tests. */
export function checkTests(
  catalog: TrackedCatalog,
  discovery: Discovery,
  reader: CatalogReader,
  report: Reporter,
): () => TestFile[] {
  // A file's path decides which definition it is for, so the task needs no other dependency for that.
  const files = new Map(discovery.tests.map((found) => [found.file, found]));
  const task = catalog.tracker.define('tests', (file) =>
    readTestFile(files.get(file) as DefinitionFile, catalog, reader, report),
  );
  const defined = new Set(files.size > 0 ? catalog.summaries().map(({ key }) => key) : []);
  for (const found of discovery.tests) {
    task.run(found.file);
    if (!defined.has(refKey(found)) && !discovery.unlisted.has(found.kind))
      reportOrphan(found, 'test', discovery, report);
  }
  return () => discovery.tests.map(({ file }) => task.get(file));
}

/** Reads and checks one test file. */
export function readTestFile(
  { kind, name, file }: DefinitionFile,
  draft: DraftPlan,
  reader: CatalogReader,
  report: Reporter,
): TestFile {
  const parsed = reader.parse(file);
  const cases = (parsed?.value != null && checkShape('test', file, parsed, report)) || [];
  const target = draft.plan.find({ kind, name });

  const names = new Map<string, number>();
  for (const [index, test] of cases.entries()) {
    if (!test) continue;
    const place = { file, path: [index] };
    if (target) checkTestCase(test, place, target, draft, report);
    const first = names.get(test.name);
    if (first === undefined) {
      names.set(test.name, index);
      continue;
    }
    const related = [{ at: { file, path: [first, 'name'] }, message: 'It is here.' }];
    const message = 'Another test in this file has the same name.';
    report({ code: 'invalid-test', at: childPlace(place, 'name'), message, related });
  }
  return { kind, name, file, cases: cases as TestCase[] };
}

/** Reports a NAME.test.yaml or NAME.eval.yaml file that has no definition. */
export function reportOrphan(
  { kind, name, file }: DefinitionFile,
  suffix: 'test' | 'eval',
  { definitions }: Discovery,
  report: Reporter,
): void {
  const near = suggest(
    name,
    definitions.map((other) => other.name),
  );
  const meant = definitions.find((other) => other.name === near);
  const hint =
    meant && `For ${meant.kind} ${meant.name}, name it ${meant.file.replace(/\.ya?ml$/i, `.${suffix}.yaml`)}.`;
  const message = `${suffix === 'test' ? 'These tests are' : 'This evaluation is'} for the ${kind} \`${name}\`, and there is none.`;
  report({ code: 'orphan-test', at: { file, line: 1, column: 1 }, message, hint });
}
