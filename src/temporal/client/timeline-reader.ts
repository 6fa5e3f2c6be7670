import { UserError } from '../../plan/user-error.ts';
import type { TimelineEntry } from '../../runtime/core/timeline.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { loadJournal, loadStoredResults } from '../cluster/journal-blobs.ts';
import { JOURNAL_QUERY, type JournalInput, type JournalPage, RUN_PREFIX } from '../protocol.ts';
import { RunReplay } from '../replay/run-replay.ts';
import { type RunDescription, waitForResult } from './descriptions.ts';

/** A run's timeline, made by giving its journal to the interpreter. */
export class TimelineReader {
  course: RunReplay | undefined;
  readonly #cluster: Cluster;
  #length = 0;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Gives the entries that are new. */
  async catchUp(seen: RunDescription): Promise<TimelineEntry[]> {
    const { head, posted } = seen;
    const entries: TimelineEntry[] = [];
    const release = await this.#cluster.releases.load(head.release, 'plan');
    for await (const inputs of this.#pages(seen)) {
      this.course ??= new RunReplay(head, release, inputs[0]);
      this.course.live.secrets.isReadOnly = true;
      this.course.watchers.entry = (entry) => void entries.push(entry);
      const { course } = this;
      await course.replay(inputs, () => {
        const { timeline, live } = course;
        if (timeline?.parts === posted.timeline?.parts && timeline?.digest !== posted.timeline?.digest)
          live.secrets.throwIfPlaceholderUsed();
      });
      this.#length += inputs.length;
    }
    if ((this.course?.timeline?.parts ?? 0) < (posted.timeline?.parts ?? 0))
      this.course?.live.secrets.throwIfPlaceholderUsed();
    if (seen.closedAt !== null && !seen.isTerminated && this.course?.status !== posted.status) {
      throw new UserError(`Run ${head.id} does not match its journal. It needs the version of Tenon that began it.`);
    }
    return entries;
  }

  /** A run that has ended has its journal in its result. Only a worker can give that of any other. */
  async *#pages({ head, closedAt, isTerminated }: RunDescription): AsyncIterable<JournalInput[]> {
    const { line, shelves } = this.#cluster;
    const handle = line.client.workflow.getHandle(RUN_PREFIX + head.id);
    if (closedAt !== null && !isTerminated) {
      const { journal } = await waitForResult(line, head.id);
      yield (await loadJournal(shelves, journal)).slice(this.#length);
      return;
    }
    for (;;) {
      const page = await line.fromWorker(() => handle.query<JournalPage, [number]>(JOURNAL_QUERY, this.#length));
      const inputs =
        this.#length < page.shelved
          ? (await loadJournal(shelves, page)).slice(this.#length)
          : await loadStoredResults(shelves, page.inputs);
      if (inputs.length > 0) yield inputs;
      if (!page.isCut) return;
    }
  }
}
