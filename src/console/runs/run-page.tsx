// The page of one run: its status, its waits, its input and output, and its progress.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { parseActor } from '../../plan/actor.ts';
import { needsHumanDecision } from '../../runtime/core/authorization.ts';
import { shortReleaseId } from '../../runtime/core/releases/deployment.ts';
import { type Feedback, hasEnded, type Run } from '../../runtime/core/runtime.ts';
import { formatCost, formatPercent } from '../../runtime/observe/wording.ts';
import { type ApiError, apiPath, post } from '../api/client.ts';
import { useLoad } from '../api/hooks.ts';
import { ConfirmButton } from '../components/confirm.tsx';
import { Page, Panel, PropertyList } from '../components/page.tsx';
import { Badge, LoadBoundary, Notice } from '../components/status.tsx';
import { useShowMore } from '../components/table.tsx';
import { Timestamp, useNow } from '../components/text.tsx';
import { EscapedText, FailureNotice, ValueView } from '../components/value.tsx';
import { DecisionCards, WaitCard } from '../inbox/cards.tsx';
import {
  conversationHref,
  definitionHref,
  type PageLocation,
  pageHref,
  type QueryParams,
  setQuery,
} from '../routing.ts';
import { useSession } from '../shell/session.tsx';
import { useLiveRun } from './live.ts';
import { RunGraph, TimelinePanel } from './progress.tsx';
import { formatRunDuration } from './runs-page.tsx';
import type { TimelineSpans } from './trace.ts';

export function RunPage({ parts: [, id = ''], query }: PageLocation): VNode {
  const { me } = useSession();
  // This is not in the URL, so that opening a link never shows sensitive data on someone's screen.
  const [reveal, setReveal] = useState(false);
  const { load, trace, streamError } = useLiveRun(id, reveal);
  const run = load.data;
  const mayCancel =
    run && !hasEnded(run.status) && (me.can.includes('cancel') || parseActor(run.actor).person === me.name);
  const cancellations = trace.runEntries.filter((entry) => entry.type === 'cancelling').length;
  const actions = run && (
    <>
      {me.administrator && (
        <button type="button" onClick={() => setReveal(!reveal)}>
          {reveal ? 'Mask' : 'Reveal'} sensitive data
        </button>
      )}
      {mayCancel && (
        // A second cancellation does more than the first. Changing the key closes a dialog that was opened for the
        // first.
        <ConfirmButton
          key={cancellations}
          label={cancellations > 0 ? 'Cancel again' : 'Cancel the run'}
          question={cancellations > 0 ? 'Cut its cleanup short?' : 'Cancel this run?'}
          onConfirm={() => post(apiPath(['runs', id, 'cancel']))}
        >
          {cancellations > 0
            ? 'Its undo and finally steps stop waiting for people, events and long delays, so they may not finish.'
            : 'Its waits are withdrawn, and the steps that have an undo are undone.'}
        </ConfirmButton>
      )}
    </>
  );
  return (
    <Page
      title={run?.name ?? 'Run'}
      parent={['Runs', pageHref(['runs'])]}
      badges={
        run && (
          <span role="status" aria-label="Status">
            <Badge tone={run.status} />
          </span>
        )
      }
      actions={actions}
    >
      <LoadBoundary load={load}>
        {(loaded) => (
          <RunBody run={loaded} trace={trace} query={query} streamError={load.error ? undefined : streamError} />
        )}
      </LoadBoundary>
    </Page>
  );
}

interface BodyProps {
  run: Run;
  trace: TimelineSpans;
  query: QueryParams;
  /** Set while the timeline's stream is disconnected. */
  streamError?: ApiError;
}

function RunBody({ run, trace, query: { step, failed }, streamError }: BodyProps): VNode {
  const mayRead = useSession().me.can.includes('read');
  const now = useNow(!hasEnded(run.status));
  const [waits, moreWaits] = useShowMore(
    run.waiting.filter((wait) => !needsHumanDecision(wait)),
    5,
  );
  const { data: feedback } = useLoad<Feedback | null>(apiPath(['runs', run.id, 'feedback']));
  const began = trace.runEntries.find((entry) => entry.type === 'began');
  const cancelling = trace.runEntries.find((entry) => entry.type === 'cancelling');
  const release = <code>{shortReleaseId(run.release)}</code>;
  return (
    <>
      <PropertyList
        of={{
          Run: <code>{run.id}</code>,
          // The key of a message's run is a digest, which tells a reader nothing.
          Key: run.conversation === undefined && run.key,
          Started: <Timestamp at={run.started_at} exact />,
          By: run.actor,
          User: run.user && <EscapedText>{run.user}</EscapedText>,
          Conversation: run.conversation && <ConversationLink run={run} id={run.conversation} />,
          Duration: formatRunDuration(run),
          Tokens: run.tokens && `${run.tokens.input} in, ${run.tokens.output} out`,
          Cost: run.cost !== undefined && formatCost(run.cost),
          Release: mayRead ? <a href={definitionHref(run, run.release)}>{release}</a> : release,
          Commit: run.commit && <code>{shortReleaseId(run.commit)}</code>,
          Environment: run.environment,
          Feedback: feedback && (
            <EscapedText>{`${formatPercent(feedback.score, 1)} ${feedback.comment ?? ''}`}</EscapedText>
          ),
          'Cancelled by': cancelling?.by,
        }}
      />
      <div class={mayRead ? 'columns graph-last' : undefined}>
        {mayRead && (
          <div class="sticky">
            <RunGraph run={run} trace={trace} step={step} />
          </div>
        )}
        <div class="stack">
          {/* Everything that appears and disappears during the run is below these cards, so their buttons stay put. */}
          <DecisionCards
            waits={run.waiting.filter(needsHumanDecision).map((wait) => ({ ...wait, run }))}
            initialCount={5}
          />
          <Notices run={run} trace={trace} />
          {streamError && <Notice tone="waiting">The timeline may be behind. {streamError.message}</Notice>}
          {waits.map((wait) => (
            <WaitCard key={wait.id} wait={{ ...wait, run }} />
          ))}
          {moreWaits}
          <SaidPanel trace={trace} />
          {run.status === 'completed' && !run.pruned_at && (
            <div class="panel">
              <ValueView title="Output" value={run.output} />
            </div>
          )}
          <TimelinePanel run={run} trace={trace} step={step} failed={!!failed} now={now} />
          {began && (
            <div class="panel">
              <ValueView title="Input" value={began.input} />
            </div>
          )}
        </div>
      </div>
    </>
  );
}

/** Only a conversation's own user can open it. */
function ConversationLink({ run, id }: { run: Run; id: string }): VNode {
  const { me } = useSession();
  const label = <EscapedText>{id}</EscapedText>;
  return run.user === undefined && run.actor === me.name ? <a href={conversationHref(run.name, id)}>{label}</a> : label;
}

function SaidPanel({ trace }: Pick<BodyProps, 'trace'>): VNode | null {
  const [texts, more] = useShowMore(trace.said, 20);
  if (texts.length === 0) return null;
  return (
    <Panel title="Said to the user">
      {texts.map((text, index) => (
        <blockquote key={index}>
          <EscapedText>{text}</EscapedText>
        </blockquote>
      ))}
      {more}
    </Panel>
  );
}

function Notices({ run, trace }: Pick<BodyProps, 'run' | 'trace'>): VNode {
  const errorSpan = trace.spanOfError(run.error);
  const cancelling = trace.runEntries.find((entry) => entry.type === 'cancelling');
  function showFailures(): void {
    setQuery({ failed: 'true', step: '' });
    requestAnimationFrame(() =>
      document.querySelector('.span[aria-expanded="true"]')?.scrollIntoView({ block: 'center' }),
    );
  }
  return (
    <>
      {run.error && (
        <FailureNotice failure={run.error}>
          {errorSpan && (
            <button type="button" class="small" onClick={showFailures}>
              Show {errorSpan.path} in the timeline
            </button>
          )}
        </FailureNotice>
      )}
      {cancelling && !hasEnded(run.status) && (
        <Notice tone="cancelled">{cancelling.by} has cancelled this run, and it is cleaning up.</Notice>
      )}
      {run.uncertain.map(({ path, tool }) => (
        <Notice key={path} tone="waiting">
          The call to {tool} in {path} may have had its effect.
        </Notice>
      ))}
      {run.pruned_at && (
        <Notice tone="skipped">
          Its timeline and output were erased <Timestamp at={run.pruned_at} />.
        </Notice>
      )}
    </>
  );
}
