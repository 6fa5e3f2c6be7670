import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { whyForbidden } from '../../runtime/authority.ts';
import type { WaitOutcome } from '../../runtime/service.ts';
import { actorOfGrant } from '../../runtime/token.ts';
import { ApiError, apiPath, post, request } from '../api/client.ts';
import { useAsyncAction, useLoad } from '../api/hooks.ts';
import type { WaitWithRun } from '../api/types.ts';
import { Icon } from '../components/icon.tsx';
import { Notice } from '../components/status.tsx';
import { EscapedText } from '../components/value.tsx';
import { useStoredDraft } from '../form/draft-storage.ts';
import { useSchemaForm } from '../form/form.tsx';
import { useSession } from '../shell/session.tsx';
import { useClickGuard } from './click-guard.ts';

/** How often a wait is asked about once newer ones have pushed it out of the list. */
const UNLISTED_POLL_INTERVAL_MS = 10_000;
const DECISIONS = {
  approve: { status: 'approved', noun: 'approval' },
  reject: { status: 'rejected', noun: 'rejection' },
} as const;
const MOVED_MESSAGE = 'The page moved under the pointer, so nothing was sent. Read this card, then press again.';

type DecisionVerb = keyof typeof DECISIONS;

/** The last decision that was sent from this card. */
interface SentDecision {
  verb: DecisionVerb;
  /** The wait was closed when it arrived. */
  wasLate?: boolean;
}

interface DecisionProps {
  wait: WaitWithRun;
  isListed: boolean;
  onClosed(): void;
}

const isFinal = ({ status }: WaitOutcome): boolean => status !== 'open' && status !== 'closing';

export function DecisionForm({ wait, isListed, onClosed }: DecisionProps): VNode {
  const { me } = useSession();
  const form = useSchemaForm(`wait/${wait.id}/form`, 'Form', (wait.form ?? true) as Schema);
  const [comment = '', keepComment] = useStoredDraft<string>(`wait/${wait.id}/comment`);
  const action = useAsyncAction();
  const [sent, setSent] = useState<SentDecision>();
  const [learnt, setLearnt] = useState<WaitOutcome>();
  const path = apiPath(['waits', wait.id]);
  const isAsked = learnt ? !isFinal(learnt) : !isListed;
  const latest = useLoad<WaitOutcome>(isAsked ? path : undefined, UNLISTED_POLL_INTERVAL_MS, isFinal).data ?? learnt;
  const outcome = latest?.status === 'open' ? undefined : latest;
  const element = useRef<HTMLDivElement>(null);
  const { hasJustMoved: isSettling, isIntended: isAimed } = useClickGuard(element, !outcome);
  useEffect(() => {
    if (!outcome) return;
    onClosed();
    // Not before the card goes, since an emptied form would change its height.
    const forget = (): void => {
      form.clear();
      keepComment(undefined);
    };
    addEventListener('pagehide', forget);
    return () => {
      removeEventListener('pagehide', forget);
      forget();
    };
  }, [!outcome]);

  async function send(verb: DecisionVerb, data?: Json): Promise<void> {
    setSent({ verb });
    try {
      await post(apiPath(['waits', wait.id, verb]), { comment: comment || undefined, data });
      setLearnt({ id: wait.id, status: DECISIONS[verb].status, by: me.name, comment: comment || null });
    } catch (thrown) {
      const error = thrown as ApiError;
      if (error.code === 'conflict') setSent({ verb, wasLate: true });
      else if (!error.isUncertain) throw error;
      const found: WaitOutcome | undefined = await request(path)
        .then((response) => response.json())
        .catch(() => undefined);
      if (found && found.status !== 'open') return setLearnt(found);
      if (!error.isUncertain) throw error;
      const doubt = `Your ${DECISIONS[verb].noun} may have been recorded, and this card will say so if it was.`;
      throw new ApiError(error.code, `${error.message} ${doubt} It is safe to press again.`);
    }
  }
  const approve = (): Promise<void> =>
    wait.form === undefined ? send('approve') : form.submit((data) => send('approve', data));
  const attributesFor = (work: () => Promise<void>): object => ({
    'aria-disabled': isSettling,
    onClick(click: MouseEvent): void {
      // The first click of two may have scrolled the page to a wrong field, and brought another card here.
      if (click.detail > 1) return;
      action.run(isAimed(click) ? work : () => Promise.reject(new ApiError('moved', MOVED_MESSAGE)));
    },
  });

  const actor = actorOfGrant(me);
  const [noApproving, noRejecting] = [true, false].map((approves) =>
    whyForbidden(actor, approves, wait.run.actor, wait),
  );
  return (
    <div class="decision" ref={element}>
      <div class="stack" inert={!!outcome}>
        {noRejecting ? (
          <Notice tone="skipped">{noRejecting}</Notice>
        ) : (
          <>
            {noApproving ? <Notice tone="skipped">{noApproving}</Notice> : wait.form !== undefined && form.view}
            <label class="field">
              <span class="row">
                <span class="name">Comment</span>
                <small>optional</small>
              </span>
              <textarea rows={1} value={comment} onInput={(event) => keepComment(event.currentTarget.value)} />
            </label>
            <div class="row verdicts" aria-busy={action.busy}>
              <button type="button" class="danger" {...attributesFor(() => send('reject'))}>
                Reject
              </button>
              {!noApproving && (
                <button type="button" class="primary" {...attributesFor(approve)}>
                  <Icon name="completed" /> Approve
                </button>
              )}
            </div>
            {action.error && (
              <Notice tone={action.error.isUncertain ? 'waiting' : 'failed'}>{action.error.message}</Notice>
            )}
          </>
        )}
      </div>
      {outcome && <OutcomeNotice outcome={outcome} sent={sent} typed={comment} />}
    </div>
  );
}

/** It lies over the controls, which keep their room. */
function OutcomeNotice({ outcome, sent, typed }: { outcome: WaitOutcome; sent?: SentDecision; typed: string }): VNode {
  const { status, by, comment } = outcome;
  const { me } = useSession();
  const isOwn = sent && by === me.name && status === DECISIONS[sent.verb].status;
  const isLost = sent && !isOwn && isFinal(outcome);
  const headline = {
    approved: `Approved by ${by}.`,
    rejected: `Rejected by ${by}.`,
    withdrawn: 'Withdrawn: it timed out, or its run stopped waiting.',
    closing: 'No longer open.',
  }[status as Exclude<typeof status, 'open'>];
  return (
    <Notice tone={isLost ? 'failed' : status === 'approved' ? 'completed' : 'cancelled'}>
      <strong>{headline}</strong>
      {isLost && ` Your ${DECISIONS[sent.verb].noun} was not recorded.`}
      {isOwn && sent.wasLate && ' That was recorded earlier, and your last press changed nothing.'}
      {comment && (
        <blockquote>
          <EscapedText>{comment}</EscapedText>
        </blockquote>
      )}
      {typed && typed !== comment && isFinal(outcome) && (
        <p class="hint">
          Your comment was not recorded: <EscapedText>{typed}</EscapedText>
        </p>
      )}
    </Notice>
  );
}
