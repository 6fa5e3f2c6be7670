// The engine's concurrency primitives: tasks, a deterministic scheduler for them, and scopes that cancel them.
import { Stopped } from './exits.ts';

/** Work that can suspend. It yields only to wait until something calls its `Waker`. A spawned one is a task. */
export type Coroutine<T> = Generator<void, T, unknown>;

/** Continues a suspended task, either with a value or by throwing inside it. */
export interface Waker {
  resume(value?: unknown): void;
  raise(thrown: unknown): void;
}

/**
 * Runs tasks one at a time, in the order in which they became ready. Promises could do the same job, but their order
 * depends on the JavaScript engine, and there is no way to tell when all of them are idle. Replay needs both.
 */
export class Scheduler {
  readonly #ready: (() => void)[] = [];
  #running: Waker | undefined;

  /** The waker of the task that is running now. */
  get waker(): Waker {
    if (!this.#running) throw new Error('No task is running.');
    return this.#running;
  }

  spawn(task: Coroutine<void>): void {
    const waker: Waker = {
      resume: (value) => this.#enqueue(waker, () => task.next(value)),
      raise: (thrown) => this.#enqueue(waker, () => task.throw(thrown)),
    };
    waker.resume();
  }

  /** Runs until every task has ended or is suspended. */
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

/** `gently` lets calls in flight finish, so that their effects are known and can be undone. `now` aborts them. */
export type StopMode = 'gently' | 'now';

export interface Stoppable {
  stop(mode: StopMode): void;
}

/** A part of a run that can be stopped as a whole. Its members are its open requests and its nested scopes. */
export class CancelScope implements Stoppable {
  readonly members = new Set<Stoppable>();
  isStopped = false;
  readonly #parent: CancelScope | undefined;

  constructor(parent?: CancelScope) {
    parent?.throwIfStopped();
    this.#parent = parent;
    parent?.members.add(this);
  }

  stop(mode: StopMode): void {
    this.isStopped = true;
    for (const member of this.members) member.stop(mode);
  }

  throwIfStopped(): void {
    if (this.isStopped) throw new Stopped();
  }

  close(): void {
    this.#parent?.members.delete(this);
  }
}
