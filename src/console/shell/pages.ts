import type { ComponentType } from 'preact';
import { CatalogPage } from '../catalog/catalog-page.tsx';
import { DefinitionPage } from '../catalog/definition-page.tsx';
import { InboxPage } from '../inbox/inbox-page.tsx';
import { ProposePage } from '../propose/propose-page.tsx';
import { ReleasesPage } from '../releases/releases-page.tsx';
import type { PageLocation } from '../routing.ts';
import { RunPage } from '../runs/run-page.tsx';
import { RunsPage } from '../runs/runs-page.tsx';
import { StartPage } from '../runs/start-page.tsx';
import { StatsPage } from '../stats/stats-page.tsx';

export const HOME_PATH = ['runs'];

/** By address. `*` stands for any one part. */
const PAGES: [pattern: string, view: ComponentType<PageLocation>][] = [
  ['runs', RunsPage],
  ['runs/new', StartPage],
  ['runs/*', RunPage],
  ['inbox', InboxPage],
  ['releases', ReleasesPage],
  ['stats', StatsPage],
  ['catalog', CatalogPage],
  ['catalog/*/*', DefinitionPage],
  ['catalog/*/*/edit', ProposePage],
];

export function pageAt(parts: string[]): ComponentType<PageLocation> | undefined {
  const fits = (pattern: string[]): boolean =>
    pattern.length === parts.length && pattern.every((part, index) => part === '*' || part === parts[index]);
  return PAGES.find(([pattern]) => fits(pattern.split('/')))?.[1];
}
