import { UserError } from '../../../plan/user-error.ts';
import type { ReleaseCache } from '../../core/releases/release.ts';
import { TIME_SLICE } from '../../core/run-instance.ts';
import { MAX_CRASHES } from '../store/crashes.ts';
import type { Store } from '../store/store.ts';
import { LiveRun } from './live-run.ts';
import { replayRun } from './replay.ts';

interface Loading {
  isCrashSuspect: boolean;
  run?: LiveRun;
  entries?: Iterator<unknown>;
  /** Callbacks for when the run has been loaded, or has failed to load. */
  waiters: (() => void)[];
}

export interface LoadListener {
  loaded(run: LiveRun): void;
  failed(seq: number, error: Error): void;
}

/**
 * Replays the runs that this process has claimed. They take turns in short time slices, so that a long journal blocks
 * nothing.
 */
export class RunLoader {
  readonly #store: Store;
  readonly #releases: ReleaseCache;
  readonly #listener: LoadListener;
  /** The runs being replayed, in the order of their next turns. */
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

  /** Starts replaying runs. `claimed` maps each run to whether its last owner died. */
  load(claimed: Map<number, boolean>): void {
    const earlier = [...this.#loading];
    this.#loading.clear();
    for (const [seq, isCrashSuspect] of claimed) this.#loading.set(seq, { isCrashSuspect, waiters: [] });
    for (const [seq, loading] of earlier) this.#loading.set(seq, loading);
    this.#replayTimeSlice();
  }

  /** Resolves once the run is not being replayed. */
  async untilLoaded(seq: number): Promise<void> {
    const loading = this.#loading.get(seq);
    if (loading) await new Promise<void>((resolve) => loading.waiters.push(resolve));
  }

  dropAll(): void {
    for (const { waiters } of this.#loading.values()) for (const waiter of waiters) waiter();
    this.#loading.clear();
  }

  readonly #replayTimeSlice = (): void => {
    clearImmediate(this.#next);
    const until = performance.now() + TIME_SLICE;
    for (const [seq, loading] of this.#loading) {
      this.#loading.delete(seq);
      if (this.#advance(seq, loading, until)) for (const waiter of loading.waiters) waiter();
      else this.#loading.set(seq, loading);
      if (performance.now() >= until) break;
    }
    if (this.#loading.size > 0) this.#next = setImmediate(this.#replayTimeSlice);
  };

  /** Replays a run until the given time. Returns true if the replay has finished or failed. */
  #advance(seq: number, loading: Loading, until: number): boolean {
    const store = this.#store;
    try {
      loading.run ??= this.#open(seq, loading.isCrashSuspect);
      loading.entries ??= replayRun(store, loading.run);
      const { run, entries } = loading;
      const slice = (): boolean => {
        while (!entries.next().done) if (performance.now() >= until) return false;
        return true;
      };
      if (!(run.isCrashSuspect ? store.crashes.watch(seq, slice) : slice())) return false;
      this.#listener.loaded(run);
    } catch (error) {
      this.#listener.failed(seq, error as Error);
    }
    return true;
  }

  #open(seq: number, isCrashSuspect: boolean): LiveRun {
    const row = this.#store.runs.get(seq);
    if (row.crashes >= MAX_CRASHES) {
      throw new UserError(
        `Run ${row.id} of ${row.name} is set aside, because its process keeps dying while it computes the run's steps. ` +
          `It may need more memory. \`resume ${row.id}\` tries it once more, and \`cancel ${row.id}\` ends it without its cleanup.`,
      );
    }
    const run = new LiveRun(this.#store, seq, row, this.#releases.get(row.release), this.#store.journal.inputOf(seq));
    run.isCrashSuspect = isCrashSuspect || row.crashes > 0;
    return run;
  }
}
