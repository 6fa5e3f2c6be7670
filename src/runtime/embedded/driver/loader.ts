import { UserError } from '../../../plan/user-error.ts';
import type { ReleaseCache } from '../../core/releases/release.ts';
import { TIME_SLICE } from '../../core/run-instance.ts';
import { MAX_CRASHES } from '../store/crashes.ts';
import type { Store } from '../store/store.ts';
import { LiveRun } from './live-run.ts';
import { replayRun } from './replay.ts';

interface Loading {
  isSuspect: boolean;
  run?: LiveRun;
  entries?: Iterator<unknown>;
  /** Told when it is in memory, or will not be. */
  waiters: (() => void)[];
}

export interface LoadListener {
  loaded(run: LiveRun): void;
  failed(seq: number, error: Error): void;
}

/** Replays the runs that this process has claimed, a slice of time each, so that a long journal holds nothing up. */
export class RunLoader {
  readonly #store: Store;
  readonly #releases: ReleaseCache;
  readonly #listener: LoadListener;
  /** The first is next. */
  readonly #loading = new Map<number, Loading>();
  #next: NodeJS.Immediate | undefined;

  constructor(store: Store, releases: ReleaseCache, listener: LoadListener) {
    this.#store = store;
    this.#releases = releases;
    this.#listener = listener;
  }

  get runs(): number[] {
    return [...this.#loading.keys()];
  }

  get releases(): (string | undefined)[] {
    return [...this.#loading.values()].map(({ run }) => run?.release.id);
  }

  has(seq: number): boolean {
    return this.#loading.has(seq);
  }

  /** `claimed` says of each run whether its last owner died. */
  load(claimed: Map<number, boolean>): void {
    const longer = [...this.#loading];
    this.#loading.clear();
    for (const [seq, isSuspect] of claimed) this.#loading.set(seq, { isSuspect, waiters: [] });
    for (const [seq, loading] of longer) this.#loading.set(seq, loading);
    this.#work();
  }

  /** Resolves once the run is not being replayed. */
  async finished(seq: number): Promise<void> {
    const loading = this.#loading.get(seq);
    if (loading) await new Promise<void>((resolve) => loading.waiters.push(resolve));
  }

  dropAll(): void {
    for (const { waiters } of this.#loading.values()) for (const waiter of waiters) waiter();
    this.#loading.clear();
  }

  readonly #work = (): void => {
    clearImmediate(this.#next);
    const until = performance.now() + TIME_SLICE;
    for (const [seq, loading] of this.#loading) {
      this.#loading.delete(seq);
      if (this.#advance(seq, loading, until)) for (const waiter of loading.waiters) waiter();
      else this.#loading.set(seq, loading);
      if (performance.now() >= until) break;
    }
    if (this.#loading.size > 0) this.#next = setImmediate(this.#work);
  };

  /** Says whether the replay is over. */
  #advance(seq: number, loading: Loading, until: number): boolean {
    const store = this.#store;
    try {
      loading.run ??= this.#open(seq, loading.isSuspect);
      loading.entries ??= replayRun(store, loading.run);
      const { run, entries } = loading;
      const slice = (): boolean => {
        while (!entries.next().done) if (performance.now() >= until) return false;
        return true;
      };
      if (!(run.isSuspect ? store.crashes.watch(seq, slice) : slice())) return false;
      this.#listener.loaded(run);
    } catch (error) {
      this.#listener.failed(seq, error as Error);
    }
    return true;
  }

  #open(seq: number, isSuspect: boolean): LiveRun {
    const row = this.#store.runs.get(seq);
    if (row.crashes >= MAX_CRASHES) {
      throw new UserError(
        `Run ${row.id} of ${row.name} is set aside, because its process keeps dying while it computes the run's steps. ` +
          `It may need more memory. \`resume ${row.id}\` tries it once more, and \`cancel ${row.id}\` ends it without its cleanup.`,
      );
    }
    const run = new LiveRun(seq, row, this.#releases.get(row.release), this.#store.journal.inputOf(seq));
    run.isSuspect = isSuspect || row.crashes > 0;
    return run;
  }
}
