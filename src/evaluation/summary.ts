// Sums up the results of one evaluation, in the form that `tenon eval --json` prints.
import { mean, quantileSorted } from 'simple-statistics';
import type { Evaluation } from '../compiler/index.ts';
import { addCost } from '../engine/agent/spending.ts';
import { canonicalJson, ownField } from '../expr/value.ts';
import { groupBy } from '../plan/collections.ts';
import type { Kind } from '../plan/reference.ts';
import type { CaseResult } from './evaluator.ts';
import { estimateMean } from './statistics.ts';
import type { Trial } from './trial.ts';

export interface ScoreSummary {
  /** These three are null if no case has the score. */
  mean: number | null;
  low: number | null;
  high: number | null;
  /** The lowest mean that passes. */
  require?: number;
  ok: boolean;
}

export interface EvaluationSummary {
  name: string;
  kind: Kind;
  ok: boolean;
  cases: number;
  /** How many cases could not be run or scored. They count for no score, and fail the evaluation. */
  errors: number;
  /** What the runs cost, as if no reply were cached. It is null if a model has no price. */
  cost: number | null;
  /** In milliseconds a run. It is null if no case was run. */
  latency: { median: number; p95: number } | null;
  scores: Record<string, ScoreSummary>;
  /** The cases with the lowest scores, each with its worst trial. */
  worst: ({ name: string } & Pick<Trial, 'scores' | 'answer' | 'failure'>)[];
  /** Each distinct error, with the names of the cases that had it. */
  problems: { message: string; cases: string[] }[];
}

const WORST_CASES = 5;
/** A mean of 9 in 10 must pass `require: 0.9`, however its sum was rounded. */
const TOLERANCE = 1e-9;

export function summarize(evaluation: Evaluation, results: CaseResult[]): EvaluationSummary {
  const groups = independentGroups(results);
  const scores = scoreIdsOf(evaluation).map((id): [string, ScoreSummary] => {
    const values = groups.flatMap((group) => meanScore(group, id) ?? []);
    const estimate = values.length > 0 ? estimateMean(values) : { mean: null, low: null, high: null };
    const least = ownField(evaluation.require, id);
    const ok = least === undefined || (estimate.mean !== null && estimate.mean >= least - TOLERANCE);
    return [id, { ...estimate, ...(least !== undefined && { require: least }), ok }];
  });
  const problems = problemsOf(results);
  return {
    name: evaluation.name,
    kind: evaluation.kind,
    ok: problems.length === 0 && scores.every(([, { ok }]) => ok),
    cases: results.length,
    errors: results.filter(({ error }) => error !== undefined).length,
    cost: costOf(results),
    latency: latencyOf(results),
    scores: Object.fromEntries(scores),
    worst: worstOf(results),
    problems,
  };
}

export function scoreIdsOf({ scoring }: Evaluation): string[] {
  return scoring.body.steps.map(({ id }) => id);
}

/** Groups the cases that run the same. They get the same replies from the cache, so together they count as one case. */
export function independentGroups<T extends Pick<CaseResult, 'case'>>(results: T[]): T[][] {
  return [...groupBy(results, ({ case: { name: _name, expected: _expected, ...run } }) => canonicalJson(run)).values()];
}

/** The mean over all the trials of these cases, or undefined if none has the score. */
export function meanScore(results: CaseResult[], id: string): number | undefined {
  const values = results.flatMap(({ trials }) => trials.flatMap(({ scores }) => ownField(scores, id) ?? []));
  return values.length > 0 ? mean(values) : undefined;
}

export function costOf(results: CaseResult[]): number | null {
  const costs = results.flatMap(({ trials }) => trials.map(({ cost }) => cost));
  return costs.includes(null) ? null : (costs as number[]).reduce(addCost, 0);
}

export function latencyOf(results: CaseResult[]): EvaluationSummary['latency'] {
  const sorted = results.flatMap(({ trials }) => trials.map(({ latency }) => latency)).sort((a, b) => a - b);
  const at = (share: number): number => Math.round(quantileSorted(sorted, share));
  return sorted.length > 0 ? { median: at(0.5), p95: at(0.95) } : null;
}

export function problemsOf(results: CaseResult[]): EvaluationSummary['problems'] {
  const byMessage = groupBy(
    results.filter(({ error }) => error !== undefined),
    ({ error }) => error as string,
  );
  return [...byMessage].map(([message, cases]) => ({ message, cases: cases.map((one) => one.case.name) }));
}

function worstOf(results: CaseResult[]): EvaluationSummary['worst'] {
  const shortfall = ({ scores }: Trial): number => Object.values(scores).reduce((sum, score) => sum + 1 - score, 0);
  return results
    .map((result) => ({ result, total: result.trials.reduce((sum, trial) => sum + shortfall(trial), 0) }))
    .filter(({ total }) => total > 0)
    .sort((a, b) => b.total - a.total)
    .slice(0, WORST_CASES)
    .map(({ result }) => {
      const { scores, answer, failure } = result.trials.reduce((a, b) => (shortfall(b) > shortfall(a) ? b : a));
      return { name: result.case.name, scores, answer, failure };
    });
}
