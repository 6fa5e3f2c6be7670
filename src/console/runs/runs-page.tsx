// The page that lists runs, with filters.
import type { VNode } from 'preact';
import { pluralize } from '../../plan/wording.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { parseWaitId, RUN_STATUSES, type Run } from '../../runtime/core/runtime.ts';
import { formatElapsed } from '../../runtime/observe/wording.ts';
import { apiPath } from '../api/client.ts';
import { POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import { useDefinitions } from '../catalog/catalog-page.tsx';
import { Pager, SearchFilter, TabFilter } from '../components/filters.tsx';
import { Icon } from '../components/icon.tsx';
import { Page } from '../components/page.tsx';
import { Badge, EmptyState, LoadBoundary } from '../components/status.tsx';
import { Table, type TableColumn, withCostColumn } from '../components/table.tsx';
import { Timestamp } from '../components/text.tsx';
import { type PageLocation, pageHref, setQuery } from '../routing.ts';
import { useSession } from '../shell/session.tsx';
import { StartLink } from './start-page.tsx';

const RUN_ID_PREFIX = /^[\da-f]{4,}$/i;
const STATUS_TABS = ['', ...RUN_STATUSES].map((status): [string, string] => [status, status || 'All']);

/** How long a run took, or has taken so far. */
export function formatRunDuration({ started_at, ended_at }: Run): string {
  return formatElapsed(Math.max(0, (ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at)));
}

/** Says where a run failed, or what it waits for. */
function statusDetail({ waiting, error }: Run): string {
  if (error) return error.step ? `${error.code} in ${error.path ?? error.step}` : error.code;
  return waiting[0] ? `${waiting[0].kind} at ${waiting[0].step}` : '';
}

const COLUMNS: TableColumn<Run>[] = [
  { title: 'Status', cell: ({ status }) => <Badge tone={status} /> },
  {
    title: 'Workflow',
    class: 'grow',
    cell: (run) => (
      <div class="row">
        <a class="row-link" href={pageHref(['runs', run.id])}>
          {run.name}
        </a>
        {run.key && <Badge>{run.key}</Badge>}
        <small>{statusDetail(run)}</small>
        {!!run.error?.failedUndos?.length && (
          <Badge tone="failed">{pluralize(run.error.failedUndos.length, 'undo')} failed</Badge>
        )}
        {run.uncertain.length > 0 && <Badge tone="waiting">{pluralize(run.uncertain.length, 'uncertain call')}</Badge>}
      </div>
    ),
  },
  { title: 'Run', class: 'desktop-only', cell: ({ id }) => <code>{id.slice(0, 8)}</code> },
  { title: 'Started by', class: 'desktop-only', cell: ({ actor }) => actor },
  {
    title: 'Started',
    cell: ({ started_at }) => (
      <small>
        <Timestamp at={started_at} />
      </small>
    ),
  },
  { title: 'Duration', class: 'desktop-only number', cell: formatRunDuration },
];

export function RunsPage(location: PageLocation): VNode {
  const { me } = useSession();
  const { query } = location;
  const { status, name, key, actor, release, before } = query;
  const filters = { status, name, key, actor, release, before };
  const load = useLoad<Run[]>(apiPath(['runs'], filters), POLL_INTERVAL_MS);
  const id = parseWaitId(key?.trim() ?? '').run;
  const byId = useLoad<Run>(RUN_ID_PREFIX.test(id) && !before ? apiPath(['runs', id]) : undefined, POLL_INTERVAL_MS);
  const listed = load.data ?? [];
  const rows = byId.data ? [byId.data, ...listed.filter((run) => run.id !== byId.data?.id)] : listed;
  const names = useWorkflowNames();
  const start = me.can.includes('start') && me.can.includes('read') && (
    <StartLink query={{ name: names.find((each) => each === name) }} />
  );
  const empty = Object.values(filters).some(Boolean) ? (
    <EmptyState icon="search" title="No run matches">
      <p>{byId.error?.code === 'invalid' ? byId.error.message : 'Names and keys must be given in full.'}</p>
      <a href={pageHref(['runs'])}>Clear the filters</a>
    </EmptyState>
  ) : (
    <EmptyState icon="runs" title="No runs yet">
      A run appears here as soon as it starts.
    </EmptyState>
  );
  return (
    <Page title="Runs" actions={start}>
      <div class="toolbar">
        <TabFilter query={query} name="status" label="Status" options={STATUS_TABS} />
        {release && (
          <button type="button" title="Remove this filter" onClick={() => setQuery({ release: '', before: '' })}>
            Release <code>{shortReleaseId(release)}</code> <Icon name="failed" />
          </button>
        )}
        <SearchFilter
          query={query}
          name="name"
          label="Workflow"
          suggestions={[...names, ...listed.map((run) => run.name)]}
        />
        <SearchFilter
          query={query}
          name="actor"
          label="Started by"
          suggestions={[me.name, ...listed.map((run) => run.actor)]}
        />
        <SearchFilter query={query} name="key" label="Run id or key" />
      </div>
      <div class="panel">
        <LoadBoundary load={load}>
          {() =>
            rows.length > 0 ? (
              <Table rows={rows} columns={withCostColumn(COLUMNS, rows)} keyOf={({ id }) => id} />
            ) : (
              empty
            )
          }
        </LoadBoundary>
      </div>
      <Pager {...location} next={load.next} />
    </Page>
  );
}

export function useWorkflowNames(): string[] {
  return (useDefinitions([]).data ?? []).flatMap(({ kind, name }) => (kind === 'workflow' ? name : []));
}
