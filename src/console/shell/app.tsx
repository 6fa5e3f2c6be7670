import type { VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Grant } from '../../runtime/token.ts';
import { type Address, useAddress } from '../address.ts';
import { apiPath } from '../api/client.ts';
import { LIVE, useLoad } from '../api/load.ts';
import type { Health } from '../api/shapes.ts';
import { currentToken } from '../api/token.ts';
import { closeDrafts, openDrafts } from '../form/kept.ts';
import { Page } from '../parts/page.tsx';
import { Empty, Loaded, Notice } from '../parts/states.tsx';
import { Navigation } from './navigation.tsx';
import { HOME, pageAt } from './pages.ts';
import { SessionContext } from './session.ts';
import { SignIn } from './sign-in.tsx';

export function App(): VNode {
  const [signedOut, setSignedOut] = useState(() => (currentToken() ? undefined : { reason: '' }));
  useLayoutEffect(() => {
    if (signedOut) closeDrafts(signedOut.reason !== '');
  }, [signedOut]);
  useLayoutEffect(() => {
    addEventListener('signout', (event) => setSignedOut({ reason: (event as CustomEvent).detail }));
  }, []);
  return signedOut ? <SignIn reason={signedOut.reason} onDone={() => setSignedOut(undefined)} /> : <Shell />;
}

function Shell(): VNode {
  const { parts, query } = useAddress();
  const address = { parts: parts.length > 0 ? parts : HOME, query };
  const grant = useLoad<Grant>(apiPath(['me']));
  const health = useLoad<Health>('healthz', LIVE);
  // While drawing and not in an effect, since the pages below read their drafts as they are drawn.
  useMemo(() => grant.data && openDrafts(grant.data.name), [grant.data]);
  return (
    <Loaded load={grant}>
      {(me) => (
        <SessionContext.Provider value={{ me, health: health.data }}>
          <div class="shell">
            <Navigation section={address.parts[0] as string} />
            <main>
              <Content key={address.parts.join('/')} {...address} />
            </main>
          </div>
        </SessionContext.Provider>
      )}
    </Loaded>
  );
}

function Content(address: Address): VNode {
  const [fault] = useErrorBoundary();
  if (fault) {
    return (
      <Page title="This page cannot be shown">
        <Notice tone="failed">{String(fault)}</Notice>
      </Page>
    );
  }
  const View = pageAt(address.parts);
  if (View) return <View {...address} />;
  return (
    <Page title="Not found">
      <Empty icon="search" title="There is no page at this address">
        <a href="#/">Go to the start</a>
      </Empty>
    </Page>
  );
}
