import type { TestCase } from '../../plan/format/test.ts';
import { suggest } from '../../plan/suggest.ts';
import { childPlace, type Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import { DependencyTracker } from '../incremental/tracker.ts';
import type { DefinitionFile, Discovery } from '../parse/discover.ts';
import type { CatalogReader } from '../parse/reader.ts';
import { checkShape } from '../parse/shape.ts';
import { checkTestCase } from './case.ts';

/** A NAME.test.yaml file. Tests are no part of the plan, so they never change a release. */
export interface TestFile extends DefinitionFile {
  cases: TestCase[];
}

export function readTests(
  draft: DraftPlan,
  discovery: Discovery,
  reader: CatalogReader,
  report: Reporter,
  reuse = new DependencyTracker(),
): TestFile[] {
  return discovery.tests.map((found) => {
    const cases = reuse.keep(`tests ${found.file}`, () => readCases(found, draft, reader, report));
    if (!draft.plan.find(found) && !discovery.unlisted.has(found.kind)) reportOrphan(found, discovery, report);
    return { ...found, cases };
  });
}

function readCases(
  { kind, name, file }: DefinitionFile,
  draft: DraftPlan,
  reader: CatalogReader,
  report: Reporter,
): TestCase[] {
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
  return cases as TestCase[];
}

function reportOrphan({ kind, name, file }: DefinitionFile, { definitions }: Discovery, report: Reporter): void {
  const near = suggest(
    name,
    definitions.map((other) => other.name),
  );
  const meant = definitions.find((other) => other.name === near);
  const hint = meant && `For ${meant.kind} ${meant.name}, name it ${meant.file.replace(/\.ya?ml$/i, '.test.yaml')}.`;
  const message = `These tests are for the ${kind} \`${name}\`, and there is none.`;
  report({ code: 'orphan-test', at: { file, line: 1, column: 1 }, message, hint });
}
