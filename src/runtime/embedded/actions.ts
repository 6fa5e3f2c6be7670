// The changes that starting a run, deciding a wait and sending an event make to the store. A receipt is the id of one
// firing of a trigger, which is stored so that a repeated firing has no effect. An ordinal is the number of a request
// within its run, and `seq` is a run's row number.

import { turnLockOf } from '../../engine/chat/conversation.ts';
import type { Json } from '../../expr/value.ts';
import type { Plan } from '../../plan/plan.ts';
import { conversationKey, conversationOf, MAX_QUEUED_MESSAGES, tooManyMessagesError } from '../core/conversations.ts';
import {
  authorizeDecision,
  notAWaitError,
  requireDecidable,
  type ValidDecision,
  waitNotOpenError,
} from '../core/decisions.ts';
import { requireEventSchemaMatch } from '../core/events.ts';
import { DuplicateStart, Refusal } from '../core/refusal.ts';
import type { LoadedRelease } from '../core/releases/release.ts';
import { type Delivery, type SentEvent, type StartRequest, waitId } from '../core/runtime.ts';
import { inputDigest, prepareRun, requireKeyUsable, requireSameRequest, type StartDefaults } from '../core/start.ts';
import type { CommitBatch } from './driver/commit-batch.ts';
import type { RunRow } from './store/runs.ts';
import type { Store } from './store/store.ts';
import { readRun, readTimeline } from './views.ts';

/** Answers an approval or an interrupted call, unless it was decided already. Call this inside a transaction. */
export function decideWait(store: Store, run: RunRow, ordinal: number | undefined, decision: ValidDecision): void {
  if (ordinal === undefined) throw notAWaitError(readRun(store, run));
  const id = waitId(run.id, ordinal);
  const wait = store.waits.get({ run: run.seq, ordinal });
  if (!wait) throw waitNotOpenError(readRun(store, run), readTimeline(store, run.seq), id);
  requireDecidable(id, wait.kind);
  if (wait.answer !== null) throw new Refusal('conflict', `The wait ${id} is already decided.`);
  if (store.waits.hasCancellation(run.seq)) {
    throw new Refusal('conflict', `Run ${run.id} is being cancelled.`);
  }
  store.waits.answer(
    wait,
    authorizeDecision(decision, readRun(store, run), { ...JSON.parse(wait.detail), kind: wait.kind }),
  );
}

/** Validates a request, and returns the function that starts its run or finds the earlier run with its key. */
export function prepareStart(
  store: Store,
  defaults: StartDefaults,
  release: LoadedRelease,
  request: StartRequest,
): (batch: CommitBatch) => number {
  const { header, input } = prepareRun(defaults, release.plan, request);
  return (batch) => {
    const earlierFiring = store.receipts.find(request.receipt);
    if (earlierFiring)
      throw new DuplicateStart(earlierFiring.run === null ? null : store.runs.get(earlierFiring.run).id);
    const earlier = header.key === null ? undefined : store.runs.withKey(header, header.key);
    if (!earlier) {
      const conversation = conversationOf(header);
      if (conversation && store.locks.queueLength(turnLockOf(conversationKey(conversation))) > MAX_QUEUED_MESSAGES)
        throw tooManyMessagesError();
      const seq = batch.start(header, release, input);
      store.receipts.add(request.receipt, seq);
      return seq;
    }
    const digest = earlier.input_digest ?? inputDigest(earlier.id, store.journal.inputOf(earlier.seq));
    requireKeyUsable(release.plan, earlier, request);
    requireSameRequest(earlier, digest === inputDigest(earlier.id, input), header, request);
    return earlier.seq;
  };
}

/** Gives an event to the oldest wait for it, or stores it for a later wait. Call this inside a transaction. */
export function deliverEvent(store: Store, plan: Plan, sent: SentEvent, data: Json): Delivery {
  const idOf = (run: number | null | undefined): string | null => (run ? store.runs.get(run).id : null);
  const earlier =
    store.receipts.find(sent.receipt) ??
    (sent.id === undefined ? undefined : store.events.findDuplicate(sent, sent.id));
  if (earlier) return { delivery: 'duplicate', run: idOf(earlier.run) };

  const listener = store.events.listenerOf(sent);
  requireEventSchemaMatch(plan, sent.event, data, listener && JSON.parse(listener.schema));
  store.events.add(sent, sent.id, data, listener);
  store.receipts.add(sent.receipt, listener?.run ?? null);
  return { delivery: listener ? 'delivered' : 'kept', run: idOf(listener?.run) };
}
