// Formats the result of `stats` as text: a summary, then a set of tables for each workflow.
import { pluralize } from '../../plan/wording.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { formatFeedback } from '../../runtime/observe/rollout-wording.ts';
import type {
  ArmStats,
  ConversationCounts,
  DurationStats,
  EventCounts,
  Stats,
  StepStats,
  WorkflowStats,
} from '../../runtime/observe/stats/types.ts';
import {
  formatCost,
  formatElapsed,
  formatPercent,
  releaseLabels,
  stepActionLabel,
  TIME_LABELS,
  totalTokens,
} from '../../runtime/observe/wording.ts';
import { indentedTableLines } from './table.ts';
import { oneLine } from './terminal.ts';

const NOUNS = { retries: 'retry', fallbacks: 'fallback', rollbacks: 'rollback', undos: 'undo', turns: 'turn' };
const MAX_CODES = 3;

export function statsLines(stats: Stats): string[] {
  return [...windowLines(stats), ...stats.workflows.flatMap((workflow) => ['', ...workflowLines(workflow)])];
}

function windowLines({ window, first, last, runs, cost, left_out: { pruned, unreadable } }: Stats): string[] {
  const { name, release, since, until } = window;
  const filters = `${name === null ? '' : ` of ${name}`}${release === null ? '' : ` on release ${release}`}`;
  const span = `${since === null ? '' : `from ${formatTime(since)} `}until ${formatTime(until)}`;
  const starts = first && last ? `, started from ${formatTime(first)} to ${formatTime(last)}` : '';
  return [
    oneLine(`Window: runs${filters} that started ${span}`),
    `Counted: ${pluralize(runs, 'run')}${starts}`,
    ...(cost === undefined ? [] : [`Cost: ${formatCost(cost)}`]),
    ...(pruned > 0 ? [`Left out: ${pluralize(pruned, 'pruned run')}`] : []),
    ...(unreadable > 0 ? [`Left out: ${pluralize(unreadable, 'run')} whose release cannot be read`] : []),
  ];
}

function workflowLines(workflow: WorkflowStats): string[] {
  const { kind, name, runs, statuses, time, steps, splits, policies, checks_never_failed: checks } = workflow;
  const statusCounts = Object.entries(statuses).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []));
  const counts = [...conversationCounts(workflow), ...countsOf(workflow)];
  const times = Object.entries(time).map(([key, durations]) => [
    TIME_LABELS[key as keyof typeof TIME_LABELS],
    ...medianAndP95(durations),
    formatPercent(durations.total, time.elapsed.total),
  ]);
  const notes = releaseLabels(steps);
  const hasCost = workflow.cost !== undefined;
  const { releases } = workflow;
  const hasFeedback = releases.some(({ feedback }) => feedback);
  const tables = [
    table(['TIME OF ENDED RUNS', 'MEDIAN', 'P95', 'SHARE'], time.elapsed.count > 0 ? times : []),
    table(
      ['STEP', 'KIND', 'ATTEMPTS', 'FAILED', 'MEDIAN', 'P95', ''],
      steps.map((step) => stepRow(step, notes.get(step))),
    ),
    table(
      ['RELEASE', 'RUNS', 'FAILED', ...(hasCost ? ['COST', 'COST EACH'] : []), hasFeedback ? 'FEEDBACK' : ''],
      (hasCost || hasFeedback || releases.length > 1 ? releases : []).map(
        ({ release, runs: count, failed, feedback, cost }) => [
          shortReleaseId(release),
          count,
          failed,
          ...(hasCost ? [costEach(cost, 1), costEach(cost, count)] : []),
          hasFeedback ? formatFeedback(feedback) : '',
        ],
      ),
    ),
    ...splits.map(({ step, arms }) =>
      table(
        [
          `ARM OF ${step}`,
          'RUNS',
          'RUNS FAILED',
          'TAKEN',
          'FAILED',
          'MEDIAN',
          'P95',
          'TOKENS EACH',
          hasCost ? 'COST EACH' : '',
        ],
        arms.map((arm) => [
          ...armRow(
            arm,
            arms.reduce((sum, { taken }) => sum + taken, 0),
          ),
          hasCost ? costEach(arm.cost, arm.taken) : '',
        ]),
      ),
    ),
    table(
      ['POLICY', 'TOOL', 'ALLOWED', 'HELD', 'DENIED'],
      policies.map(({ policy, tool, allow, approve, deny }) => [policy ?? '(default)', tool, allow, approve, deny]),
    ),
    table(
      ['CHECK THAT NEVER FAILED', 'PASSED'],
      checks.map(({ step, passed }) => [step, passed]),
    ),
  ];
  return [
    `${kind} ${name}: ${pluralize(runs, 'run')} (${statusCounts.join(', ')})`,
    ...(counts.length > 0 ? [`  ${counts.join(', ')}`] : []),
    ...tables.flat(),
  ];
}

function table(header: string[], rows: (string | number)[][]): string[] {
  if (rows.length === 0) return [];
  return ['', ...indentedTableLines([header, ...rows.map((row) => row.map(String))])];
}

function stepRow(step: StepStats, releases?: string): (string | number)[] {
  const { attempts, failed, errors, skipped, stopped, people } = step;
  const notes = [
    releases,
    ...errors.slice(0, MAX_CODES).map(({ code, count }) => `${count} × ${oneLine(code, 40)}`),
    ...countsOf(step),
    skipped > 0 && `${skipped} skipped`,
    stopped > 0 && `${stopped} stopped`,
    people.count > 0 && `people: median ${formatElapsed(people.median)}, p95 ${formatElapsed(people.p95)}`,
  ];
  return [
    step.step,
    stepActionLabel(step),
    attempts,
    failed,
    ...medianAndP95(step.time_without_people),
    notes.filter(Boolean).join(', '),
  ];
}

/** Formats one arm (one alternative) of a `split` step. */
function armRow(
  { arm, runs, failed_runs: failedRuns, taken, failed, time, tokens }: ArmStats,
  allTaken: number,
): (string | number)[] {
  const countWithShare = (count: number, whole: number): string =>
    count > 0 ? `${count} (${formatPercent(count, whole)})` : '0';
  const tokensEach = totalTokens(tokens) > 0 ? Math.round(totalTokens(tokens) / taken) : '-';
  return [
    arm,
    runs,
    countWithShare(failedRuns, runs),
    countWithShare(taken, allTaken),
    countWithShare(failed, taken),
    ...medianAndP95(time),
    tokensEach,
  ];
}

function conversationCounts({ conversations = 0, messages = 0 }: ConversationCounts): string[] {
  return messages > 0 ? [`${pluralize(messages, 'message')} in ${pluralize(conversations, 'conversation')}`] : [];
}

function countsOf(counts: EventCounts): string[] {
  const { reopened, tokens, cost } = counts;
  const named = Object.entries(NOUNS).flatMap(([plural, noun]) => {
    const count = counts[plural as keyof typeof NOUNS];
    return count > 0 ? pluralize(count, noun, plural) : [];
  });
  return [
    ...(reopened > 0 ? [`${reopened} reopened`] : []),
    ...named,
    ...(totalTokens(tokens) > 0 ? [`${tokens.input} tokens in, ${tokens.output} out`] : []),
    ...(cost === undefined ? [] : [`cost ${formatCost(cost)}`]),
  ];
}

const costEach = (cost: number | undefined, count: number): string =>
  cost === undefined ? '-' : formatCost(cost / count);
const formatTime = (time: string): string => `${time.slice(0, 19)}Z`;
const medianAndP95 = ({ median, p95 }: DurationStats): string[] => [formatElapsed(median), formatElapsed(p95)];
