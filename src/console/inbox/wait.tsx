import type { ComponentChildren, VNode } from 'preact';
import { isForPerson } from '../../runtime/authority.ts';
import { describeWait } from '../../runtime/wording.ts';
import { hrefOf } from '../address.ts';
import type { OpenWait } from '../api/shapes.ts';
import { KindIcon } from '../parts/icon.tsx';
import { Facts } from '../parts/page.tsx';
import { Notice } from '../parts/states.tsx';
import { Moment } from '../parts/time.tsx';
import { Text, Value, WhyMasked } from '../parts/value.tsx';

interface WaitProps {
  wait: OpenWait;
  /** It is away from its run, and so names it. */
  apart?: boolean;
  /** Only its colour tells, since other words would change its height. */
  isClosed?: boolean;
  children?: ComponentChildren;
}

export function WaitCard({ wait, apart, isClosed, children }: WaitProps): VNode {
  const { run, kind, path, message, tool, policy, rationale, input, approvers, deadline } = wait;
  const isDecision = isForPerson(wait);
  return (
    <article class={isClosed ? 'panel wait closed' : 'panel wait'} aria-label={`${run.name}: ${path}`}>
      <header>
        <div class="entry">
          <KindIcon kind={isDecision ? 'approval' : kind === 'event' ? 'wait' : 'sleep'} />
          <div>
            <h2>
              {apart && (
                <>
                  <a href={hrefOf(['runs', run.id])}>{run.name}</a> ›{' '}
                </>
              )}
              {path}
            </h2>
            <small>
              {apart ? (
                <>
                  Started by {run.actor}, <Moment at={run.started_at} />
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
            <Text>{message}</Text>
          </p>
        )}
        <Facts
          of={{
            Tool: tool && <code>{tool}</code>,
            Policy: policy,
            Key: apart && run.key,
            Approvers: approvers?.join(', '),
            'Times out': deadline && <Moment at={deadline} exact />,
          }}
        />
        {rationale && (
          <div>
            <small>The model says</small>
            <blockquote>
              <Text>{rationale}</Text>
            </blockquote>
          </div>
        )}
        <WhyMasked value={[message, rationale, wait.lock, wait.events]} />
        {input !== undefined && <Value title="Arguments" value={input} />}
        {children}
      </div>
    </article>
  );
}
