// The form with which a user approves or rejects a wait, and the notice that says how the wait ended.
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { whyCannotDecide } from '../../runtime/core/authorization.ts';
import type { WaitOutcome } from '../../runtime/core/runtime.ts';
import { actorOfGrant } from '../../runtime/core/token.ts';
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

/** How often to poll a wait that is no longer in the list, for example because newer waits have pushed it out. */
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
  /** The wait was already closed when the decision reached the server. */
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
  const [comment = '', setComment] = useStoredDraft<string>(`wait/${wait.id}/comment`);
  const action = useAsyncAction();
  const [sent, setSent] = useState<SentDecision>();
  const [knownOutcome, setKnownOutcome] = useState<WaitOutcome>();
  const path = apiPath(['waits', wait.id]);
  const shouldPoll = knownOutcome ? !isFinal(knownOutcome) : !isListed;
  const latest =
    useLoad<WaitOutcome>(shouldPoll ? path : undefined, UNLISTED_POLL_INTERVAL_MS, isFinal).data ?? knownOutcome;
  const outcome = latest?.status === 'open' ? undefined : latest;
  const element = useRef<HTMLDivElement>(null);
  const { hasJustMoved, isIntended } = useClickGuard(element, !outcome);
  useEffect(() => {
    if (!outcome) return;
    onClosed();
    // The draft is cleared only when the card is removed, because an emptied form would change the card's height.
    const clearDraft = (): void => {
      form.clear();
      setComment(undefined);
    };
    addEventListener('pagehide', clearDraft);
    return () => {
      removeEventListener('pagehide', clearDraft);
      clearDraft();
    };
  }, [!outcome]);

  async function send(verb: DecisionVerb, data?: Json): Promise<void> {
    setSent({ verb });
    try {
      await post(apiPath(['waits', wait.id, verb]), { comment: comment || undefined, data });
      setKnownOutcome({ id: wait.id, status: DECISIONS[verb].status, by: me.name, comment: comment || null });
    } catch (thrown) {
      const error = thrown as ApiError;
      if (error.code === 'conflict') setSent({ verb, wasLate: true });
      else if (!error.isUncertain) throw error;
      const found: WaitOutcome | undefined = await request(path)
        .then((response) => response.json())
        .catch(() => undefined);
      if (found && found.status !== 'open') return setKnownOutcome(found);
      if (!error.isUncertain) throw error;
      const advice = `Your ${DECISIONS[verb].noun} may have been recorded, and this card will say so if it was.`;
      throw new ApiError(error.code, `${error.message} ${advice} It is safe to press again.`);
    }
  }
  const approve = (): Promise<void> =>
    wait.form === undefined ? send('approve') : form.submit((data) => send('approve', data));
  const attributesFor = (decide: () => Promise<void>): object => ({
    'aria-disabled': hasJustMoved,
    onClick(click: MouseEvent): void {
      // The second click of a double click is ignored. The first may have scrolled to an invalid field, and so moved
      // another card under the pointer.
      if (click.detail > 1) return;
      action.run(isIntended(click) ? decide : () => Promise.reject(new ApiError('moved', MOVED_MESSAGE)));
    },
  });

  const actor = actorOfGrant(me);
  const [whyNotApprove, whyNotReject] = [true, false].map((approves) =>
    whyCannotDecide(actor, approves, wait.run, wait),
  );
  return (
    <div class="decision" ref={element}>
      <div class="stack" inert={!!outcome}>
        {whyNotReject ? (
          <Notice tone="skipped">{whyNotReject}</Notice>
        ) : (
          <>
            {whyNotApprove ? <Notice tone="skipped">{whyNotApprove}</Notice> : wait.form !== undefined && form.view}
            <label class="field">
              <span class="row">
                <span class="name">Comment</span>
                <small>optional</small>
              </span>
              <textarea rows={1} value={comment} onInput={(event) => setComment(event.currentTarget.value)} />
            </label>
            <div class="row form-actions" aria-busy={action.busy}>
              <button type="button" class="danger" {...attributesFor(() => send('reject'))}>
                Reject
              </button>
              {!whyNotApprove && (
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
      {outcome && <OutcomeNotice outcome={outcome} sent={sent} typedComment={comment} />}
    </div>
  );
}

/** Says how the wait ended. It is drawn over the controls, which keep their space so that the card keeps its height. */
function OutcomeNotice({
  outcome,
  sent,
  typedComment,
}: {
  outcome: WaitOutcome;
  sent?: SentDecision;
  typedComment: string;
}): VNode {
  const { status, by, comment } = outcome;
  const { me } = useSession();
  const isOwnDecision = sent && by === me.name && status === DECISIONS[sent.verb].status;
  const wasNotRecorded = sent && !isOwnDecision && isFinal(outcome);
  const headline = {
    approved: `Approved by ${by}.`,
    rejected: `Rejected by ${by}.`,
    withdrawn: 'Withdrawn: it timed out, or its run stopped waiting.',
    closing: 'No longer open.',
  }[status as Exclude<typeof status, 'open'>];
  return (
    <Notice tone={wasNotRecorded ? 'failed' : status === 'approved' ? 'completed' : 'cancelled'}>
      <strong>{headline}</strong>
      {wasNotRecorded && ` Your ${DECISIONS[sent.verb].noun} was not recorded.`}
      {isOwnDecision && sent.wasLate && ' That was recorded earlier, and your last press changed nothing.'}
      {comment && (
        <blockquote>
          <EscapedText>{comment}</EscapedText>
        </blockquote>
      )}
      {typedComment && typedComment !== comment && isFinal(outcome) && (
        <p class="hint">
          Your comment was not recorded: <EscapedText>{typedComment}</EscapedText>
        </p>
      )}
    </Notice>
  );
}
