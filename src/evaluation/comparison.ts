// Compares the results of the same cases on two versions of a catalog, in the form that `tenon diff --eval` reports.
import { mean } from 'simple-statistics';
import type { Evaluation } from '../compiler/index.ts';
import { ownField } from '../expr/value.ts';
import type { Ref } from '../plan/reference.ts';
import type { CaseResult } from './evaluator.ts';
import { compareScores, type Estimate, type Verdict } from './statistics.ts';
import {
  costOf,
  type EvaluationSummary,
  independentGroups,
  latencyOf,
  meanScore,
  problemsOf,
  scoreIdsOf,
} from './summary.ts';
import type { Trial } from './trial.ts';

/** One value for the old version of the catalog, and one for the new. */
export interface BothSides<T> {
  base: T;
  head: T;
}

/** The results of one evaluation, with the cases of both sides in the same order. */
export interface PairedResults extends BothSides<CaseResult[]> {
  target: Ref;
  evaluation: Evaluation;
}

/** The means, the difference and `detectable` are null if no case has the score on both sides. */
export interface ScoreComparison extends BothSides<number | null> {
  verdict: Verdict;
  difference: Estimate | null;
  /** The smallest drop that these cases would show four times in five. */
  detectable: number | null;
}

export interface FlippedCase extends BothSides<{ value: number; answer: string; failure?: string }> {
  name: string;
  /** The score that moved most. */
  score: string;
}

export interface EvaluationComparison extends Ref, Pick<EvaluationSummary, 'cases' | 'errors' | 'problems'> {
  scores: Record<string, ScoreComparison>;
  cost: BothSides<EvaluationSummary['cost']>;
  latency: BothSides<EvaluationSummary['latency']>;
  /** The cases with a score that moved by a half or more. Those that fell come first. */
  flipped: FlippedCase[];
}

type CasePair = BothSides<CaseResult> & Pick<CaseResult, 'case'>;

const LEAST_FLIP = 0.5;

/** All the scores of all the evaluations are tested together, so that more of them do not mean more false alarms. */
export function compareEvaluations(all: PairedResults[]): EvaluationComparison[] {
  const paired = all.map((results) => {
    const pairs = pairsWithoutErrors(results);
    const groups = independentGroups(pairs);
    return { results, pairs, scores: scoreIdsOf(results.evaluation).map((id) => ({ id, ...valuesOf(groups, id) })) };
  });
  const measured = paired.flatMap(({ scores }) => scores).filter(({ base }) => base.length > 0);
  const tests = compareScores(measured.map(({ base, head }) => head.map((one, at) => one - (base[at] as number))));
  return paired.map(({ results: { target, evaluation, base, head }, pairs, scores }) => {
    const compared = scores.map((score): [string, ScoreComparison] => {
      const test = tests[measured.indexOf(score)];
      if (!test) return [score.id, { base: null, head: null, verdict: 'unclear', difference: null, detectable: null }];
      return [score.id, { base: mean(score.base), head: mean(score.head), ...test }];
    });
    const [before, after] = [pairs.map((pair) => pair.base), pairs.map((pair) => pair.head)];
    return {
      name: target.name,
      kind: target.kind,
      cases: base.length,
      errors: base.length - pairs.length,
      scores: Object.fromEntries(compared),
      cost: { base: costOf(before), head: costOf(after) },
      latency: { base: latencyOf(before), head: latencyOf(after) },
      flipped: flippedCases(pairs, scoreIdsOf(evaluation)),
      problems: problemsOf(head.map((one, at) => (one.error === undefined ? onBase(base[at] as CaseResult) : one))),
    };
  });
}

function pairsWithoutErrors({ base, head }: PairedResults): CasePair[] {
  return base
    .map((before, at): CasePair => ({ case: before.case, base: before, head: head[at] as CaseResult }))
    .filter((pair) => pair.base.error === undefined && pair.head.error === undefined);
}

function onBase(result: CaseResult): CaseResult {
  return result.error === undefined ? result : { ...result, error: `On the base: ${result.error}` };
}

/** One score's mean in each group of cases that has it on both sides. */
function valuesOf(groups: CasePair[][], id: string): BothSides<number[]> {
  const values: BothSides<number[]> = { base: [], head: [] };
  for (const group of groups) {
    const [base, head] = (['base', 'head'] as const).map((side) =>
      meanScore(
        group.map((pair) => pair[side]),
        id,
      ),
    );
    if (base === undefined || head === undefined) continue;
    values.base.push(base);
    values.head.push(head);
  }
  return values;
}

function flippedCases(pairs: CasePair[], ids: string[]): FlippedCase[] {
  const changeOf = ({ base, head }: FlippedCase): number => head.value - base.value;
  return pairs
    .flatMap((pair) => {
      const moves = ids.flatMap((id) => moveOf(pair, id) ?? []).sort((a, b) => changeOf(a) - changeOf(b));
      // A case that fell in one score is shown for that, whatever else rose.
      return moves[0] && changeOf(moves[0]) < 0 ? moves[0] : moves.slice(-1);
    })
    .sort((a, b) => changeOf(a) - changeOf(b));
}

function moveOf({ case: { name }, base, head }: CasePair, score: string): FlippedCase | undefined {
  const [before, after] = [meanScore([base], score), meanScore([head], score)];
  if (before === undefined || after === undefined || Math.abs(after - before) < LEAST_FLIP) return undefined;
  // Of several repeats, the one whose score is nearest to their mean speaks for the side.
  const typical = ({ trials }: CaseResult, value: number): FlippedCase['base'] => {
    const distance = ({ scores }: Trial): number => Math.abs((ownField(scores, score) ?? 2) - value);
    const { answer, failure } = trials.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return { value, answer, failure };
  };
  return { name, score, base: typical(base, before), head: typical(head, after) };
}
