// Writes the results of evaluations for a terminal.
import { indentedTableLines } from '../commands/render/table.ts';
import { oneLine } from '../commands/render/terminal.ts';
import { listFirstFew, pluralize } from '../plan/wording.ts';
import type { Usage } from './evaluator.ts';
import type { EvaluationSummary, ScoreSummary } from './summary.ts';

const ANSWER_WIDTH = 200;
const SHOWN_PROBLEMS = 5;

/** A share is shown as 0% or 100% only if it is exactly that. */
export function showPercent(share: number): string {
  const whole = Math.round(share * 100);
  const isNearEnd = (whole === 0 && share > 1e-9) || (whole === 100 && share < 1 - 1e-9);
  return `${isNearEnd ? Math.min(99.9, Math.max(0.1, Math.round(share * 1000) / 10)) : whole}%`;
}

export function showLatency(milliseconds: number): string {
  return milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

export function showCost(cost: number): string {
  return `${Number(cost.toPrecision(3))}`;
}

export function summaryLines({
  name,
  cases,
  errors,
  cost,
  latency,
  scores,
  worst,
  problems,
}: EvaluationSummary): string[] {
  const facts = [
    pluralize(cases, 'case'),
    ...(errors > 0 ? [pluralize(errors, 'error')] : []),
    ...(cost !== null && latency ? [`cost ${showCost(cost)}`] : []),
    ...(latency ? [`median ${showLatency(latency.median)}, 95th percentile ${showLatency(latency.p95)}`] : []),
  ];
  const worstLines = worst.flatMap((one) => {
    const low = Object.entries(one.scores).filter(([, score]) => score < 1);
    const why = one.failure
      ? `failed (${one.failure})`
      : low.map(([id, score]) => `${id} ${showPercent(score)}`).join(', ');
    return [`    ${oneLine(one.name, ANSWER_WIDTH)}: ${why}`, `      ${oneLine(one.answer, ANSWER_WIDTH)}`];
  });
  return [
    `${name}: ${facts.join(', ')}`,
    ...indentedTableLines(Object.entries(scores).map(([id, score]) => [id, ...scoreCells(score)])),
    ...(worst.length > 0 ? ['  Worst cases:', ...worstLines] : []),
    ...problemLines(problems).map((line) => `  ${line}`),
  ];
}

function scoreCells({ mean, low, high, require, ok }: ScoreSummary): string[] {
  const verdict =
    require === undefined ? '' : `${ok ? 'meets' : 'misses'} the required ${Number((require * 100).toFixed(2))}%`;
  if (mean === null) return ['no score', '', verdict];
  // A mean that only just misses must not look equal to what is required.
  const isClose = !ok && showPercent(mean) === showPercent(require as number);
  const shown = isClose ? `${Math.floor(mean * 10_000) / 100}%` : showPercent(mean);
  return [shown, `${showPercent(low as number)} to ${showPercent(high as number)}`, verdict];
}

export function problemLines(problems: EvaluationSummary['problems']): string[] {
  const lines = problems
    .slice(0, SHOWN_PROBLEMS)
    .map(({ message, cases }) => oneLine(`Error in ${listFirstFew(cases, 3)}: ${message.replaceAll('\n', ' ')}`));
  const more = problems.length - lines.length;
  return more > 0 ? [...lines, `And ${pluralize(more, 'other error')}.`] : lines;
}

export function usageLine({ requests, cached, spent }: Usage): string {
  const paid = spent > 0 ? `, which cost ${showCost(spent)}` : '';
  return `Sent ${pluralize(requests, 'request')}${paid}, and took ${pluralize(cached, 'reply', 'replies')} from the cache.`;
}
