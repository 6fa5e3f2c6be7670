// `diff --eval`: runs the base's evaluations on both versions of the catalog, for the definitions that a change reaches.
import { compareEvaluations, type EvaluationComparison } from '../../evaluation/comparison.ts';
import type { CaseResult, Evaluator } from '../../evaluation/evaluator.ts';
import { checkValues } from '../../evaluation/preflight.ts';
import type { EvaluationJob } from '../../evaluation/trial.ts';
import { agentsIn } from '../../plan/model-use.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import type { DiffReport } from '../diff/report.ts';
import type { DiffSides } from '../diff/sides.ts';
import { type SelectedEvaluation, selectEvaluations } from './selection.ts';
import { readsSensitiveData, untrustedReason, withoutAnswers } from './trust.ts';

export interface EvaluateOptions {
  evaluator: Evaluator;
  environment: string | undefined;
  /** Whether keys and secrets may go where only the new version sends them. */
  trustModels: boolean;
}

/** Returns the parts that `--eval` adds to a report. The head must be valid. */
export async function evaluateChange(
  sides: DiffSides,
  { changes, affected }: DiffReport,
  options: EvaluateOptions,
): Promise<Required<Pick<DiffReport, 'evals' | 'unevaluated'>>> {
  const reached = new Set([...changes, ...affected].map((one) => refKey(one as Ref)));
  const selected = selectEvaluations(sides, reached);
  const evaluated = new Set(selected.map(({ target }) => target));
  const unevaluated = sides.head.plan
    .definitions()
    .filter((one) => reached.has(refKey(one)) && agentsIn(one).length > 0 && !evaluated.has(one))
    .map(({ kind, name }) => ({ kind, name }));
  return { evals: await compareSelected(selected, sides, reached, options), unevaluated };
}

async function compareSelected(
  selected: SelectedEvaluation[],
  sides: DiffSides,
  reached: Set<string>,
  { evaluator, environment, trustModels }: EvaluateOptions,
): Promise<EvaluationComparison[]> {
  const { base, head } = sides;
  const refusals = selected.map(
    (one) => baseProblem(one, sides) ?? (trustModels ? undefined : untrustedReason(one, sides, reached, environment)),
  );
  const [before, after] = [evaluator.versionOf(base, base.tree), evaluator.versionOf(head, head.tree)];
  const jobs = selected
    .filter((_, at) => refusals[at] === undefined)
    .flatMap(({ evaluation, target, inHead }): EvaluationJob[] => [
      { evaluation, target: evaluation, subject: before, grader: before },
      { evaluation: inHead, target, subject: after, grader: before },
    ]);
  const results = await evaluator.run(jobs);
  const comparisons = compareEvaluations(
    selected.map(({ evaluation, target }, at) => {
      const error = refusals[at];
      const next = (): CaseResult[] =>
        error ? evaluation.cases.map((one) => ({ ...one, trials: [], error })) : (results.shift() as CaseResult[]);
      return { target, evaluation, base: next(), head: next() };
    }),
  );
  return comparisons.map((one, at) =>
    readsSensitiveData(selected[at] as SelectedEvaluation, sides) ? withoutAnswers(one) : one,
  );
}

function baseProblem({ evaluation }: SelectedEvaluation, { base }: DiffSides): string | undefined {
  const [error] = base.ok
    ? checkValues(base, [evaluation])
    : base.diagnostics.filter((one) => one.severity === 'error');
  return (
    error && `The base is not valid, so there is nothing to compare with. ${error.file}:${error.line}: ${error.message}`
  );
}
