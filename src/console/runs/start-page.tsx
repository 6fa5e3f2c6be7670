// The pages that start a run: a list of workflows, and then a form for the chosen workflow's input.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Json } from '../../expr/value.ts';
import type { DefinitionHeading } from '../../plan/overview.ts';
import type { Run } from '../../runtime/core/runtime.ts';
import { type ApiError, apiPath, newRequestId, post } from '../api/client.ts';
import { POLL_INTERVAL_MS, useAsyncAction, useLoad } from '../api/hooks.ts';
import type { DefinitionResponse } from '../api/types.ts';
import { Icon, KindIcon } from '../components/icon.tsx';
import { Page } from '../components/page.tsx';
import { EmptyState, LoadBoundary, Notice } from '../components/status.tsx';
import { useStoredDraft } from '../form/draft-storage.ts';
import { useSchemaForm } from '../form/form.tsx';
import { type PageLocation, pageHref, type QueryParams } from '../routing.ts';

/** Matches the server's error for a request id that is reused with different input, and captures the run's id. */
const ALREADY_STARTED = /^An earlier request with this id started run (\w+)/;

export function StartLink({ query }: { query: QueryParams }): VNode {
  return (
    <a class="button primary" href={pageHref(['runs', 'new'], query)}>
      <Icon name="play" /> Start a run
    </a>
  );
}

export function StartPage({ query: { name, kind = 'workflow' } }: PageLocation): VNode {
  return name ? <StartFormPage key={name} kind={kind} name={name} /> : <WorkflowPicker />;
}

function WorkflowPicker(): VNode {
  const load = useLoad<DefinitionHeading[]>(
    apiPath(['definitions'], { kind: 'workflow', status: 'active', may_start: 'true' }),
    POLL_INTERVAL_MS,
  );
  return (
    <Page title="Start a run" parent={['Runs', pageHref(['runs'])]} subtitle="Choose a workflow." narrow>
      <div class="panel">
        <LoadBoundary load={load}>
          {(workflows) => {
            if (workflows.length === 0)
              return <EmptyState icon="catalog" title="The release has no workflow that you may start" />;
            return (
              <ul class="lines">
                {workflows.map(({ name, description }) => (
                  <li key={name} class="entry">
                    <KindIcon kind="workflow" />
                    <div>
                      <a class="row-link" href={pageHref(['runs', 'new'], { name })}>
                        {name}
                      </a>
                      <small>{description}</small>
                    </div>
                  </li>
                ))}
              </ul>
            );
          }}
        </LoadBoundary>
      </div>
    </Page>
  );
}

function StartFormPage({ kind, name }: { kind: string; name: string }): VNode {
  // The request names no release, so a deploy updates the form in place instead of emptying it.
  const load = useLoad<DefinitionResponse>(apiPath(['definitions', kind, name]), POLL_INTERVAL_MS);
  return (
    <Page
      title={`Start ${name}`}
      parent={['All workflows', pageHref(['runs', 'new'])]}
      subtitle={load.data?.description}
      narrow
    >
      <LoadBoundary load={load}>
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
      </LoadBoundary>
    </Page>
  );
}

function StartForm({ definition: { kind, name, input: schema } }: { definition: DefinitionResponse }): VNode {
  const draftName = `start/${kind}/${name}`;
  const form = useSchemaForm(`${draftName}/input`, 'Input', schema ?? true);
  const [key = '', setKey] = useStoredDraft<string>(`${draftName}/key`);
  // The id of a start request that got no response. The next attempt reuses it, so the two start only one run.
  const [pendingRequestId, setPendingRequestId] = useStoredDraft<string>(`${draftName}/request`);
  const [earlierRun, setEarlierRun] = useState<string>();
  const action = useAsyncAction();

  async function send(input: Json): Promise<void> {
    const id = pendingRequestId ?? newRequestId();
    setPendingRequestId(id);
    setEarlierRun(undefined);
    try {
      const run = await post<Run>(apiPath(['runs']), { workflow: name, kind, input, key: key || undefined, id });
      for (const clear of [form.clear, setKey, setPendingRequestId]) clear(undefined);
      location.hash = pageHref(['runs', run.id]);
    } catch (thrown) {
      const error = thrown as ApiError;
      const startedRun = ALREADY_STARTED.exec(error.message)?.[1];
      // Other errors do not tell whether an earlier request started a run, so its id is kept.
      if (startedRun || (!error.isUncertain && !pendingRequestId)) setPendingRequestId(undefined);
      if (!startedRun) throw error;
      setEarlierRun(startedRun);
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
          <input value={key} autocomplete="off" onInput={(event) => setKey(event.currentTarget.value)} />
          <span class="hint">Names the piece of work. One key has one run.</span>
        </label>
        {action.error && !action.error.isUncertain && <Notice tone="failed">{action.error.message}</Notice>}
        {pendingRequestId && !action.busy && (
          <Notice tone="waiting">
            {action.error?.isUncertain && `${action.error.message} `}
            The run may have started. Press Start again to find out: that will not start it twice.
          </Notice>
        )}
        {earlierRun && (
          <Notice tone="waiting">
            Your earlier Start did begin <a href={pageHref(['runs', earlierRun])}>a run</a>, with what the form held
            then. Pressing Start now begins another.
          </Notice>
        )}
        <div class="row form-actions">
          <button type="submit" class="primary" aria-busy={action.busy}>
            <Icon name="play" /> Start
          </button>
        </div>
      </footer>
    </form>
  );
}
