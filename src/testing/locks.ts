// The locks of the test host. They detect deadlocks by the same rule as the real hosts.
import type { RequestOf } from '../engine/host.ts';
import type { Outcome } from '../engine/outcome.ts';
import { type LockQueues, type LockRequest, resolveDeadlock } from '../runtime/core/deadlock.ts';

type Lock = RequestOf<'lock'>;
type Queued<Run> = LockRequest<Run> & { request: Lock };

export const DEADLOCK: Outcome = {
  error: { code: 'deadlock', message: 'Deadlock: this step waits for a lock whose holder waits for it.' },
};

/**
 * In-memory locks, granted in order of request. `Run` identifies the requesting run.
 */
export class MemoryLocks<Run> {
  /** The queue for each lock name. Its first entry holds the lock. */
  readonly #byName = new Map<string, Queued<Run>[]>();
  readonly #respond: (request: Lock, outcome: Outcome, run: Run) => void;
  readonly #queues: LockQueues<Queued<Run>> = {
    holderOf: (name) => this.#byName.get(name)?.[0],
    queuedBy: (run) => [...this.#byName.values()].flatMap((queue) => queue.slice(1).filter((one) => one.run === run)),
    refuse: ({ request, run }, outcome) => {
      this.leave(request, run);
      this.#respond(request, outcome, run);
    },
  };

  constructor(respond: (request: Lock, outcome: Outcome, run: Run) => void) {
    this.#respond = respond;
  }

  get isEmpty(): boolean {
    return this.#byName.size === 0;
  }

  request(request: Lock, run: Run): void {
    const queued = { ...request, request, run };
    const deadlock = resolveDeadlock(this.#queues, queued);
    if (deadlock) return void this.#respond(request, deadlock, run);
    const queue = this.#byName.get(request.name) ?? [];
    this.#byName.set(request.name, queue);
    if (queue.push(queued) === 1) this.#respond(request, { value: null }, run);
  }

  /** Releases a lock, or stops waiting for it. */
  leave({ name, key }: Lock, run: Run): void {
    const queue = this.#byName.get(name) ?? [];
    const index = queue.findIndex((queued) => queued.key === key && queued.run === run);
    if (index >= 0) queue.splice(index, 1);
    const [next] = queue;
    if (!next) this.#byName.delete(name);
    else if (index === 0) this.#respond(next.request, { value: null }, next.run);
  }
}
