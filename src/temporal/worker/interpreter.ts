import { randomUUID } from 'node:crypto';
import { sizeProblem } from '../../expr/budget.ts';
import type { Value } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { hasEnded } from '../../runtime/core/runtime.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { loadJournal, loadStoredResults } from '../cluster/journal-blobs.ts';
import type {
  AdvanceRequest,
  AdvanceResponse,
  AdvanceShortcut,
  InlineAnswer,
  JournalInput,
  PublishedStatus,
  ReplayCursor,
} from '../protocol.ts';
import { PageNotLoaded, RunHistory } from '../replay/history.ts';
import { RunReplay } from '../replay/run-replay.ts';
import { CommandQueue } from './command-queue.ts';
import type { WorkerTracer } from './tracer.ts';

/** The limits on the details that a run publishes in its memo. */
const MAX_PUBLISHED = { characters: 16_384, entries: 100 };
/** How long a run stays cached without a new input. */
const CACHE_TIMEOUT = { running: 300_000, waiting: 5_000 };

interface CachedRun {
  replay: RunReplay;
  history: RunHistory;
  commands: CommandQueue;
  /** Changes with each input. A workflow whose cursor has this token is in sync with the cached run. */
  token: string;
  expiry?: NodeJS.Timeout;
}

/**
 * Runs the interpreter on behalf of the workflows, outside their sandbox. It caches runs only to avoid replays, and any
 * worker can rebuild a run from its journal. A long journal therefore never has to pass through a history again.
 */
export class WorkerInterpreter {
  readonly #cluster: Cluster;
  readonly #tracer: WorkerTracer | undefined;
  readonly #cache = new Map<string, CachedRun>();

  constructor(cluster: Cluster, tracer: WorkerTracer | undefined) {
    this.#cluster = cluster;
    this.#tracer = tracer;
  }

  async advance(request: AdvanceRequest): Promise<AdvanceResponse | null> {
    const { head, cursor, past, isFirst } = request;
    let cached = this.#takeFromCache(head.id, cursor?.token);
    if (cached && isFirst) cached.commands = new CommandQueue(cached.replay);
    if (!cached && cursor && !past) return null;
    const inputs = await loadStoredResults(this.#cluster.blobs, request.inputs);
    const history = cached?.history ?? new RunHistory(this.#cluster.pages);
    for (; ; cached = undefined) {
      try {
        cached ??= await this.#replay(request, inputs[0], history);
        return this.#feed(cached, inputs, request.wantsCalls, true);
      } catch (error) {
        if (!(error instanceof PageNotLoaded)) throw error;
        if (!past) return null;
        await history.loadMore();
      }
    }
  }

  /** Feeds a call's result straight to a cached run, which saves the workflow a round trip to this process. */
  advanceEarly(
    run: string,
    { token, ordinal }: AdvanceShortcut,
    outcome: InlineAnswer['outcome'],
  ): InlineAnswer['ahead'] {
    const cached = this.#takeFromCache(run, token);
    const at = Date.now();
    return cached && { at, progress: this.#feed(cached, [{ kind: 'answer', to: ordinal, outcome, at }], true, false) };
  }

  /** Removes the run from the cache. It is put back only after it has been fed without an error. */
  #takeFromCache(run: string, token: string | undefined): CachedRun | undefined {
    const cached = this.#cache.get(run);
    if (!cached || cached.token !== token) return undefined;
    clearTimeout(cached.expiry);
    this.#cache.delete(run);
    return cached;
  }

  async #replay(
    { head, cursor, base, isFirst, past }: AdvanceRequest,
    next: JournalInput | undefined,
    history: RunHistory,
  ): Promise<CachedRun> {
    const release = await this.#cluster.releases.load(head.release, 'plan');
    const earlier = past ? await loadJournal(this.#cluster.blobs, past) : [];
    const replay = new RunReplay(head, release, earlier[0] ?? next, history);
    const onReplayEnd = this.#tracer?.follow(replay);
    await replay.applyAll(earlier.slice(0, base));
    const commands = new CommandQueue(replay);
    await replay.applyAll(earlier.slice(base));
    if (cursor && cursor.digest !== replay.digest) {
      replay.instance.secrets.throwIfPlaceholderUsed();
      throw new UserError(
        `Run ${head.id} does not match its journal, so it was left as it is. It needs the version of Tenon that began it.`,
      );
    }
    if (cursor && !isFirst) commands.skipTo(cursor);
    onReplayEnd?.();
    return { replay, history, commands, token: '' };
  }

  /** `hasOwnPayload` is false if the response shares a payload with a call's result. */
  #feed(cached: CachedRun, inputs: JournalInput[], wantsCalls: boolean, hasOwnPayload: boolean): AdvanceResponse {
    const { replay } = cached;
    const { execution } = replay.instance;
    if (inputs.length > 0) execution.upgrade();
    const ignored = inputs.flatMap((input, index) => (replay.apply(input) ? [] : index));
    const batch = cached.commands.take(wantsCalls, hasOwnPayload);
    cached.token = randomUUID().slice(-12);

    const posted = { ...publishedStatusOf(replay), timeline: replay.timelineDigest };
    if (!hasEnded(posted.status) || batch.more)
      this.#putInCache(cached, posted.status === 'waiting' ? 'waiting' : 'running');
    this.#tracer?.onAdvanced(replay);
    const format = execution.isFormat1 ? undefined : 2;
    const cursor: ReplayCursor = { token: cached.token, digest: replay.digest, ...cached.commands.position, format };
    return { cursor, ...batch, unheeded: ignored, posted };
  }

  #putInCache(cached: CachedRun, status: keyof typeof CACHE_TIMEOUT): void {
    const { id } = cached.replay.instance.metadata;
    clearTimeout(this.#cache.get(id)?.expiry);
    cached.expiry = setTimeout(() => this.#cache.delete(id), CACHE_TIMEOUT[status]).unref();
    this.#cache.set(id, cached);
  }
}

function publishedStatusOf(replay: RunReplay): PublishedStatus {
  const { ending, now } = replay.instance.execution;
  const ended_at = ending ? now : null;
  if (replay.listSize > MAX_PUBLISHED.entries) return { status: replay.status, ended_at };
  const { status, ...details } = replay.state;
  return sizeProblem(details as unknown as Value, MAX_PUBLISHED.characters)
    ? { status, ended_at }
    : { status, ended_at, details };
}
