// The page of one definition: its properties, its graph, its input and output, and its callers and callees.
import type { VNode } from 'preact';
import type { CallLink } from '../../plan/overview.ts';
import { refKey } from '../../plan/reference.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import type { DefinitionResponse } from '../api/types.ts';
import { KindIcon } from '../components/icon.tsx';
import { Page, Panel, PropertyList } from '../components/page.tsx';
import { Badge, LoadBoundary, Notice } from '../components/status.tsx';
import { useShowMore } from '../components/table.tsx';
import { TextWithCode } from '../components/text.tsx';
import { GraphView } from '../graph/view.tsx';
import { ProposeLink } from '../propose/propose-page.tsx';
import { definitionHref, type PageLocation, pageHref, type QueryParams, setQuery } from '../routing.ts';
import { StartLink } from '../runs/start-page.tsx';
import { useDefinitions } from './catalog-page.tsx';
import { SchemaPanel } from './schema-panel.tsx';

export function DefinitionPage({ parts: [, kind = '', name = ''], query }: PageLocation): VNode {
  const { release } = query;
  const load = useDefinitions<DefinitionResponse>([kind, name], release);
  return (
    <Page
      title={name}
      parent={['Catalog', pageHref(['catalog'], { release })]}
      badges={[
        <Badge key="kind">{kind}</Badge>,
        release && <Badge key="release">release {shortReleaseId(release)}</Badge>,
      ]}
      subtitle={load.data?.description && <TextWithCode text={load.data.description} />}
      actions={load.data && <RunActions definition={load.data} />}
    >
      <LoadBoundary load={load}>
        {(definition) => <DefinitionBody definition={definition} query={query} />}
      </LoadBoundary>
    </Page>
  );
}

function RunActions({ definition: { kind, name, may_start } }: { definition: DefinitionResponse }): VNode {
  return (
    <>
      <ProposeLink kind={kind} name={name} />
      <a class="button" href={pageHref(['runs'], { name })}>
        Its runs
      </a>
      {may_start && <StartLink query={{ name, kind: kind === 'workflow' ? '' : kind }} />}
    </>
  );
}

function DefinitionBody({
  definition,
  query: { release, step },
}: {
  definition: DefinitionResponse;
  query: QueryParams;
}): VNode {
  const { kind, deprecated, graph, idempotent, triggers = [] } = definition;
  return (
    <>
      {deprecated && (
        <Notice tone="waiting">
          <strong>Deprecated.</strong> {deprecated.reason}{' '}
          {deprecated.use && <a href={definitionHref({ kind, name: deprecated.use }, release)}>Use {deprecated.use}</a>}
        </Notice>
      )}
      <PropertyList
        of={{
          Category: definition.category,
          Owner: definition.owner,
          Chat: definition.chat && 'yes',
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
        <div class={graph.direction === 'right' ? undefined : 'sticky'}>
          <Panel title={kind === 'tool' ? 'Callers' : 'Steps'} flush>
            <GraphView
              graph={graph}
              selected={step}
              release={release}
              keptInView={refKey(definition)}
              onSelect={({ id }) => setQuery({ step: id === step ? '' : id })}
            />
          </Panel>
        </div>
        <div class="stack">
          <SchemaPanel title="Input" schema={definition.input} />
          <SchemaPanel title="Output" schema={definition.output} />
          <Links title="Used by" links={definition.used_by} release={release} />
          {kind !== 'tool' && <Links title="Calls" links={definition.calls} release={release} />}
        </div>
      </div>
    </>
  );
}

function Links({ title, links, release }: { title: string; links: CallLink[]; release?: string }): VNode {
  const [shown, more] = useShowMore(links, 20);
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
