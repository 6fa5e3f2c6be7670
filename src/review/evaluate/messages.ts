// Turns the comparisons of evaluations into the sentences and tables that `diff` prints.
import type { BothSides, EvaluationComparison, FlippedCase, ScoreComparison } from '../../evaluation/comparison.ts';
import { problemLines, showCost, showLatency, showPercent } from '../../evaluation/render.ts';
import { listFirstFew, pluralize } from '../../plan/wording.ts';
import type { ReportEntry } from '../diff/render/entry.ts';
import { type DiffReport, showRef } from '../diff/report.ts';

const HEADLINE_EVALUATIONS = 3;
const SHOWN_FLIPS = 5;
/** A smaller change in cost is left out of the verdict. */
const LEAST_COST_CHANGE = 0.05;

/** The verdicts that lead the report, the worst first. It is undefined if nothing was evaluated. */
export function evaluationHeadline({ evals = [] }: DiffReport): string | undefined {
  const shown = worstFirst(evals).slice(0, HEADLINE_EVALUATIONS).map(verdictOf);
  const more = evals.length - shown.length;
  return [...shown, ...(more > 0 ? [`and ${pluralize(more, 'other evaluation')}`] : [])].join('; ') || undefined;
}

export function evaluationEntries({ evals = [], unevaluated = [] }: DiffReport): ReportEntry[] {
  const names = listFirstFew(unevaluated.map(showRef), 20);
  return [
    ...worstFirst(evals).flatMap(entriesOf),
    ...(unevaluated.length > 0
      ? [{ text: `Not evaluated, since the base has no evaluation for them: ${names}.` }]
      : []),
  ];
}

function worstFirst(evals: EvaluationComparison[]): EvaluationComparison[] {
  const rank = ({ scores, errors }: EvaluationComparison): number => {
    const verdicts = Object.values(scores).map(({ verdict }) => verdict);
    return [verdicts.includes('worse'), errors > 0, verdicts.includes('better'), true].indexOf(true);
  };
  return evals.toSorted((a, b) => rank(a) - rank(b));
}

function verdictOf({ name, cases, errors, scores, cost }: EvaluationComparison): string {
  if (errors === cases) return `${name}: could not be evaluated`;
  const moves = (['worse', 'better'] as const).flatMap((wanted) =>
    Object.entries(scores)
      .filter(([, { verdict }]) => verdict === wanted)
      .map(([id, { base, head }]) => {
        const verb = wanted === 'worse' ? 'fell' : 'rose';
        return `${id} ${verb} from ${showPercent(base as number)} to ${showPercent(head as number)}`;
      }),
  );
  const change = relativeChange(cost) ?? 0;
  const [first, ...others] = [
    ...(moves.length > 0 ? moves : ['no score clearly changed']),
    ...(errors > 0 ? [`${errors} of ${cases} cases could not be evaluated`] : []),
    ...(Math.abs(change) >= LEAST_COST_CHANGE
      ? [`costs ${Math.round(Math.abs(change) * 100)}% ${change > 0 ? 'more' : 'less'}`]
      : []),
  ];
  return `${name}: ${[first, ...others.map((part, at) => (at === others.length - 1 ? `and ${part}` : part))].join(', ')}`;
}

function entriesOf(comparison: EvaluationComparison): ReportEntry[] {
  const { cases, errors, scores, cost, latency, flipped, problems } = comparison;
  const medians = { base: latency.base?.median ?? null, head: latency.head?.median ?? null };
  const table = [
    ['', 'Base', 'Head', 'Change (95% interval)', 'Verdict'],
    ...Object.entries(scores).map(([id, score]) => [id, ...scoreCells(score)]),
    ...amountRows('Cost', cost, showCost),
    ...amountRows('Median time', medians, showLatency),
  ];
  const fell = flipped.filter(({ base, head }) => head.value < base.value).length;
  const flips = flipped.length > 0 ? `, of which ${fell} got worse and ${flipped.length - fell} better` : '';
  return [
    { text: `${showRef(comparison)}, on ${pluralize(cases, 'case')}${flips}`, ...(errors < cases && { table }) },
    ...problemLines(problems).map((text) => ({ text })),
    ...flipped.slice(0, SHOWN_FLIPS).map(flipEntry),
  ];
}

function scoreCells({ base, head, difference, verdict, detectable }: ScoreComparison): string[] {
  if (base === null || head === null || !difference) return ['', '', '', 'no score'];
  const reach =
    detectable === null ? 'too few cases to show a drop' : `could show a drop of ${points(detectable)} points`;
  return [
    showPercent(base),
    showPercent(head),
    `${signed(points(difference.mean))} (${signed(points(difference.low))} to ${signed(points(difference.high))})`,
    verdict === 'unclear' ? `unclear; ${reach}` : verdict,
  ];
}

function amountRows(label: string, amounts: BothSides<number | null>, show: (amount: number) => string): string[][] {
  const { base, head } = amounts;
  const change = relativeChange(amounts);
  if (base === null || head === null) return [];
  return [[label, show(base), show(head), change === undefined ? '' : `${signed(points(change))}%`, '']];
}

function flipEntry({ name, score, base, head }: FlippedCase): ReportEntry {
  const answerOf = ({ answer, failure }: FlippedCase['base']): string =>
    (failure ? `Failed (${failure}): ${answer}` : answer).replace(/\s+/g, ' ');
  return {
    text: `${name}: ${score} went from ${showPercent(base.value)} to ${showPercent(head.value)}`,
    lines: [
      { sign: '-', text: answerOf(base) },
      { sign: '+', text: answerOf(head) },
    ],
  };
}

function relativeChange({ base, head }: BothSides<number | null>): number | undefined {
  return base && head !== null ? head / base - 1 : undefined;
}

function points(share: number): number {
  return Math.round(share * 100);
}

function signed(amount: number): string {
  return amount > 0 ? `+${amount}` : `${amount || 0}`;
}
