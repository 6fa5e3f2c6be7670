// Reads and checks the NAME.eval.yaml files. Like tests, they are not part of the plan, and never change a release.
import { callsOf } from '../../plan/call-graph.ts';
import type { Definition, Workflow } from '../../plan/definition.ts';
import type { RawEvaluation } from '../../plan/format/evaluation.ts';
import type { TestCase } from '../../plan/format/test.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import type { CatalogTypes } from '../check/index.ts';
import { childPlace, didYouMean, keyPlace, type Place, type Reporter } from '../diagnostics/diagnostic.ts';
import type { TrackedCatalog } from '../draft.ts';
import { ReferenceChecker } from '../link/references.ts';
import { type LowerContext, type OpenFile, openFile } from '../lower/lowering.ts';
import type { DefinitionFile, Discovery } from '../parse/discover.ts';
import { checkTestCase } from '../tests/case.ts';
import { reportOrphan } from '../tests/index.ts';
import { firstReports, type LocatedCase, placeInCase, readCases } from './cases.ts';
import { checkScores, lowerScores } from './scores.ts';

/** The kind and name are those of the definition that is evaluated. */
export interface Evaluation extends DefinitionFile {
  cases: LocatedCase[];
  repeat: number;
  mocks: NonNullable<TestCase['mocks']>;
  live: string[];
  /** Its steps are the scores, and its result has each under its id. */
  scoring: Workflow;
  require: Record<string, number>;
}

interface EvaluationContext extends LowerContext {
  catalog: TrackedCatalog;
  typing: CatalogTypes;
  /** Made on demand, since it depends on every definition. */
  references(): ReferenceChecker;
}

/** Checks every evaluation. The function that it returns gives them. */
export function checkEvaluations(
  catalog: TrackedCatalog,
  typing: CatalogTypes,
  discovery: Discovery,
  lowerContext: LowerContext,
): () => Evaluation[] {
  const { report } = lowerContext;
  const { evaluations, unlisted } = discovery;
  const byKey = (): Map<string, Ref> => new Map(catalog.summaries().map((summary) => [summary.key, summary]));
  const getUnlisted = catalog.tracker.input('kinds unlisted for evaluations', [...unlisted]);
  const references = (): ReferenceChecker => new ReferenceChecker(byKey(), getUnlisted(), report);
  const context = { ...lowerContext, catalog, typing, references };
  const files = new Map(evaluations.map((found) => [found.file, found]));
  const task = catalog.tracker.define('evaluation', (file) =>
    readEvaluation(files.get(file) as DefinitionFile, context),
  );

  const defined = new Set(files.size > 0 ? byKey().keys() : []);
  const firstFiles = new Map<string, string>();
  for (const found of evaluations) {
    task.run(found.file);
    if (!defined.has(refKey(found)) && !unlisted.has(found.kind)) reportOrphan(found, 'eval', discovery, report);
    const first = firstFiles.get(refKey(found));
    const message = `${first} already evaluates the ${found.kind} \`${found.name}\`.`;
    if (first) report({ code: 'duplicate-name', at: { file: found.file, line: 1, column: 1 }, message });
    else firstFiles.set(refKey(found), found.file);
  }
  return () => evaluations.map(({ file }) => task.get(file));
}

function readEvaluation({ kind, name, file }: DefinitionFile, context: EvaluationContext): Evaluation {
  const { catalog, typing, report } = context;
  const source = openFile('eval', file, context);
  const { raw, top, lowering } = source;
  const target = catalog.plan.find({ kind, name });
  const types = target ? { input: typing.inputOf(target), result: typing.outputOf(target) } : undefined;
  const isUsable = types && types.input.kind !== 'error';
  // Without the input's type, a table's columns cannot be told from misspelt ones.
  const list = isUsable ? readCases(source, types, context) : { cases: [], isWhole: false };
  const scoring = lowerScores(name, source);
  const { repeat = 1, mocks = {}, require = {} } = raw;
  const live = (raw.live ?? []).map((tool) => tool.normalize('NFC'));
  const evaluation = { kind, name, file, cases: list.cases, repeat, mocks, live, scoring, require };

  if (target) checkCases(evaluation, target, top, context);
  checkLiveTools(live, source, context);
  checkScoreCalls(evaluation, context);
  if (!lowering.hasUnknownSteps && raw.scores) {
    checkScores(scoring, target, list, catalog, typing, report);
    checkRequire(evaluation, top, report);
  }
  return evaluation;
}

/** Checks the mocks and the other keys that cases share with tests. */
function checkCases(
  { name, mocks, cases }: Evaluation,
  target: Definition,
  top: Place,
  context: EvaluationContext,
): void {
  checkTestCase({ name, mocks }, top, target, context.catalog, context.report);
  const report = firstReports(context.report);
  for (const one of cases) {
    checkTestCase(one.case, top, target, context.catalog, ({ at, replacement: _, ...diagnostic }) =>
      report({ ...diagnostic, at: placeInCase(one, at as Place) }),
    );
  }
}

function checkLiveTools(live: string[], { top }: OpenFile<RawEvaluation>, context: EvaluationContext): void {
  live.forEach((name, index) => {
    const at = childPlace(top, 'live', index);
    const tool = context.catalog.plan.find({ kind: 'tool', name });
    if (!tool) context.references().check({ kind: 'tool', name }, at);
    if (tool?.kind !== 'tool' || tool.effect === 'read' || context.origins.isBroken(tool)) return;
    const message = `Only a read tool may run in an evaluation, and the effect of \`${name}\` is ${tool.effect}.`;
    context.report({ code: 'invalid-value', at, message, hint: 'Give it a mock.' });
  });
}

function checkScoreCalls({ scoring, live }: Evaluation, context: EvaluationContext): void {
  const { catalog, origins, report } = context;
  for (const { target } of callsOf(scoring)) {
    const [callee, at] = [catalog.plan.find(target), origins.of(target)];
    if (!callee) context.references().check(target, at);
    else if (callee.deprecated) {
      const { use } = callee.deprecated;
      const message = `The ${target.kind} \`${target.name}\` is deprecated${use ? ` in favour of \`${use}\`` : ''}.`;
      report({ code: 'deprecated-reference', at, message, replacement: use });
    } else if (callee.kind === 'tool' && !live.includes(callee.name)) {
      const message = `A score can call only the tools under \`live\`, and \`${callee.name}\` is not there.`;
      report({ code: 'invalid-value', at, message });
    }
  }
}

function checkRequire({ scoring, require }: Evaluation, top: Place, report: Reporter): void {
  const ids = scoring.body.steps.map(({ id }) => id);
  for (const id of Object.keys(require).filter((one) => !ids.includes(one))) {
    const at = keyPlace(childPlace(top, 'require', id));
    report({ code: 'unknown-step', at, message: `There is no score \`${id}\`.`, ...didYouMean(id, ids) });
  }
}
