import type { VNode } from 'preact';
import type { Address } from '../address.ts';
import { apiPath } from '../api/client.ts';
import { LIVE, useLoad } from '../api/load.ts';
import type { OpenWait } from '../api/shapes.ts';
import { Pager } from '../parts/filters.tsx';
import { Page } from '../parts/page.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { DecisionCards } from './cards.tsx';

export function InboxPage(address: Address): VNode {
  const { before } = address.query;
  const load = useLoad<OpenWait[]>(apiPath(['waits'], { before }), LIVE);
  const empty =
    before || load.next ? (
      <Empty icon="inbox" title="No waits are left on this page">
        There may be others among the {before ? 'newest' : 'older'} runs.
      </Empty>
    ) : (
      <Empty icon="inbox" title="Nothing waits for you">
        Approvals for your roles appear here, except in runs that you started.
      </Empty>
    );
  return (
    <Page title="Inbox" about="What waits for your decision." narrow>
      <Loaded load={load}>
        {(waits) => (
          <>
            <DecisionCards waits={waits} first={50} apart />
            {waits.length === 0 && <div class="panel">{empty}</div>}
          </>
        )}
      </Loaded>
      <Pager {...address} next={load.next} />
    </Page>
  );
}
