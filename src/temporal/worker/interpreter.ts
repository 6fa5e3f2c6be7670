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
import { RunReplay } from '../replay/run-replay.ts';
import { CommandQueue } from './command-queue.ts';
import type { WorkerTracer } from './tracer.ts';

/** How much of a run's standing is posted. */
const MAX_PUBLISHED = { characters: 16_384, entries: 100 };
/** How long a run stays in memory without news. */
const CACHE_TIMEOUT = { running: 300_000, waiting: 5_000 };

interface CachedRun {
  course: RunReplay;
  outbox: CommandQueue;
  token: string;
  expiry?: NodeJS.Timeout;
}

/**
 * Runs the interpreter for the workflows, outside their sandbox. What it holds in memory only saves a replay, so a
 * long journal never has to pass through a history again.
 */
export class WorkerInterpreter {
  readonly #cluster: Cluster;
  readonly #traces: WorkerTracer | undefined;
  readonly #held = new Map<string, CachedRun>();

  constructor(cluster: Cluster, traces: WorkerTracer | undefined) {
    this.#cluster = cluster;
    this.#traces = traces;
  }

  async advance(request: AdvanceRequest): Promise<AdvanceResponse | null> {
    const { head, cursor, past, isFirst } = request;
    let held = this.#take(head.id, cursor?.token);
    if (held && isFirst) held.outbox = new CommandQueue(held.course);
    if (!held && cursor && !past) return null;
    const inputs = await loadStoredResults(this.#cluster.shelves, request.inputs);
    held ??= await this.#replay(request, inputs[0]);
    return this.#feed(held, inputs, request.wantsCalls, true);
  }

  /** Saves the workflow a round trip to this process. */
  ahead(run: string, { token, ordinal }: AdvanceShortcut, outcome: InlineAnswer['outcome']): InlineAnswer['ahead'] {
    const held = this.#take(run, token);
    const at = Date.now();
    return held && { at, progress: this.#feed(held, [{ kind: 'answer', to: ordinal, outcome, at }], true, false) };
  }

  /** It is put back only once it has been fed without a fault. */
  #take(run: string, token: string | undefined): CachedRun | undefined {
    const held = this.#held.get(run);
    if (!held || held.token !== token) return undefined;
    clearTimeout(held.expiry);
    this.#held.delete(run);
    return held;
  }

  async #replay(
    { head, cursor, base, isFirst, past }: AdvanceRequest,
    next: JournalInput | undefined,
  ): Promise<CachedRun> {
    const release = await this.#cluster.releases.load(head.release, 'plan');
    const earlier = past ? await loadJournal(this.#cluster.shelves, past) : [];
    const course = new RunReplay(head, release, earlier[0] ?? next);
    const caughtUp = this.#traces?.follow(course);
    await course.replay(earlier.slice(0, base));
    const outbox = new CommandQueue(course);
    await course.replay(earlier.slice(base));
    if (cursor && cursor.digest !== course.digest) {
      course.live.secrets.throwIfPlaceholderUsed();
      throw new UserError(
        `Run ${head.id} does not match its journal, so it was left as it is. It needs the version of Tenon that began it.`,
      );
    }
    if (cursor && !isFirst) outbox.skipTo(cursor);
    caughtUp?.();
    return { course, outbox, token: '' };
  }

  /** `alone`: the reply has its payload to itself. */
  #feed(held: CachedRun, inputs: JournalInput[], wantsCalls: boolean, alone: boolean): AdvanceResponse {
    const { course } = held;
    const { execution } = course.live;
    if (inputs.length > 0) execution.upgrade();
    const unheeded = inputs.flatMap((input, place) => (course.take(input) ? [] : place));
    const batch = held.outbox.take(wantsCalls, alone);
    held.token = randomUUID().slice(-12);

    const posted = { ...publishedStatusOf(course), timeline: course.timeline };
    if (!hasEnded(posted.status) || batch.more) this.#keep(held, posted.status === 'waiting' ? 'waiting' : 'running');
    this.#traces?.fed(course);
    const format = execution.isFormat1 ? undefined : 2;
    const cursor: ReplayCursor = { token: held.token, digest: course.digest, ...held.outbox.place, format };
    return { cursor, ...batch, unheeded, posted };
  }

  #keep(held: CachedRun, status: keyof typeof CACHE_TIMEOUT): void {
    const { id } = held.course.live.facts;
    clearTimeout(this.#held.get(id)?.expiry);
    held.expiry = setTimeout(() => this.#held.delete(id), CACHE_TIMEOUT[status]).unref();
    this.#held.set(id, held);
  }
}

function publishedStatusOf(course: RunReplay): PublishedStatus {
  const { ending, now } = course.live.execution;
  const ended_at = ending ? now : null;
  if (course.breadth > MAX_PUBLISHED.entries) return { status: course.status, ended_at };
  const { status, ...details } = course.standing;
  return sizeProblem(details as unknown as Value, MAX_PUBLISHED.characters)
    ? { status, ended_at }
    : { status, ended_at, details };
}
