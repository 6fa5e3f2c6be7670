import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Json } from '../../expr/value.ts';
import type { Heading } from '../../plan/facts.ts';
import type { Run } from '../../runtime/service.ts';
import { type Address, hrefOf, type Query } from '../address.ts';
import { type ApiError, apiPath, post } from '../api/client.ts';
import { LIVE, useAction, useLoad } from '../api/load.ts';
import type { DefinitionFacts } from '../api/shapes.ts';
import { useSchemaForm } from '../form/form.tsx';
import { useKept } from '../form/kept.ts';
import { Icon, KindIcon } from '../parts/icon.tsx';
import { Page } from '../parts/page.tsx';
import { Empty, Loaded, Notice } from '../parts/states.tsx';

/** The server's words for an id that comes again with other input. */
const ALREADY_STARTED = /^An earlier request with this id started run (\w+)/;

export function StartLink({ query }: { query: Query }): VNode {
  return (
    <a class="button primary" href={hrefOf(['runs', 'new'], query)}>
      <Icon name="play" /> Start a run
    </a>
  );
}

export function StartPage({ query: { name, kind = 'workflow' } }: Address): VNode {
  return name ? <Chosen key={name} kind={kind} name={name} /> : <Workflows />;
}

function Workflows(): VNode {
  const load = useLoad<Heading[]>(
    apiPath(['definitions'], { kind: 'workflow', status: 'active', may_start: 'true' }),
    LIVE,
  );
  return (
    <Page title="Start a run" parent={['Runs', hrefOf(['runs'])]} about="Choose a workflow." narrow>
      <div class="panel">
        <Loaded load={load}>
          {(workflows) => {
            if (workflows.length === 0)
              return <Empty icon="catalog" title="The release has no workflow that you may start" />;
            return (
              <ul class="lines">
                {workflows.map(({ name, description }) => (
                  <li key={name} class="entry">
                    <KindIcon kind="workflow" />
                    <div>
                      <a class="cover" href={hrefOf(['runs', 'new'], { name })}>
                        {name}
                      </a>
                      <small>{description}</small>
                    </div>
                  </li>
                ))}
              </ul>
            );
          }}
        </Loaded>
      </div>
    </Page>
  );
}

function Chosen({ kind, name }: { kind: string; name: string }): VNode {
  // Not tied to one release, so that a deploy does not empty the form.
  const load = useLoad<DefinitionFacts>(apiPath(['definitions', kind, name]), LIVE);
  return (
    <Page
      title={`Start ${name}`}
      parent={['All workflows', hrefOf(['runs', 'new'])]}
      about={load.data?.description}
      narrow
    >
      <Loaded load={load}>
        {(definition) =>
          definition.may_start ? (
            <StartForm definition={definition} />
          ) : (
            <Notice tone="skipped">
              Your token may not start {name}.
              {definition.starters?.length ? ` Its starters are: ${definition.starters.join(', ')}.` : ''}
            </Notice>
          )
        }
      </Loaded>
    </Page>
  );
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
const newRequestId = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

function StartForm({ definition: { kind, name, input: schema } }: { definition: DefinitionFacts }): VNode {
  const draftName = `start/${kind}/${name}`;
  const form = useSchemaForm(`${draftName}/input`, 'Input', schema ?? true);
  const [key = '', keepKey] = useKept<string>(`${draftName}/key`);
  // The id of a start that has had no reply. It is sent again with the next, so that the two make one run.
  const [unanswered, keepUnanswered] = useKept<string>(`${draftName}/request`);
  const [earlier, setEarlier] = useState<string>();
  const action = useAction();

  async function send(input: Json): Promise<void> {
    const id = unanswered ?? newRequestId();
    keepUnanswered(id);
    setEarlier(undefined);
    try {
      const run = await post<Run>(apiPath(['runs']), { workflow: name, kind, input, key: key || undefined, id });
      for (const forget of [form.clear, keepKey, keepUnanswered]) forget(undefined);
      location.hash = hrefOf(['runs', run.id]);
    } catch (thrown) {
      const error = thrown as ApiError;
      const made = ALREADY_STARTED.exec(error.message)?.[1];
      // Any other refusal says nothing of what became of an earlier request.
      if (made || (!error.isUncertain && !unanswered)) keepUnanswered(undefined);
      if (!made) throw error;
      setEarlier(made);
    }
  }
  function start(event: Event): void {
    event.preventDefault();
    action.run(() => form.submit(send));
  }
  return (
    <form class="panel" onSubmit={start}>
      <div class="padded">{form.view}</div>
      <footer class="padded stack">
        <label class="field">
          <span class="row">
            <span class="name">Run key</span>
            <small>optional</small>
          </span>
          <input value={key} autocomplete="off" onInput={(event) => keepKey(event.currentTarget.value)} />
          <span class="hint">Names the piece of work. One key has one run.</span>
        </label>
        {action.error && !action.error.isUncertain && <Notice tone="failed">{action.error.message}</Notice>}
        {unanswered && !action.busy && (
          <Notice tone="waiting">
            {action.error?.isUncertain && `${action.error.message} `}
            The run may have started. Press Start again to find out: that will not start it twice.
          </Notice>
        )}
        {earlier && (
          <Notice tone="waiting">
            Your earlier Start did begin <a href={hrefOf(['runs', earlier])}>a run</a>, with what the form held then.
            Pressing Start now begins another.
          </Notice>
        )}
        <div class="row verdicts">
          <button type="submit" class="primary" aria-busy={action.busy}>
            <Icon name="play" /> Start
          </button>
        </div>
      </footer>
    </form>
  );
}
