// The inbox: the approvals and interrupted calls that the signed-in user may decide.
import type { VNode } from 'preact';
import { apiPath } from '../api/client.ts';
import { POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import type { WaitWithRun } from '../api/types.ts';
import { Pager } from '../components/filters.tsx';
import { Page } from '../components/page.tsx';
import { EmptyState, LoadBoundary } from '../components/status.tsx';
import type { PageLocation } from '../routing.ts';
import { DecisionCards } from './cards.tsx';

export function InboxPage(location: PageLocation): VNode {
  const { before } = location.query;
  const load = useLoad<WaitWithRun[]>(apiPath(['waits'], { before }), POLL_INTERVAL_MS);
  const empty =
    before || load.next ? (
      <EmptyState icon="inbox" title="No waits are left on this page">
        There may be others among the {before ? 'newest' : 'older'} runs.
      </EmptyState>
    ) : (
      <EmptyState icon="inbox" title="Nothing waits for you">
        Approvals for your roles appear here, except in runs that you started.
      </EmptyState>
    );
  return (
    <Page title="Inbox" subtitle="What waits for your decision." narrow>
      <LoadBoundary load={load}>
        {(waits) => (
          <>
            <DecisionCards waits={waits} initialCount={50} showsRun />
            {waits.length === 0 && <div class="panel">{empty}</div>}
          </>
        )}
      </LoadBoundary>
      <Pager {...location} next={load.next} />
    </Page>
  );
}
