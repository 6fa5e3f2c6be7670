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
 * Brings a fresh run to where its journal ends, and lines up what has become of its open requests since. It yields after
 * each entry, and needs no transaction, since nobody else writes to the journal of a run that this process owns.
 */
export function* replayRun(store: Store, run: LiveRun): Generator<unknown> {
  yield* feedJournal(store, run);
  run.replayed = run.position;

  const waits = new Map(
    store.waits
      .of(run.seq)
      .filter((row) => !isCancellation(row))
      .map((row) => [row.ordinal, row]),
  );
  for (const opened of run.requests.values()) {
    recoverRequest(run, opened, waits.get(opened.ordinal));
    waits.delete(opened.ordinal);
  }
  // A wait that the journal does not lead to shows that its end is gone.
  if (waits.size > 0) throw journalMismatch(run, run.position, 'is missing');
}

/** One entry of a journal, as the interpreter took it. `to` is what it answers, unless it is the start or a cancellation. */
export interface ReplayedEntry {
  to: LiveRequest | undefined;
  outcome: Outcome;
  at: number;
  reaction: InputEffects<LiveRequest>;
}

/** Gives a fresh run its whole journal, and acts on nothing. */
export function* feedJournal(store: Store, run: LiveRun): Generator<ReplayedEntry> {
  for (const { position, key, outcome: text, at, digest } of store.journal.read(run.seq)) {
    if (position !== run.position) throw journalMismatch(run, run.position, 'is missing');
    const to = key === null ? undefined : run.requests.get(key);
    if (key !== null && !to) throw journalMismatch(run, position, `answers ${key}, which was not asked`);
    const outcome: Outcome = JSON.parse(text);
    const reaction = run.feed(key, outcome, at);
    if (reaction.digest !== digest) throw journalMismatch(run, position, 'now leads to other requests than it did');
    yield { to, outcome, at, reaction };
  }
  if (run.position === 0) throw journalMismatch(run, 0, 'is missing');
}

function recoverRequest(run: LiveRun, opened: LiveRequest, row: WaitRow | undefined): void {
  const { request } = opened;
  opened.stored = row !== undefined;
  if (row?.answer) return;
  if (request.kind === 'call') {
    const wasInFlight = row?.kind !== 'queued';
    opened.deaths = (row?.deaths ?? 0) + Number(wasInFlight);
    const mostDeaths = isRepeatable(request.tool) ? CRASH_THRESHOLDS.setAside : 1;
    if (opened.deaths < mostDeaths) queueForDispatch(run, opened);
    // Before all else: a timeout must not count the time that the process was down against this call.
    else run.inputs.push({ to: opened, outcome: INTERRUPTED, due: -1 });
  } else if (request.kind === 'timer' && request.due <= Date.now()) {
    run.inputs.push({ to: opened, outcome: { value: null }, due: request.due });
  } else if (isWorkRequest(request)) queueForDispatch(run, opened);
  else if (!row)
    throw journalMismatch(run, run.position - 1, `leaves ${request.key} open, and the store has no such wait`);
}

/** Turns answers in the store into the run's next inputs. */
export function queueAnswers(run: LiveRun, answered: WaitRow[]): void {
  for (const row of answered) {
    const to = run.waits.get(row.ordinal) ?? run.work.get(row.ordinal);
    if (to || isCancellation(row))
      run.inputs.push({ to, outcome: JSON.parse(row.answer as string), due: row.due ?? 0 });
  }
}

function journalMismatch(run: LiveRun, position: number, what: string): UserError {
  run.secrets.throwIfPlaceholderUsed();
  return new UserError(
    `Run ${run.facts.id} does not match its journal, so it was left as it is: entry ${position} ${what}. ` +
      'Either the store was edited, or the run needs the version of Tenon that began it.',
  );
}
