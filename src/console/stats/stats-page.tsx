// The stats page: a table that compares the workflows, or the charts of one workflow.
import type { VNode } from 'preact';
import { pluralize } from '../../plan/wording.ts';
import { type DeploymentHistoryEntry, shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { RUN_STATUSES } from '../../runtime/core/runtime.ts';
import type { Stats, WorkflowStats } from '../../runtime/observe/stats/types.ts';
import { formatElapsed, formatPercent } from '../../runtime/observe/wording.ts';
import { apiPath } from '../api/client.ts';
import { useLoad } from '../api/hooks.ts';
import { SelectFilter, TabFilter } from '../components/filters.tsx';
import { Page } from '../components/page.tsx';
import { EmptyState, LoadBoundary, Notice } from '../components/status.tsx';
import { Table, type TableColumn, withCostColumn } from '../components/table.tsx';
import { type PageLocation, pageHref, type QueryParams } from '../routing.ts';
import { useWorkflowNames } from '../runs/runs-page.tsx';
import { StackedBar } from './charts.tsx';
import { WorkflowCharts } from './workflow-charts.tsx';

const WINDOWS: [string, string][] = [
  ['24h', '24 hours'],
  ['', '7 days'],
  ['30d', '30 days'],
  ['all', 'All time'],
];

const columnsFor = (query: QueryParams): TableColumn<WorkflowStats>[] => [
  {
    title: 'Workflow',
    cell: ({ name }) => (
      <a class="row-link" href={pageHref(['stats'], { ...query, name })}>
        {name}
      </a>
    ),
  },
  { title: 'Runs', class: 'number', cell: ({ runs }) => runs.toLocaleString('en') },
  {
    title: 'Status',
    class: 'grow desktop-only',
    cell: ({ statuses }) => (
      <StackedBar
        parts={RUN_STATUSES.map((tone) => ({ tone, value: statuses[tone], text: `${statuses[tone]} ${tone}` }))}
      />
    ),
  },
  { title: 'Failed', class: 'number', cell: ({ statuses, runs }) => formatPercent(statuses.failed, runs) },
  { title: 'Median', class: 'number', cell: ({ time }) => formatElapsed(time.elapsed.median) },
  { title: 'p95', class: 'desktop-only number', cell: ({ time }) => formatElapsed(time.elapsed.p95) },
];

export function StatsPage({ query }: PageLocation): VNode {
  const { name, release, since = '7d' } = query;
  const load = useLoad<Stats>(apiPath(['stats'], { name, release, since: since === 'all' ? '' : since }));
  const { data: history = [] } = useLoad<DeploymentHistoryEntry[]>(apiPath(['releases'], { limit: '500' }));
  return (
    <Page
      title={name ? `Stats of ${name}` : 'Stats'}
      subtitle="Where time, money and failures go."
      actions={
        <button type="button" onClick={load.reload}>
          Refresh
        </button>
      }
    >
      <div class="toolbar">
        <TabFilter query={query} name="since" label="Runs that started in the last" options={WINDOWS} />
        <SelectFilter query={query} name="name" label="All workflows" values={useWorkflowNames()} />
        <SelectFilter
          query={query}
          name="release"
          label="All releases"
          values={history.map((each) => shortReleaseId(each.release))}
        />
      </div>
      <LoadBoundary load={load}>{(stats) => <StatsBody stats={stats} query={query} />}</LoadBoundary>
    </Page>
  );
}

function StatsBody({ stats: { workflows, left_out }, query }: { stats: Stats; query: QueryParams }): VNode {
  const leftOut = left_out.pruned + left_out.unreadable;
  const keyOf = ({ kind, name }: WorkflowStats): string => `${kind} ${name}`;
  return (
    <>
      {leftOut > 0 && (
        <Notice tone="skipped">
          Left out: {pluralize(leftOut, 'run')} whose timeline was erased or whose release is lost.
        </Notice>
      )}
      {workflows.length === 0 ? (
        <div class="panel">
          <EmptyState icon="stats" title="No runs in this time">
            Choose a longer one{query.release && ' or another release'}, or start a run.
          </EmptyState>
        </div>
      ) : query.name ? (
        workflows.map((workflow) => <WorkflowCharts key={keyOf(workflow)} stats={workflow} />)
      ) : (
        <div class="panel">
          <Table rows={workflows} columns={withCostColumn(columnsFor(query), workflows)} keyOf={keyOf} />
        </div>
      )}
    </>
  );
}
