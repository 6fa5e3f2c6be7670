import { CancelScope } from './cancel-scope.ts';
import type { StepContext, StepWork } from './context.ts';
import { asFailed, type Failed, Stopped } from './exits.ts';
import type { Task, Waker } from './scheduler.ts';

/** Tasks that run side by side. The first failure lets running calls finish, withdraws waits and starts no more. */
export class TaskGroup {
  readonly #context: StepContext;
  #running = 0;
  #failed: Failed | undefined;
  #joiner: Waker | undefined;

  constructor(context: StepContext) {
    this.#context = { ...context, zone: new CancelScope(context.zone) };
  }

  start(work: StepWork): void {
    this.#running++;
    this.#context.machine.scheduler.spawn(this.#member(work));
  }

  *join(): Task<void> {
    if (this.#running > 0) {
      this.#joiner = this.#context.machine.scheduler.waker;
      yield;
    }
    this.#context.zone.close();
    if (this.#failed) throw this.#failed;
  }

  *#member(work: StepWork): Task<void> {
    try {
      yield* work(this.#context);
    } catch (thrown) {
      this.#record(asFailed(thrown));
    }
    if (--this.#running === 0) this.#joiner?.resume();
  }

  #record(failed: Failed): void {
    const first = this.#failed;
    if (!first) this.#context.zone.stop('gently');
    if (first instanceof Stopped && !(failed instanceof Stopped)) this.#failed = failed.absorbing(first);
    else this.#failed = first ? first.absorbing(failed) : failed;
  }
}
