import type { VNode } from 'preact';
import type { Heading } from '../../plan/facts.ts';
import { shortId } from '../../runtime/deployment.ts';
import { type Address, definitionHref, type Query } from '../address.ts';
import { apiPath } from '../api/client.ts';
import { type Load, useLoad } from '../api/load.ts';
import { Choice, Search, Tabs } from '../parts/filters.tsx';
import { KindIcon } from '../parts/icon.tsx';
import { Page } from '../parts/page.tsx';
import { Prose } from '../parts/prose.tsx';
import { Badge, Empty, Loaded } from '../parts/states.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { useSession } from '../shell/session.ts';

const KINDS = ['workflow', 'agent', 'skill', 'tool'];

/** Of the release given, or else of the active one, whichever that becomes. */
export function useDefinitions<T = Heading[]>(parts: string[], release?: string): Load<T> {
  const { health } = useSession();
  const id = release ?? health?.release;
  return useLoad<T>(id && apiPath(['definitions', ...parts], { release: id }));
}

function matching(all: Heading[], { q = '', ...query }: Query): Heading[] {
  const folded = (text: string): string => text.normalize('NFKC').toLowerCase();
  const words = folded(q).split(/\s+/);
  return all
    .filter((each) => (['kind', 'category', 'status'] as const).every((key) => !query[key] || query[key] === each[key]))
    .filter(({ name, description, category, owner }) => {
      const text = folded([name, description, category, owner].join(' '));
      return words.every((word) => text.includes(word));
    })
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

const columnsFor = (release?: string): Column<Heading>[] => [
  {
    title: 'Name',
    class: 'grow',
    cell: (each) => (
      <div class="entry">
        <KindIcon kind={each.kind} />
        <div>
          <a class="cover" href={definitionHref(each, release)}>
            {each.name}
          </a>{' '}
          {each.status === 'deprecated' && <Badge tone="waiting">deprecated</Badge>}
          <small>
            <Prose text={each.description ?? ''} />
          </small>
        </div>
      </div>
    ),
  },
  { title: 'Kind', class: 'wide', cell: ({ kind }) => kind },
  { title: 'Category', class: 'wide', cell: ({ category }) => category && <Badge>{category}</Badge> },
  { title: 'Owner', class: 'wide', cell: ({ owner }) => owner },
];

export function CatalogPage({ query }: Address): VNode {
  const { release } = query;
  const load = useDefinitions([], release);
  const categories = (load.data ?? []).flatMap(({ category }) => category ?? []).sort();
  const kinds = KINDS.map((kind): [string, string] => [kind, `${kind}s`]);
  return (
    <Page title="Catalog" about={`What ${release ? `release ${shortId(release)}` : 'the active release'} can do.`}>
      <div class="toolbar">
        <Tabs query={query} name="kind" label="Kind" options={[['', 'All'], ...kinds]} />
        <Search query={query} name="q" label="Search the catalog" />
        <Choice query={query} name="category" label="Any category" values={categories} />
        <Choice query={query} name="status" label="Any status" values={['active', 'deprecated']} />
      </div>
      <div class="panel">
        <Loaded load={load}>
          {(all) => {
            const rows = matching(all, query);
            if (rows.length > 0) return <Table rows={rows} columns={columnsFor(release)} keyOf={definitionHref} />;
            return <Empty icon="search" title={all.length > 0 ? 'Nothing matches' : 'The catalog is empty'} />;
          }}
        </Loaded>
      </div>
    </Page>
  );
}
