import { randomUUID } from 'node:crypto';
import { sizeProblem } from '../../expr/budget.ts';
import type { Value } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { hasEnded } from '../../runtime/service.ts';
import type { Cluster } from '../cluster/index.ts';
import { inputsOf, withResults } from '../cluster/journals.ts';
import { Course } from '../course/course.ts';
import type { Advance, Answered, Cursor, Input, Posted, Progress, Shortcut } from '../protocol.ts';
import { Outbox } from './outbox.ts';
import type { Traces } from './traces.ts';

/** How much of a run's standing is posted. */
const POSTED = { characters: 16_384, entries: 100 };
/** How long a run stays in memory without news. */
const LINGER = { running: 300_000, waiting: 5_000 };

interface Held {
  course: Course;
  outbox: Outbox;
  token: string;
  expiry?: NodeJS.Timeout;
}

/**
 * Runs the interpreter for the workflows, outside their sandbox. What it holds in memory only saves a replay, so a
 * long journal never has to pass through a history again.
 */
export class Interpreter {
  readonly #cluster: Cluster;
  readonly #traces: Traces | undefined;
  readonly #held = new Map<string, Held>();

  constructor(cluster: Cluster, traces: Traces | undefined) {
    this.#cluster = cluster;
    this.#traces = traces;
  }

  async advance(request: Advance): Promise<Progress | null> {
    const { head, cursor, past, isFirst } = request;
    let held = this.#take(head.id, cursor?.token);
    if (held && isFirst) held.outbox = new Outbox(held.course);
    if (!held && cursor && !past) return null;
    const inputs = await withResults(this.#cluster.shelves, request.inputs);
    held ??= await this.#replay(request, inputs[0]);
    return this.#feed(held, inputs, request.wantsCalls, true);
  }

  /** Saves the workflow a round trip to this process. */
  ahead(run: string, { token, ordinal }: Shortcut, outcome: Answered['outcome']): Answered['ahead'] {
    const held = this.#take(run, token);
    const at = Date.now();
    return held && { at, progress: this.#feed(held, [{ kind: 'answer', to: ordinal, outcome, at }], true, false) };
  }

  /** It is put back only once it has been fed without a fault. */
  #take(run: string, token: string | undefined): Held | undefined {
    const held = this.#held.get(run);
    if (!held || held.token !== token) return undefined;
    clearTimeout(held.expiry);
    this.#held.delete(run);
    return held;
  }

  async #replay({ head, cursor, base, isFirst, past }: Advance, next: Input | undefined): Promise<Held> {
    const release = await this.#cluster.releases.load(head.release, 'plan');
    const earlier = past ? await inputsOf(this.#cluster.shelves, past) : [];
    const course = new Course(head, release, earlier[0] ?? next);
    const caughtUp = this.#traces?.follow(course);
    await course.replay(earlier.slice(0, base));
    const outbox = new Outbox(course);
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
  #feed(held: Held, inputs: Input[], wantsCalls: boolean, alone: boolean): Progress {
    const { course } = held;
    const { execution } = course.live;
    if (inputs.length > 0) execution.upgrade();
    const unheeded = inputs.flatMap((input, place) => (course.take(input) ? [] : place));
    const batch = held.outbox.take(wantsCalls, alone);
    held.token = randomUUID().slice(-12);

    const posted = { ...postedOf(course), timeline: course.timeline };
    if (!hasEnded(posted.status) || batch.more) this.#keep(held, posted.status === 'waiting' ? 'waiting' : 'running');
    this.#traces?.fed(course);
    const format = execution.isFormat1 ? undefined : 2;
    const cursor: Cursor = { token: held.token, digest: course.digest, ...held.outbox.place, format };
    return { cursor, ...batch, unheeded, posted };
  }

  #keep(held: Held, status: keyof typeof LINGER): void {
    const { id } = held.course.live.facts;
    clearTimeout(this.#held.get(id)?.expiry);
    held.expiry = setTimeout(() => this.#held.delete(id), LINGER[status]).unref();
    this.#held.set(id, held);
  }
}

function postedOf(course: Course): Posted {
  const { ending, now } = course.live.execution;
  const ended_at = ending ? now : null;
  if (course.breadth > POSTED.entries) return { status: course.status, ended_at };
  const { status, ...details } = course.standing;
  return sizeProblem(details as unknown as Value, POSTED.characters)
    ? { status, ended_at }
    : { status, ended_at, details };
}
