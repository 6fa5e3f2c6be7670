// The root component. It shows the sign-in page, or the navigation and the page that the URL selects.
import type { ComponentType, VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { TokenGrant } from '../../runtime/core/token.ts';
import { apiPath, currentToken } from '../api/client.ts';
import { POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import type { HealthResponse } from '../api/types.ts';
import { CatalogPage } from '../catalog/catalog-page.tsx';
import { DefinitionPage } from '../catalog/definition-page.tsx';
import { ChatPage, ChatPicker } from '../chat/chat-page.tsx';
import { Page } from '../components/page.tsx';
import { EmptyState, LoadBoundary, Notice } from '../components/status.tsx';
import { closeDrafts, openDrafts } from '../form/draft-storage.ts';
import { InboxPage } from '../inbox/inbox-page.tsx';
import { ProposePage } from '../propose/propose-page.tsx';
import { ReleasesPage } from '../releases/releases-page.tsx';
import { type PageLocation, usePageLocation } from '../routing.ts';
import { RunPage } from '../runs/run-page.tsx';
import { RunsPage } from '../runs/runs-page.tsx';
import { StartPage } from '../runs/start-page.tsx';
import { StatsPage } from '../stats/stats-page.tsx';
import { Navigation } from './navigation.tsx';
import { isChatOnly, SessionContext, SignIn } from './session.tsx';

const HOME_PATH = ['runs'];
const CHAT_PATH = ['chat'];

/** The page for each path. `*` matches any one segment, and the first match wins. */
const PAGES: [pattern: string, view: ComponentType<PageLocation>][] = [
  ['runs', RunsPage],
  ['runs/new', StartPage],
  ['runs/*', RunPage],
  ['chat', ChatPicker],
  ['chat/*', ChatPage],
  ['inbox', InboxPage],
  ['releases', ReleasesPage],
  ['stats', StatsPage],
  ['catalog', CatalogPage],
  ['catalog/*/*', DefinitionPage],
  ['catalog/*/*/edit', ProposePage],
];

function pageAt(parts: string[]): ComponentType<PageLocation> | undefined {
  const matches = (pattern: string[]): boolean =>
    pattern.length === parts.length && pattern.every((part, index) => part === '*' || part === parts[index]);
  return PAGES.find(([pattern]) => matches(pattern.split('/')))?.[1];
}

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
  const grant = useLoad<TokenGrant>(apiPath(['me']));
  const chatOnly = !!grant.data && isChatOnly(grant.data);
  const shownParts = chatOnly && parts[0] !== 'chat' ? CHAT_PATH : parts;
  const location = { parts: shownParts.length > 0 ? shownParts : HOME_PATH, query };
  const health = useLoad<HealthResponse>('healthz', POLL_INTERVAL_MS);
  // This runs during rendering, not in an effect, because the pages below read their drafts while they render.
  useMemo(() => grant.data && openDrafts(grant.data.name), [grant.data]);
  return (
    <LoadBoundary load={grant}>
      {(me) => (
        <SessionContext.Provider value={{ me, health: health.data }}>
          <div class={chatOnly ? 'shell chat-only' : 'shell'}>
            <Navigation section={location.parts[0] as string} />
            <main>
              <Content key={location.parts.join('/')} {...location} />
            </main>
          </div>
        </SessionContext.Provider>
      )}
    </LoadBoundary>
  );
}

function Content(location: PageLocation): VNode {
  const [error] = useErrorBoundary();
  if (error) {
    return (
      <Page title="This page cannot be shown">
        <Notice tone="failed">{String(error)}</Notice>
      </Page>
    );
  }
  const View = pageAt(location.parts);
  if (View) return <View {...location} />;
  return (
    <Page title="Not found">
      <EmptyState icon="search" title="There is no page at this address">
        <a href="#/">Go to the start</a>
      </EmptyState>
    </Page>
  );
}
