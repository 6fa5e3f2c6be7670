import { Stopped } from './exits.ts';

/** Work that may pause. It yields only to sleep until whoever holds its `Waker` calls it. */
export type Task<T> = Generator<void, T, unknown>;

export interface Waker {
  resume(value?: unknown): void;
  raise(thrown: unknown): void;
}

/**
 * Runs tasks one at a time, in the order that they became ready. Promises would do the same job, but their order
 * depends on the JavaScript engine and nobody can tell when they have all come to rest; replay needs both.
 */
export class Scheduler {
  readonly #ready: (() => void)[] = [];
  #running: Waker | undefined;

  /** The waker of the task that is running now. */
  get waker(): Waker {
    if (!this.#running) throw new Error('No task is running.');
    return this.#running;
  }

  spawn(task: Task<void>): void {
    const waker: Waker = {
      resume: (value) => this.#enqueue(waker, () => task.next(value)),
      raise: (thrown) => this.#enqueue(waker, () => task.throw(thrown)),
    };
    waker.resume();
  }

  /** Runs until every task has ended or sleeps. */
  drain(): void {
    for (const advance of this.#ready) advance();
    this.#ready.length = 0;
  }

  #enqueue(waker: Waker, advance: () => void): void {
    this.#ready.push(() => {
      this.#running = waker;
      advance();
    });
  }
}

/** `gently` lets calls in flight finish, so that their effects are known and can be undone. `now` aborts them too. */
export type StopMode = 'gently' | 'now';

export interface Stoppable {
  stop(urgency: StopMode): void;
}

/** A part of a run that can be stopped as a whole: it holds the open requests and the zones inside it. */
export class CancelScope implements Stoppable {
  readonly members = new Set<Stoppable>();
  stopped = false;
  readonly #parent: CancelScope | undefined;

  constructor(parent?: CancelScope) {
    parent?.throwIfStopped();
    this.#parent = parent;
    parent?.members.add(this);
  }

  stop(urgency: StopMode): void {
    this.stopped = true;
    for (const member of this.members) member.stop(urgency);
  }

  throwIfStopped(): void {
    if (this.stopped) throw new Stopped();
  }

  close(): void {
    this.#parent?.members.delete(this);
  }
}
