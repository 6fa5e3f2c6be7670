import { INTERRUPTED, type Outcome } from '../../../engine/outcome.ts';
import { isRepeatable } from '../../../plan/definition.ts';
import { UserError } from '../../../plan/user-error.ts';
import { type InputEffects, isWorkRequest } from '../../core/run-instance.ts';
import { CRASH_THRESHOLDS } from '../../tools/call-slots.ts';
import type { Store } from '../store/store.ts';
import { isCancellation, type WaitRow } from '../store/waits.ts';
import { queueForDispatch } from './dispatch.ts';
import type { LiveRequest, LiveRun } from './live-run.ts';

/**
 * Replays a run's journal into a new `LiveRun`, and then recovers the requests that were left open. It yields after
 * each entry. It needs no transaction, since no other process writes to the journal of a run that this one owns.
 */
export function* replayRun(store: Store, run: LiveRun): Generator<unknown> {
  yield* feedJournal(store, run);
  run.replayedEntries = run.position;

  const waits = new Map(
    store.waits
      .of(run.seq)
      .filter((row) => !isCancellation(row))
      .map((row) => [row.ordinal, row]),
  );
  for (const openRequest of run.requests.values()) {
    recoverRequest(run, openRequest, waits.get(openRequest.ordinal));
    waits.delete(openRequest.ordinal);
  }
  // A stored wait that the replay did not open means that the end of the journal is missing.
  if (waits.size > 0) throw journalMismatch(run, run.position, 'is missing');
}

/**
 * One replayed journal entry. `to` is the request that it answers, and is undefined for the start or a cancellation.
 */
export interface ReplayedEntry {
  to: LiveRequest | undefined;
  outcome: Outcome;
  at: number;
  effects: InputEffects<LiveRequest>;
}

/** Feeds a run's whole journal to a new `LiveRun`, without acting on any request. */
export function* feedJournal(store: Store, run: LiveRun): Generator<ReplayedEntry> {
  for (const { position, key, outcome: text, at, digest } of store.journal.read(run.seq)) {
    if (position !== run.position) throw journalMismatch(run, run.position, 'is missing');
    const to = key === null ? undefined : run.requests.get(key);
    if (key !== null && !to) throw journalMismatch(run, position, `answers ${key}, which was not asked`);
    const outcome: Outcome = JSON.parse(text);
    const effects = run.feed(key, outcome, at);
    if (effects.digest !== digest) throw journalMismatch(run, position, 'now leads to other requests than it did');
    yield { to, outcome, at, effects };
  }
  if (run.position === 0) throw journalMismatch(run, 0, 'is missing');
}

function recoverRequest(run: LiveRun, openRequest: LiveRequest, row: WaitRow | undefined): void {
  const { request } = openRequest;
  openRequest.isStored = row !== undefined;
  if (row?.answer) return;
  if (request.kind === 'call') {
    const wasInFlight = row?.kind !== 'queued';
    openRequest.deaths = (row?.deaths ?? 0) + Number(wasInFlight);
    const maxDeaths = isRepeatable(request.tool) ? CRASH_THRESHOLDS.setAside : 1;
    if (openRequest.deaths < maxDeaths) queueForDispatch(run, openRequest);
    // This input sorts first, so that a timeout does not count the process's downtime against the call.
    else run.inputs.push({ to: openRequest, outcome: INTERRUPTED, due: -1 });
  } else if (request.kind === 'timer' && request.due <= Date.now()) {
    run.inputs.push({ to: openRequest, outcome: { value: null }, due: request.due });
  } else if (isWorkRequest(request)) queueForDispatch(run, openRequest);
  else if (!row)
    throw journalMismatch(run, run.position - 1, `leaves ${request.key} open, and the store has no such wait`);
}

/** Queues the answers that are in the store as the run's next inputs. */
export function queueAnswers(run: LiveRun, answered: WaitRow[]): void {
  for (const row of answered) {
    const to = run.waits.get(row.ordinal) ?? run.workRequests.get(row.ordinal);
    if (to || isCancellation(row))
      run.inputs.push({ to, outcome: JSON.parse(row.answer as string), due: row.due ?? 0 });
  }
}

function journalMismatch(run: LiveRun, position: number, what: string): UserError {
  run.secrets.throwIfPlaceholderUsed();
  return new UserError(
    `Run ${run.metadata.id} does not match its journal, so it was left as it is: entry ${position} ${what}. ` +
      'Either the store was edited, or the run needs the version of Tenon that began it.',
  );
}
