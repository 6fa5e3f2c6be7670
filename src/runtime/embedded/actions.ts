import {
  authorizeDecision,
  notAWaitError,
  requireDecidable,
  type ValidDecision,
  waitNotOpenError,
} from '../core/decisions.ts';
import { Refusal } from '../core/refusal.ts';
import { waitId } from '../core/wait-id.ts';
import type { RunRow } from './store/runs.ts';
import type { Store } from './store/store.ts';
import { CANCELLATION } from './store/waits.ts';
import { readRun, readTimeline } from './views.ts';

/** Answers a wait for a person, once. Call it inside a transaction. */
export function decideWait(store: Store, run: RunRow, ordinal: number | undefined, verdict: ValidDecision): void {
  if (ordinal === undefined) throw notAWaitError(readRun(store, run));
  const id = waitId(run.id, ordinal);
  const wait = store.waits.get({ run: run.seq, ordinal });
  if (!wait) throw waitNotOpenError(readRun(store, run), readTimeline(store, run.seq), id);
  requireDecidable(id, wait.kind);
  if (wait.answer !== null) throw new Refusal('conflict', `The wait ${id} is already decided.`);
  if (store.waits.get({ run: run.seq, ordinal: CANCELLATION })) {
    throw new Refusal('conflict', `Run ${run.id} is being cancelled.`);
  }
  store.waits.answer(
    wait,
    authorizeDecision(verdict, JSON.parse(run.actor), { ...JSON.parse(wait.detail), kind: wait.kind }),
  );
}
