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
 * In-memory locks, granted in order of request. `Run` identifies the requesting run; a test has only one and omits it.
 */
export class MemoryLocks<Run = void> {
  /** The queue for each lock name. Its first entry holds the lock. */
  readonly #byName = new Map<string, Queued<Run>[]>();
  readonly #answer: (request: Lock, outcome: Outcome, run: Run) => void;
  readonly #queues: LockQueues<Queued<Run>> = {
    holderOf: (name) => this.#byName.get(name)?.[0],
    queuedBy: (run) => [...this.#byName.values()].flatMap((queue) => queue.slice(1).filter((one) => one.run === run)),
    refuse: ({ request, run }, outcome) => {
      this.leave(request, run);
      this.#answer(request, outcome, run);
    },
  };

  constructor(answer: (request: Lock, outcome: Outcome, run: Run) => void) {
    this.#answer = answer;
  }

  get isEmpty(): boolean {
    return this.#byName.size === 0;
  }

  request(request: Lock, run: Run): void {
    const claim = { ...request, request, run };
    const deadlock = resolveDeadlock(this.#queues, claim);
    if (deadlock) return void this.#answer(request, deadlock, run);
    const queue = this.#byName.get(request.name) ?? [];
    this.#byName.set(request.name, queue);
    if (queue.push(claim) === 1) this.#answer(request, { value: null }, run);
  }

  /** Releases a lock, or stops waiting for it. */
  leave({ name, key }: Lock, run: Run): void {
    const queue = this.#byName.get(name) ?? [];
    const index = queue.findIndex((claim) => claim.key === key && claim.run === run);
    if (index >= 0) queue.splice(index, 1);
    const [next] = queue;
    if (!next) this.#byName.delete(name);
    else if (index === 0) this.#answer(next.request, { value: null }, next.run);
  }
}
