// The charts for one workflow on the stats page.
import type { VNode } from 'preact';
import { pluralize } from '../../plan/wording.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import type { ArmStats, PolicyStats, StepStats, WorkflowStats } from '../../runtime/observe/stats/types.ts';
import {
  formatCost,
  formatElapsed,
  formatPercent,
  releaseLabels,
  stepActionLabel,
  TIME_LABELS,
  totalTokens,
} from '../../runtime/observe/wording.ts';
import { Panel, PropertyList } from '../components/page.tsx';
import { Table, type TableColumn } from '../components/table.tsx';
import { type Bar, BarChart, DailyRunsChart, StackedBar } from './charts.tsx';

const TIME_TONES = [
  ['working', 'running'],
  ['people', 'waiting'],
  ['other', 'skipped'],
] as const;
const DURATION_NOTE = <small>median · p95</small>;

const POLICY_COLUMNS: TableColumn<PolicyStats>[] = [
  {
    title: 'Policy',
    class: 'grow',
    cell: ({ policy, tool }) => (
      <>
        {policy ?? 'None applied'} <small>{tool}</small>
      </>
    ),
  },
  { title: 'Allowed', class: 'number', cell: ({ allow }) => allow },
  { title: 'Held', class: 'number', cell: ({ approve }) => approve },
  { title: 'Denied', class: 'number', cell: ({ deny }) => deny },
];

function durationBar(label: string, { median, p95 }: StepStats['time']): Bar {
  return { label, value: median ?? 0, upperValue: p95 ?? 0, text: `${formatElapsed(median)} · ${formatElapsed(p95)}` };
}

const longestFirst = (bars: Bar[]): Bar[] =>
  bars
    .filter(({ value, upperValue }) => upperValue ?? value)
    .sort((a, b) => (b.upperValue ?? b.value) - (a.upperValue ?? a.value));

function failureBar(label: string, { failed, attempts, errors }: StepStats): Bar {
  const note = errors.map(({ code, count }) => `${code} ×${count}`).join(', ');
  return { label, value: failed, text: `${failed} of ${pluralize(attempts, 'attempt')}`, note };
}

function costBar(label: string, cost: number | undefined, count = 1): Bar {
  const value = (cost ?? 0) / (count || 1);
  return { label, value, text: cost === undefined ? '-' : formatCost(value) };
}

export function WorkflowCharts({ stats }: { stats: WorkflowStats }): VNode {
  const { runs, statuses, time, steps, splits, policies, releases, cost } = stats;
  const notes = releaseLabels(steps);
  const labelOf = (row: StepStats): string =>
    notes.has(row) ? `${row.step} (${stepActionLabel(row)}, ${notes.get(row)})` : row.step;
  // Time spent waiting for people has a chart of its own, because it would dwarf the slow calls.
  const slow = steps.map((row) => durationBar(labelOf(row), row.time_without_people));
  return (
    <>
      <div class="tiles">
        <PropertyList
          of={{
            Runs: runs.toLocaleString('en'),
            Failed: formatPercent(statuses.failed, runs),
            Unfinished: statuses.running + statuses.waiting,
            Median: formatElapsed(time.elapsed.median),
            p95: formatElapsed(time.elapsed.p95),
            Retries: stats.retries,
            Fallbacks: stats.fallbacks,
            Tokens: stats.turns > 0 && totalTokens(stats.tokens).toLocaleString('en'),
            Cost: cost !== undefined && formatCost(cost),
          }}
        />
      </div>
      <div class="columns even">
        <Panel title="Runs a day" aside={<small>UTC</small>}>
          <DailyRunsChart days={stats.days} />
        </Panel>
        <Panel title="Waiting for people" aside={DURATION_NOTE}>
          <StackedBar
            parts={TIME_TONES.map(([key, tone]) => ({
              tone,
              value: time[key].total,
              text: `${formatPercent(time[key].total, time.elapsed.total)} ${TIME_LABELS[key]}`,
            }))}
          />
          <BarChart
            tone="waiting"
            bars={longestFirst(steps.map((row) => durationBar(labelOf(row), row.people)))}
            emptyMessage="No wait for a person has ended."
          />
        </Panel>
        <Panel title="Slowest steps" aside={<small>without waits for people, median · p95</small>}>
          <BarChart tone="running" bars={longestFirst(slow)} emptyMessage="No step took a millisecond." />
        </Panel>
        <Panel title="Failures">
          <BarChart
            tone="failed"
            bars={longestFirst(steps.map((row) => failureBar(labelOf(row), row)))}
            emptyMessage="No step failed."
          />
        </Panel>
        {cost !== undefined && (
          <>
            <Panel title="Cost by step">
              <BarChart
                tone="running"
                bars={longestFirst(steps.map((row) => costBar(labelOf(row), row.cost)))}
                emptyMessage="No step cost anything."
              />
            </Panel>
            <Panel title="Cost of a run, by release" aside={<small>mean, newest first</small>}>
              <BarChart
                tone="running"
                bars={releases.toReversed().map((row) => ({
                  ...costBar(shortReleaseId(row.release), row.cost, row.runs),
                  note: pluralize(row.runs, 'run'),
                }))}
              />
            </Panel>
          </>
        )}
      </div>
      {splits.map(({ step, arms }) => (
        <SplitCharts key={step} step={step} arms={arms} />
      ))}
      {policies.length > 0 && (
        <Panel title="Policy decisions" flush>
          <Table rows={policies} columns={POLICY_COLUMNS} keyOf={({ policy, tool }) => `${policy} ${tool}`} />
        </Panel>
      )}
    </>
  );
}

/** Compares the arms (the alternatives) of one `split` step. */
function SplitCharts({ step, arms }: { step: string; arms: ArmStats[] }): VNode {
  const total = arms.reduce((sum, { taken }) => sum + taken, 0);
  const part = (label: string, count: number, whole: number): Bar => ({
    label,
    value: count / (whole || 1),
    text: `${count} (${formatPercent(count, whole)})`,
  });
  const tokens = ({ arm, tokens: used, taken }: ArmStats): Bar => {
    const value = Math.round(totalTokens(used) / (taken || 1));
    return { label: arm, value, text: String(value) };
  };
  const measures = [
    ['Times taken', 'skipped', arms.map(({ arm, taken }) => part(arm, taken, total))],
    ['Runs that failed', 'failed', arms.map(({ arm, runs, failed_runs }) => part(arm, failed_runs, runs))],
    ['Time, median · p95', 'running', arms.map(({ arm, time }) => durationBar(arm, time))],
    ...(arms.some((arm) => totalTokens(arm.tokens) > 0)
      ? [['Tokens each time', 'running', arms.map(tokens)] as const]
      : []),
    ...(arms.some(({ cost }) => cost !== undefined)
      ? [['Cost each time', 'running', arms.map(({ arm, cost, taken }) => costBar(arm, cost, taken))] as const]
      : []),
  ] as const;
  return (
    <Panel title={`The arms of ${step}`}>
      <div class="measures">
        {measures.map(([title, tone, bars]) => (
          <div key={title}>
            <h3 class="hint">{title}</h3>
            <BarChart tone={tone} bars={bars} />
          </div>
        ))}
      </div>
    </Panel>
  );
}
