// The cards that show what a run waits for. The inbox and the run page both use them.
import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { CHAT_TURN_ID } from '../../plan/step.ts';
import { needsHumanDecision } from '../../runtime/core/authorization.ts';
import { describeWait } from '../../runtime/observe/wording.ts';
import type { WaitWithRun } from '../api/types.ts';
import { KindIcon } from '../components/icon.tsx';
import { PropertyList } from '../components/page.tsx';
import { Notice } from '../components/status.tsx';
import { useShowMore } from '../components/table.tsx';
import { Timestamp } from '../components/text.tsx';
import { EscapedText, MaskHint, ValueView } from '../components/value.tsx';
import { pageHref } from '../routing.ts';
import { DecisionForm } from './decision.tsx';

interface CardsProps {
  /** The waits for a person that the server currently lists. */
  waits: WaitWithRun[];
  /** How many open cards to show before "Show more". */
  initialCount: number;
  showsRun?: boolean;
}

/**
 * Shows a card with a decision form for each wait. A card keeps its place even after it is decided or no longer listed,
 * and new cards go last. Otherwise another card's buttons could slide under the user's pointer.
 */
export function DecisionCards({ waits, initialCount, showsRun }: CardsProps): VNode | null {
  const cards = useRef(new Map<string, WaitWithRun>()).current;
  const closed = useRef(new Set<string>()).current;
  const [, rerender] = useState({});
  const listed = new Map(waits.map((wait) => [wait.id, wait]));
  const open = [...new Map([...cards, ...listed]).values()].filter(({ id }) => !closed.has(id));
  const [shown, more] = useShowMore(open, initialCount);
  for (const wait of shown) cards.set(wait.id, wait);
  if (cards.size === 0) return null;

  function close(id: string): void {
    closed.add(id);
    rerender({});
  }
  function hideClosed(): void {
    for (const id of closed) cards.delete(id);
    rerender({});
  }
  return (
    <div class="stack cards">
      {[...cards.values()].map((wait) => (
        <WaitCard key={wait.id} wait={wait} showsRun={showsRun} isClosed={closed.has(wait.id)}>
          <DecisionForm wait={wait} isListed={listed.has(wait.id)} onClosed={() => close(wait.id)} />
        </WaitCard>
      ))}
      {more}
      {cards.size > shown.length && (
        <button type="button" class="quiet more" onClick={hideClosed}>
          Hide the closed cards
        </button>
      )}
    </div>
  );
}

interface WaitProps {
  wait: WaitWithRun;
  /** Names the run on the card. Set it where the card is not on that run's page. */
  showsRun?: boolean;
  /** A closed card only changes colour, because different text would change its height. */
  isClosed?: boolean;
  children?: ComponentChildren;
}

export function WaitCard({ wait, showsRun, isClosed, children }: WaitProps): VNode {
  const { run, kind, path, message, tool, policy, rationale, input, approvers, deadline } = wait;
  const isDecision = needsHumanDecision(wait);
  return (
    <article class={isClosed ? 'panel wait closed' : 'panel wait'} aria-label={`${run.name}: ${path}`}>
      <header>
        <div class="entry">
          <KindIcon kind={isDecision ? 'approval' : kind === 'event' ? 'wait' : 'sleep'} />
          <div>
            <h2>
              {showsRun && (
                <>
                  <a href={pageHref(['runs', run.id])}>{run.name}</a> ›{' '}
                </>
              )}
              {wait.step === CHAT_TURN_ID ? 'conversation' : path}
            </h2>
            <small>
              {showsRun ? (
                <>
                  Started by {run.actor}, <Timestamp at={run.started_at} />
                </>
              ) : (
                !isDecision && `It ${describeWait(wait)}`
              )}
            </small>
          </div>
        </div>
      </header>
      <div class="padded stack">
        {kind === 'interrupted' && (
          <Notice tone="waiting">
            This call was cut off, and may have had its effect. Approving makes it again; rejecting fails the step.
          </Notice>
        )}
        {message && (
          <p class="message">
            <EscapedText>{message}</EscapedText>
          </p>
        )}
        <PropertyList
          of={{
            Tool: tool && <code>{tool}</code>,
            Policy: policy,
            Key: showsRun && run.key,
            Approvers: approvers?.join(', '),
            'Times out': deadline && <Timestamp at={deadline} exact />,
          }}
        />
        {rationale && (
          <div>
            <small>The model says</small>
            <blockquote>
              <EscapedText>{rationale}</EscapedText>
            </blockquote>
          </div>
        )}
        <MaskHint value={[message, rationale, wait.lock, wait.events]} />
        {input !== undefined && <ValueView title="Arguments" value={input} />}
        {children}
      </div>
    </article>
  );
}
