import { UserError } from '../../plan/user-error.ts';
import type { TimelineEntry } from '../../runtime/core/runtime.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { loadJournal, loadStoredResults } from '../cluster/journal-blobs.ts';
import { JOURNAL_QUERY, type JournalInput, type JournalPage, RUN_PREFIX } from '../protocol.ts';
import { PageNotLoaded, RunHistory } from '../replay/history.ts';
import { RunReplay } from '../replay/run-replay.ts';
import { type RunDescription, waitForResult } from './descriptions.ts';

/**
 * Reads the timeline of a run on Temporal. Only the journal is stored there, so the timeline is rebuilt by replaying
 * it.
 */
export class TimelineReader {
  replay: RunReplay | undefined;
  readonly #cluster: Cluster;
  readonly #history: RunHistory;
  #inputsRead = 0;
  /** How many entries the replay has made before the current call, and how many have been returned. */
  readonly #entries = { replayed: 0, returned: 0 };

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#history = new RunHistory(cluster.pages);
  }

  /** Returns the entries that are new since the last call. */
  async readNew(description: RunDescription): Promise<TimelineEntry[]> {
    const counts = this.#entries;
    try {
      const entries = await this.#replayNew(description);
      const unseen = entries.slice(counts.returned - counts.replayed);
      counts.replayed += entries.length;
      counts.returned += unseen.length;
      return unseen;
    } catch (error) {
      if (!(error instanceof PageNotLoaded)) throw error;
      await this.#history.loadMore();
      [this.replay, this.#inputsRead, counts.replayed] = [undefined, 0, 0];
      return this.readNew(description);
    }
  }

  async #replayNew(description: RunDescription): Promise<TimelineEntry[]> {
    const { head, posted } = description;
    const entries: TimelineEntry[] = [];
    const release = await this.#cluster.releases.load(head.release, 'plan');
    for await (const inputs of this.#pages(description)) {
      this.replay ??= new RunReplay(head, release, inputs[0], this.#history);
      this.replay.instance.secrets.isReadOnly = true;
      this.replay.listeners.onEntry = (entry) => void entries.push(entry);
      const { replay } = this;
      await replay.applyAll(inputs, () => {
        const { timelineDigest: timeline, instance } = replay;
        if (timeline?.parts === posted.timeline?.parts && timeline?.digest !== posted.timeline?.digest)
          instance.secrets.throwIfPlaceholderUsed();
      });
      this.#inputsRead += inputs.length;
    }
    if ((this.replay?.timelineDigest?.parts ?? 0) < (posted.timeline?.parts ?? 0))
      this.replay?.instance.secrets.throwIfPlaceholderUsed();
    if (description.closedAt !== null && !description.isTerminated && this.replay?.status !== posted.status) {
      throw new UserError(`Run ${head.id} does not match its journal. It needs the version of Tenon that began it.`);
    }
    return entries;
  }

  /**
   * Yields the new part of the journal. A run that has ended has its journal in its result. Any other run must be
   * queried, which needs a worker.
   */
  async *#pages({ head, closedAt, isTerminated }: RunDescription): AsyncIterable<JournalInput[]> {
    const { connection, blobs } = this.#cluster;
    const handle = connection.client.workflow.getHandle(RUN_PREFIX + head.id);
    if (closedAt !== null && !isTerminated) {
      const { journal } = await waitForResult(connection, head.id);
      yield (await loadJournal(blobs, journal)).slice(this.#inputsRead);
      return;
    }
    for (;;) {
      const page = await connection.withWorkerTimeout(() =>
        handle.query<JournalPage, [number]>(JOURNAL_QUERY, this.#inputsRead),
      );
      // `shelved` counts the older inputs, which are stored in blobs.
      const inputs =
        this.#inputsRead < page.shelved
          ? (await loadJournal(blobs, page)).slice(this.#inputsRead)
          : await loadStoredResults(blobs, page.inputs);
      if (inputs.length > 0) yield inputs;
      if (!page.isCut) return;
    }
  }
}
