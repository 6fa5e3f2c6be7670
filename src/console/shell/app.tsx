import type { VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Grant } from '../../runtime/token.ts';
import { apiPath } from '../api/client.ts';
import { POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import { currentToken } from '../api/token.ts';
import type { HealthResponse } from '../api/types.ts';
import { Page } from '../components/page.tsx';
import { EmptyState, LoadBoundary, Notice } from '../components/status.tsx';
import { closeDrafts, openDrafts } from '../form/draft-storage.ts';
import { type PageLocation, usePageLocation } from '../routing.ts';
import { Navigation } from './navigation.tsx';
import { HOME_PATH, pageAt } from './pages.ts';
import { SessionContext } from './session.tsx';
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
  const { parts, query } = usePageLocation();
  const address = { parts: parts.length > 0 ? parts : HOME_PATH, query };
  const grant = useLoad<Grant>(apiPath(['me']));
  const health = useLoad<HealthResponse>('healthz', POLL_INTERVAL_MS);
  // While drawing and not in an effect, since the pages below read their drafts as they are drawn.
  useMemo(() => grant.data && openDrafts(grant.data.name), [grant.data]);
  return (
    <LoadBoundary load={grant}>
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
    </LoadBoundary>
  );
}

function Content(address: PageLocation): VNode {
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
      <EmptyState icon="search" title="There is no page at this address">
        <a href="#/">Go to the start</a>
      </EmptyState>
    </Page>
  );
}
