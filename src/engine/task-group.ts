import type { StepContext, StepWork } from './context.ts';
import { asFailed, type Failed, Stopped } from './exits.ts';
import type { Coroutine, Waker } from './scheduler.ts';
import { CancelScope } from './scheduler.ts';

/**
 * Tasks that run concurrently and are awaited together. After the first failure, calls in flight may finish, waits are
 * withdrawn and no further step starts.
 */
export class TaskGroup {
  readonly #context: StepContext;
  #running = 0;
  #failed: Failed | undefined;
  #waiter: Waker | undefined;

  constructor(context: StepContext) {
    this.#context = { ...context, cancelScope: new CancelScope(context.cancelScope) };
  }

  start(work: StepWork): void {
    this.#running++;
    this.#context.machine.scheduler.spawn(this.#runMember(work));
  }

  /** Suspends until all the tasks have ended, and throws the first failure if there was one. */
  *join(): Coroutine<void> {
    if (this.#running > 0) {
      this.#waiter = this.#context.machine.scheduler.waker;
      yield;
    }
    this.#context.cancelScope.close();
    if (this.#failed) throw this.#failed;
  }

  *#runMember(work: StepWork): Coroutine<void> {
    try {
      yield* work(this.#context);
    } catch (thrown) {
      this.#record(asFailed(thrown));
    }
    if (--this.#running === 0) this.#waiter?.resume();
  }

  /** Keeps the first failure to throw from `join`, except that a failure replaces an earlier `Stopped`. */
  #record(failed: Failed): void {
    const first = this.#failed;
    if (!first) this.#context.cancelScope.stop('gently');
    if (first instanceof Stopped && !(failed instanceof Stopped)) this.#failed = failed.mergedWith(first);
    else this.#failed = first ? first.mergedWith(failed) : failed;
  }
}
