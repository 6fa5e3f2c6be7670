import type { VNode } from 'preact';
import type { Link } from '../../plan/facts.ts';
import { refKey } from '../../plan/reference.ts';
import { shortId } from '../../runtime/deployment.ts';
import { type Address, definitionHref, hrefOf, type Query, setQuery } from '../address.ts';
import type { DefinitionFacts } from '../api/shapes.ts';
import { GraphView } from '../graph/view.tsx';
import { KindIcon } from '../parts/icon.tsx';
import { Facts, Page, Panel } from '../parts/page.tsx';
import { Prose } from '../parts/prose.tsx';
import { Badge, Loaded, Notice } from '../parts/states.tsx';
import { useFirst } from '../parts/table.tsx';
import { ProposeLink } from '../propose/page.tsx';
import { StartLink } from '../runs/start.tsx';
import { Contract } from './contract.tsx';
import { useDefinitions } from './list.tsx';

export function DefinitionPage({ parts: [, kind = '', name = ''], query }: Address): VNode {
  const { release } = query;
  const load = useDefinitions<DefinitionFacts>([kind, name], release);
  return (
    <Page
      title={name}
      parent={['Catalog', hrefOf(['catalog'], { release })]}
      badges={[<Badge key="kind">{kind}</Badge>, release && <Badge key="release">release {shortId(release)}</Badge>]}
      about={load.data?.description && <Prose text={load.data.description} />}
      actions={load.data && <RunActions definition={load.data} />}
    >
      <Loaded load={load}>{(definition) => <Definition definition={definition} query={query} />}</Loaded>
    </Page>
  );
}

function RunActions({ definition: { kind, name, may_start } }: { definition: DefinitionFacts }): VNode {
  return (
    <>
      <ProposeLink kind={kind} name={name} />
      <a class="button" href={hrefOf(['runs'], { name })}>
        Its runs
      </a>
      {may_start && <StartLink query={{ name, kind: kind === 'workflow' ? '' : kind }} />}
    </>
  );
}

function Definition({ definition, query: { release, step } }: { definition: DefinitionFacts; query: Query }): VNode {
  const { kind, deprecated, graph, idempotent, triggers = [] } = definition;
  return (
    <>
      {deprecated && (
        <Notice tone="waiting">
          <strong>Deprecated.</strong> {deprecated.reason}{' '}
          {deprecated.use && <a href={definitionHref({ kind, name: deprecated.use }, release)}>Use {deprecated.use}</a>}
        </Notice>
      )}
      <Facts
        of={{
          Category: definition.category,
          Owner: definition.owner,
          Starters: definition.starters?.join(', '),
          Effect: definition.effect,
          Idempotent: idempotent !== undefined && (idempotent ? 'yes' : 'no'),
          Audience: definition.audience,
          Implementation: definition.runs,
          Timeout: definition.timeout,
          Secrets: definition.secrets?.join(', '),
          Triggers: [...new Set(triggers.map(({ cron, timezone, path }) => path ?? `${cron} (${timezone})`))].join(
            ', ',
          ),
        }}
      />
      <div class={graph.direction === 'right' ? 'stack' : 'columns'}>
        <div class={graph.direction === 'right' ? undefined : 'pinned'}>
          <Panel title={kind === 'tool' ? 'Callers' : 'Steps'} flush>
            <GraphView
              graph={graph}
              selected={step}
              release={release}
              followed={refKey(definition)}
              onSelect={({ id }) => setQuery({ step: id === step ? '' : id })}
            />
          </Panel>
        </div>
        <div class="stack">
          <Contract title="Input" schema={definition.input} />
          <Contract title="Output" schema={definition.output} />
          <Links title="Used by" links={definition.used_by} release={release} />
          {kind !== 'tool' && <Links title="Calls" links={definition.calls} release={release} />}
        </div>
      </div>
    </>
  );
}

function Links({ title, links, release }: { title: string; links: Link[]; release?: string }): VNode {
  const [shown, more] = useFirst(links, 20);
  return (
    <Panel title={title} flush>
      <ul class="lines">
        {shown.map((link) => (
          <li key={definitionHref(link)} class="row">
            <KindIcon kind={link.kind} />
            <a href={definitionHref(link, release)}>{link.name}</a>
            <small>{link.via ? `through ${link.via.name}` : `in ${link.steps.join(', ')}`}</small>
          </li>
        ))}
        {links.length === 0 && <li class="hint">Nothing in this release.</li>}
      </ul>
      {more}
    </Panel>
  );
}
