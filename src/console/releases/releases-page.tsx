// The releases page: the active release, a rollout, the history of deployments, and the last change that was refused.
import type { VNode } from 'preact';
import { type DeploymentHistoryEntry, shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import type { RolloutReport } from '../../runtime/core/rollout/report.ts';
import { describeRollout, rolloutRows } from '../../runtime/observe/rollout-wording.ts';
import { apiPath } from '../api/client.ts';
import { POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import type { HealthResponse, RefusedReleaseResponse } from '../api/types.ts';
import { Page, Panel, PropertyList } from '../components/page.tsx';
import { Badge, EmptyState, LoadBoundary, Notice } from '../components/status.tsx';
import { Table, type TableColumn } from '../components/table.tsx';
import { TextWithCode, Timestamp } from '../components/text.tsx';
import { pageHref } from '../routing.ts';
import { useSession } from '../shell/session.tsx';

const ROLLOUT_TONES = { candidate: 'running', withdrawn: 'failed' } as const;

const shortIdCode = (id: string | null): VNode | null => (id ? <code title={id}>{shortReleaseId(id)}</code> : null);

const columnsFor = (history: DeploymentHistoryEntry[]): TableColumn<DeploymentHistoryEntry>[] => [
  { title: '#', class: 'number', cell: ({ number }) => number },
  {
    title: 'Release',
    class: 'grow',
    cell: ({ release, active, rollout }) => (
      <div class="row">
        <a href={pageHref(['runs'], { release })} title="Its runs">
          {shortIdCode(release)}
        </a>
        {active && <Badge tone="completed">active</Badge>}
        {rollout && <Badge tone={ROLLOUT_TONES[rollout.status]}>{rollout.status}</Badge>}
      </div>
    ),
  },
  { title: 'Commit', class: 'desktop-only', cell: ({ commit }) => shortIdCode(commit) ?? 'none' },
  { title: 'Environment', class: 'desktop-only', cell: ({ environment }) => environment ?? 'default' },
  { title: 'By', class: 'desktop-only', cell: ({ actor, via }) => `${actor} (${via})` },
  {
    title: 'Deployed',
    class: 'desktop-only',
    cell: ({ at }) => (
      <small>
        <Timestamp at={at} />
      </small>
    ),
  },
  {
    title: 'Pinned runs',
    class: 'number',
    cell: ({ number, release, unfinished_runs: count }) => {
      const latest = history.find((each) => each.release === release)?.number;
      return count > 0 ? (
        <>
          {count}{' '}
          <small>
            (<a href={pageHref(['runs'], { release, status: 'waiting' })}>waiting</a>,{' '}
            <a href={pageHref(['runs'], { release, status: 'running' })}>running</a>)
          </small>
        </>
      ) : (
        <small>{latest === number ? 0 : `see #${latest}`}</small>
      );
    },
  },
];

export function ReleasesPage(): VNode {
  const { health } = useSession();
  const load = useLoad<DeploymentHistoryEntry[]>(apiPath(['releases'], { limit: '500' }), POLL_INTERVAL_MS);
  const isRefused = Boolean((health?.follow ?? health?.watch)?.refused);
  const { data: refused } = useLoad<RefusedReleaseResponse | null>(
    isRefused ? apiPath(['releases', 'refused']) : undefined,
    POLL_INTERVAL_MS,
  );
  return (
    <Page title="Releases" subtitle="A run stays pinned to the release that it began on, until it ends.">
      {health?.follow?.error && <Notice tone="waiting">{health.follow.error}</Notice>}
      {refused && <RefusedReleaseNotice refused={refused} />}
      <LoadBoundary load={load}>
        {(history) =>
          history[0] ? (
            <>
              {history[0].rollout && <RolloutPanel />}
              <ActiveReleasePanel entry={history.find(({ active }) => active) ?? history[0]} health={health} />
              <Panel title="History" flush>
                <Table rows={history} columns={columnsFor(history)} keyOf={({ number }) => number} />
              </Panel>
            </>
          ) : (
            <EmptyState icon="releases" title="Nothing has been deployed" />
          )
        }
      </LoadBoundary>
    </Page>
  );
}

const ROLLOUT_COLUMNS = ['Since it began', 'Active', 'Candidate'].map(
  (title, index): TableColumn<string[]> => ({ title, cell: (row) => row[index] }),
);

function RolloutPanel(): VNode | null {
  const { data: report } = useLoad<RolloutReport | null>(apiPath(['releases', 'rollout']), POLL_INTERVAL_MS);
  if (!report) return null;
  const tone = report.undecided ? 'waiting' : ROLLOUT_TONES[report.status];
  return (
    <>
      <Notice tone={tone}>{describeRollout(report.candidate.release, report)}</Notice>
      <Panel title="Rollout" flush>
        <Table rows={rolloutRows(report)} columns={ROLLOUT_COLUMNS} keyOf={([label = '']) => label} />
      </Panel>
    </>
  );
}

function ActiveReleasePanel({ entry, health }: { entry: DeploymentHistoryEntry; health?: HealthResponse }): VNode {
  const fetched = health?.follow?.fetched_at;
  return (
    <Panel title="Active release" aside={<a href={pageHref(['catalog'])}>Its catalog</a>}>
      <PropertyList
        of={{
          Release: shortIdCode(entry.release),
          Commit: shortIdCode(entry.commit) ?? 'None: not built from a clean commit',
          Environment: entry.environment,
          Since: <Timestamp at={entry.at} exact />,
          'Deployed by': entry.actor,
          Follows: health?.follow?.branch ?? (health?.watch && 'the working tree'),
          'Last fetched': fetched && <Timestamp at={fetched} />,
        }}
      />
    </Panel>
  );
}

function RefusedReleaseNotice({
  refused: { commit, message, findings: diagnostics },
}: {
  refused: RefusedReleaseResponse;
}): VNode {
  return (
    <Notice tone="failed">
      <strong>{commit ? <>Commit {shortIdCode(commit)}</> : 'The working tree'} was refused.</strong>{' '}
      <TextWithCode text={message} />
      <ul class="diagnostics">
        {diagnostics.map(({ code, file, line, column, message: text }, index) => (
          <li key={index}>
            <code>
              {file}:{line}:{column}
            </code>{' '}
            <Badge tone="failed">{code}</Badge>
            <p>
              <TextWithCode text={text} />
            </p>
          </li>
        ))}
      </ul>
    </Notice>
  );
}
