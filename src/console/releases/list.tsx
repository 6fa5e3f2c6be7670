import type { VNode } from 'preact';
import { shortId } from '../../runtime/deployment.ts';
import type { HistoryEntry } from '../../runtime/releases/history.ts';
import { hrefOf } from '../address.ts';
import { apiPath } from '../api/client.ts';
import { LIVE, useLoad } from '../api/load.ts';
import type { Health, Refused } from '../api/shapes.ts';
import { Facts, Page, Panel } from '../parts/page.tsx';
import { Prose } from '../parts/prose.tsx';
import { Badge, Empty, Loaded, Notice } from '../parts/states.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { Moment } from '../parts/time.tsx';
import { useSession } from '../shell/session.ts';

const short = (id: string | null): VNode | null => (id ? <code title={id}>{shortId(id)}</code> : null);

const columnsFor = (history: HistoryEntry[]): Column<HistoryEntry>[] => [
  { title: '#', class: 'number', cell: ({ number }) => number },
  {
    title: 'Release',
    class: 'grow',
    cell: ({ release, active }) => (
      <div class="row">
        <a href={hrefOf(['runs'], { release })} title="Its runs">
          {short(release)}
        </a>
        {active && <Badge tone="completed">active</Badge>}
      </div>
    ),
  },
  { title: 'Commit', class: 'wide', cell: ({ commit }) => short(commit) ?? 'none' },
  { title: 'Environment', class: 'wide', cell: ({ environment }) => environment ?? 'default' },
  { title: 'By', class: 'wide', cell: ({ actor, via }) => `${actor} (${via})` },
  {
    title: 'Deployed',
    class: 'wide',
    cell: ({ at }) => (
      <small>
        <Moment at={at} />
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
            (<a href={hrefOf(['runs'], { release, status: 'waiting' })}>waiting</a>,{' '}
            <a href={hrefOf(['runs'], { release, status: 'running' })}>running</a>)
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
  const load = useLoad<HistoryEntry[]>(apiPath(['releases'], { limit: '500' }), LIVE);
  const isRefused = Boolean((health?.follow ?? health?.watch)?.refused);
  const { data: refused } = useLoad<Refused | null>(isRefused ? apiPath(['releases', 'refused']) : undefined, LIVE);
  return (
    <Page title="Releases" about="A run stays pinned to the release that it began on, until it ends.">
      {health?.follow?.error && <Notice tone="waiting">{health.follow.error}</Notice>}
      {refused && <Refusal refused={refused} />}
      <Loaded load={load}>
        {(history) =>
          history[0] ? (
            <>
              <Active entry={history[0]} health={health} />
              <Panel title="History" flush>
                <Table rows={history} columns={columnsFor(history)} keyOf={({ number }) => number} />
              </Panel>
            </>
          ) : (
            <Empty icon="releases" title="Nothing has been deployed" />
          )
        }
      </Loaded>
    </Page>
  );
}

function Active({ entry, health }: { entry: HistoryEntry; health?: Health }): VNode {
  const fetched = health?.follow?.fetched_at;
  return (
    <Panel title="Active release" aside={<a href={hrefOf(['catalog'])}>Its catalog</a>}>
      <Facts
        of={{
          Release: short(entry.release),
          Commit: short(entry.commit) ?? 'None: not built from a clean commit',
          Environment: entry.environment,
          Since: <Moment at={entry.at} exact />,
          'Deployed by': entry.actor,
          Follows: health?.follow?.branch ?? (health?.watch && 'the working tree'),
          'Last fetched': fetched && <Moment at={fetched} />,
        }}
      />
    </Panel>
  );
}

function Refusal({ refused: { commit, message, findings } }: { refused: Refused }): VNode {
  return (
    <Notice tone="failed">
      <strong>{commit ? <>Commit {short(commit)}</> : 'The working tree'} was refused.</strong> <Prose text={message} />
      <ul class="findings">
        {findings.map(({ code, file, line, column, message: text }, index) => (
          <li key={index}>
            <code>
              {file}:{line}:{column}
            </code>{' '}
            <Badge tone="failed">{code}</Badge>
            <p>
              <Prose text={text} />
            </p>
          </li>
        ))}
      </ul>
    </Notice>
  );
}
