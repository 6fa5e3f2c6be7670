// Tells those who watch a run of its new timeline entries, and of the text that its models are writing.
import type { RunListener } from '../../core/conversations.ts';
import { decodeTimeline } from '../../observe/timeline-encoding.ts';
import type { JournalTable } from '../store/journal.ts';
import type { LiveRequest, LiveRun } from './live-run.ts';

interface Watcher {
  listener: RunListener;
  /** How many journal entries the listener has been told of. */
  position: number;
}

export class RunWatchers {
  readonly #journal: JournalTable;
  /** By the run's row number. */
  readonly #watchers = new Map<number, Set<Watcher>>();

  constructor(journal: JournalTable) {
    this.#journal = journal;
  }

  /** Tells the listener what has happened so far. Returns the function that ends the watch. */
  add(seq: number, live: LiveRun | undefined, listener: RunListener): () => void {
    const watcher = { listener, position: 0 };
    this.#sendTo(watcher, seq);
    for (const { request, draft } of live?.workRequests.values() ?? []) {
      if (draft) listener.onDraft(request.site.path, 0, draft);
    }
    const watchers = this.#watchers.get(seq) ?? new Set();
    this.#watchers.set(seq, watchers.add(watcher));
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchers.delete(seq);
    };
  }

  /** Call this outside a transaction, so that nobody hears of what is not yet committed. */
  sendNewEntries(seq: number): void {
    for (const watcher of this.#watchers.get(seq) ?? []) this.#sendTo(watcher, seq);
  }

  addToDraft(openRequest: LiveRequest, text: string): void {
    const { run, request, draft = '' } = openRequest;
    openRequest.draft = draft + text;
    for (const { listener } of this.#watchers.get(run) ?? []) listener.onDraft(request.site.path, draft.length, text);
  }

  #sendTo(watcher: Watcher, seq: number): void {
    for (const row of this.#journal.read(seq, watcher.position, 'without outcomes')) {
      watcher.position++;
      for (const entry of decodeTimeline(row)) watcher.listener.onEntry(entry);
    }
  }
}
