// The "Propose a change" page, where a user edits steps and variables and saves the edits to a git branch.
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { ProposalBase, StepList } from '../../plan/proposal.ts';
import type { Kind, Ref } from '../../plan/reference.ts';
import { listFirstFew } from '../../plan/wording.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { apiPath } from '../api/client.ts';
import { POLL_INTERVAL_MS, useLoad } from '../api/hooks.ts';
import { Icon } from '../components/icon.tsx';
import { Page, Panel } from '../components/page.tsx';
import { Badge, EmptyState, LoadBoundary, Notice } from '../components/status.tsx';
import { useShowMore } from '../components/table.tsx';
import { definitionHref, type PageLocation, pageHref } from '../routing.ts';
import { useSession } from '../shell/session.tsx';
import { editTargetKey, usePreview, useProposalDraft } from './draft.ts';
import { EditField, type EditingProps } from './field.tsx';
import { PreviewPanel } from './preview.tsx';
import { StepLists } from './steps.tsx';

const MAX_FILES = 5;

export function ProposeLink({ kind, name }: Ref): VNode | null {
  const { me, health } = useSession();
  if (!health?.watch || !me.can.includes('propose') || (kind !== 'workflow' && kind !== 'skill')) return null;
  return (
    <a class="button" href={pageHref(['catalog', kind, name, 'edit'])}>
      <Icon name="edit" /> Propose a change
    </a>
  );
}

export function ProposePage({ parts: [, kind, name = ''], query }: PageLocation): VNode {
  const routine = { kind: kind as Kind, name };
  const { health } = useSession();
  const load = useLoad<ProposalBase>(health?.watch && apiPath(['proposals', 'base']), POLL_INTERVAL_MS);
  return (
    <Page
      title="Propose a change"
      parent={[name, definitionHref(routine)]}
      badges={load.data && <Badge>on commit {shortReleaseId(load.data.commit)}</Badge>}
      subtitle="Saving makes a branch in git. It changes neither the working tree nor what is being served."
    >
      {health && !health.watch ? (
        <EmptyState icon="edit" title="This server takes no proposals">
          <p>
            Run <code>tenon serve --watch</code> in a clone of the catalog.
          </p>
        </EmptyState>
      ) : (
        <LoadBoundary load={load}>
          {(base) => <Editor routine={routine} base={base} openStep={query.step} />}
        </LoadBoundary>
      )}
    </Page>
  );
}

/** A ref callback that keeps the element's height in the CSS variable `--height`. */
function trackHeight(element: HTMLElement | null): () => void {
  const observer = new ResizeObserver(() => element?.style.setProperty('--height', `${element.offsetHeight}px`));
  if (element) observer.observe(element);
  return () => observer.disconnect();
}

function Editor({ routine, base, openStep }: { routine: Ref; base: ProposalBase; openStep?: string }): VNode {
  const { commit, uncommitted } = base;
  const draft = useProposalDraft();
  const previewState = usePreview(commit, draft);
  const [firstCommit] = useState(commit);
  const steps = useLoad<{ file: string; lists: StepList[] }>(
    apiPath(['proposals', 'base', commit, routine.kind, routine.name]),
  );
  // The previous commit's steps stay on the page until the new ones load, so that a field does not lose the focus.
  const shown = useRef(steps.data);
  if (steps.data || steps.error?.code === 'unknown') shown.current = steps.data;
  return (
    <>
      {uncommitted.length > 0 && (
        <Notice tone="waiting">
          You are editing the last commit. What is not committed is neither shown nor saved:{' '}
          {listFirstFew(uncommitted, MAX_FILES)}
        </Notice>
      )}
      {commit !== firstCommit && draft.edits.length > 0 && (
        <Notice tone="waiting">
          There is a new commit, and your edits are compared with it. Look at the diff again.
        </Notice>
      )}
      <div class="columns edit-columns">
        <Panel title="Steps" aside={<small>Drag a handle, or focus it and press ↑ or ↓</small>}>
          <LoadBoundary load={{ ...steps, data: shown.current }}>
            {({ file, lists }) =>
              lists.length > 0 ? (
                <StepLists
                  lists={lists}
                  parentName={routine.name}
                  editor={{ draft, previewState, routine, file, openStep }}
                />
              ) : (
                <p class="hint">Its file has no steps.</p>
              )
            }
          </LoadBoundary>
        </Panel>
        <div class="sticky" ref={trackHeight}>
          <PreviewPanel draft={draft} previewState={previewState} base={commit} />
        </div>
        <Variables base={base} draft={draft} previewState={previewState} />
      </div>
    </>
  );
}

function Variables({ base: { variables }, draft, previewState }: EditingProps & { base: ProposalBase }): VNode | null {
  const [shown, more] = useShowMore(variables, 20);
  if (variables.length === 0) return null;
  return (
    <Panel title="Variables" aside={<small>Shared by the whole catalog. Each is YAML.</small>} flush>
      <div class="edit-fields">
        {shown.map((original) => {
          const { variable, environment } = original;
          const label = environment === undefined ? variable : `${variable} in ${environment}`;
          return <EditField key={editTargetKey(original)} {...{ draft, previewState, original, label }} isYaml />;
        })}
      </div>
      {more}
    </Panel>
  );
}
