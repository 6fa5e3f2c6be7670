import { Refusal } from './refusal.ts';
import type { RunRow } from './store/runs.ts';
import type { Store } from './store/store.ts';
import { CANCELLATION } from './store/waits.ts';
import { answerOf, notAWait, requireDecidable, type Verdict, whyNotOpen } from './verdict.ts';
import { timelineOf, viewOf } from './views.ts';
import { waitId } from './wait-id.ts';

/** Answers a wait for a person, once. Call it inside a transaction. */
export function decide(store: Store, run: RunRow, ordinal: number | undefined, verdict: Verdict): void {
  if (ordinal === undefined) throw notAWait(viewOf(store, run));
  const id = waitId(run.id, ordinal);
  const wait = store.waits.get({ run: run.seq, ordinal });
  if (!wait) throw whyNotOpen(viewOf(store, run), timelineOf(store, run.seq), id);
  requireDecidable(id, wait.kind);
  if (wait.answer !== null) throw new Refusal('conflict', `The wait ${id} is already decided.`);
  if (store.waits.get({ run: run.seq, ordinal: CANCELLATION })) {
    throw new Refusal('conflict', `Run ${run.id} is being cancelled.`);
  }
  store.waits.answer(wait, answerOf(verdict, JSON.parse(run.actor), { ...JSON.parse(wait.detail), kind: wait.kind }));
}
