// The page that lists a release's definitions, with filters and a search.
import type { VNode } from 'preact';
import type { DefinitionHeading } from '../../plan/overview.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { apiPath } from '../api/client.ts';
import { type LoadState, useLoad } from '../api/hooks.ts';
import { SearchFilter, SelectFilter, TabFilter } from '../components/filters.tsx';
import { KindIcon } from '../components/icon.tsx';
import { Page } from '../components/page.tsx';
import { Badge, EmptyState, LoadBoundary } from '../components/status.tsx';
import { Table, type TableColumn } from '../components/table.tsx';
import { TextWithCode } from '../components/text.tsx';
import { definitionHref, type PageLocation, type QueryParams } from '../routing.ts';
import { useSession } from '../shell/session.tsx';

const KINDS = ['workflow', 'agent', 'skill', 'tool'];

/** Loads a path under /api/definitions for a release. Without `release`, it follows the active one across deploys. */
export function useDefinitions<T = DefinitionHeading[]>(parts: string[], release?: string): LoadState<T> {
  const { health } = useSession();
  const id = release ?? health?.release;
  return useLoad<T>(id && apiPath(['definitions', ...parts], { release: id }));
}

function filterDefinitions(all: DefinitionHeading[], { q = '', ...query }: QueryParams): DefinitionHeading[] {
  const normalize = (text: string): string => text.normalize('NFKC').toLowerCase();
  const words = normalize(q).split(/\s+/);
  return all
    .filter((definition) =>
      (['kind', 'category', 'status'] as const).every((key) => !query[key] || query[key] === definition[key]),
    )
    .filter(({ name, description, category, owner }) => {
      const text = normalize([name, description, category, owner].join(' '));
      return words.every((word) => text.includes(word));
    })
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

const columnsFor = (release?: string): TableColumn<DefinitionHeading>[] => [
  {
    title: 'Name',
    class: 'grow',
    cell: (definition) => (
      <div class="entry">
        <KindIcon kind={definition.kind} />
        <div>
          <a class="row-link" href={definitionHref(definition, release)}>
            {definition.name}
          </a>{' '}
          {definition.status === 'deprecated' && <Badge tone="waiting">deprecated</Badge>}
          <small>
            <TextWithCode text={definition.description ?? ''} />
          </small>
        </div>
      </div>
    ),
  },
  { title: 'Kind', class: 'desktop-only', cell: ({ kind }) => kind },
  { title: 'Category', class: 'desktop-only', cell: ({ category }) => category && <Badge>{category}</Badge> },
  { title: 'Owner', class: 'desktop-only', cell: ({ owner }) => owner },
];

export function CatalogPage({ query }: PageLocation): VNode {
  const { release } = query;
  const load = useDefinitions([], release);
  const categories = (load.data ?? []).flatMap(({ category }) => category ?? []).sort();
  const kinds = KINDS.map((kind): [string, string] => [kind, `${kind}s`]);
  return (
    <Page
      title="Catalog"
      subtitle={`What ${release ? `release ${shortReleaseId(release)}` : 'the active release'} can do.`}
    >
      <div class="toolbar">
        <TabFilter query={query} name="kind" label="Kind" options={[['', 'All'], ...kinds]} />
        <SearchFilter query={query} name="q" label="Search the catalog" />
        <SelectFilter query={query} name="category" label="Any category" values={categories} />
        <SelectFilter query={query} name="status" label="Any status" values={['active', 'deprecated']} />
      </div>
      <div class="panel">
        <LoadBoundary load={load}>
          {(all) => {
            const rows = filterDefinitions(all, query);
            if (rows.length > 0) return <Table rows={rows} columns={columnsFor(release)} keyOf={definitionHref} />;
            return <EmptyState icon="search" title={all.length > 0 ? 'Nothing matches' : 'The catalog is empty'} />;
          }}
        </LoadBoundary>
      </div>
    </Page>
  );
}
