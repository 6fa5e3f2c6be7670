import { type AnyNote, encodeNotes } from '../notes.ts';
import type { Store } from '../store/store.ts';
import { awaitDispatch } from './dispatch.ts';
import { type Input, isWork, type LiveRun, type Opened, type Reaction } from './live-run.ts';
import { decisionNote, detailOf, waitOf } from './wait-detail.ts';

/** Writes one input, and all that it caused, to the store. */
export function record(store: Store, run: LiveRun, { to, outcome }: Input, reaction: Reaction): void {
  const { changes, notes, digest, unbegun } = reaction;
  const position = run.position - 1;
  if (to?.stored) store.waits.remove(to);
  if (!to && position > 0) store.waits.removeCancellations(run.seq);
  if (to?.request.kind === 'approval' || to?.request.kind === 'interrupted')
    notes.unshift(decisionNote(run, to, outcome));

  for (const change of changes) {
    if (change.type === 'unlocked') store.locks.leave(run.seq, change.key);
    else if (change.type === 'withdrawn') withdraw(store, change.opened);
    else if (run.isOpen(change.opened)) open(store, run, change.opened, notes);
  }
  for (const note of notes) {
    if (note.type === 'uncertain') store.runs.doubt(run.seq, note.site.path, note.tool);
    else if (note.type === 'replied') store.runs.spend(run.seq, note.tokens);
  }
  store.journal.append(run.seq, {
    position,
    at: run.execution.now,
    key: to?.request.key ?? null,
    outcome: JSON.stringify(unbegun ? { ...outcome, unbegun } : outcome),
    digest,
    notes: encodeNotes(notes, outcome),
  });
}

function withdraw(store: Store, opened: Opened): void {
  if (!opened.stored) return;
  store.waits.remove(opened);
  if (opened.request.kind === 'lock') store.locks.leave(opened.run, opened.request.key);
  if (opened.request.kind === 'event') store.events.withdraw(opened);
}

function open(store: Store, run: LiveRun, opened: Opened, notes: AnyNote[]): void {
  const { request } = opened;
  // A replay brings these back, so they need no row while their run is at work.
  if (isWork(request)) {
    awaitDispatch(run, opened);
    return;
  }
  const { site, kind } = request;
  store.waits.put(opened, kind, detailOf(run, opened));
  opened.stored = true;
  if (request.kind === 'lock' && !store.locks.request(opened, request)) return;
  notes.push({ site, type: 'waiting', wait: waitOf(run, opened) });
  if (request.kind !== 'event') return;
  for (const unfit of store.events.listen(opened, request)) notes.push({ site, type: 'ignored', ...unfit });
}

/** Gives each timer a row, so that a run that leaves memory is found when it is due. */
export function storeTimers(store: Store, run: LiveRun): void {
  for (const opened of run.work.values()) {
    const { request, due, stored } = opened;
    if (due === undefined || (stored && request.kind === 'timer')) continue;
    const isTimeout = request.kind === 'timer' && request.purpose === 'timeout';
    store.waits.put(
      opened,
      isTimeout ? 'timeout' : 'sleep',
      detailOf(run, opened),
      due,
      request.kind === 'rate' ? request.tool : undefined,
    );
    opened.stored = true;
  }
}
