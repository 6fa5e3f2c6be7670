import { ActivityFailure, ApplicationFailure, CancellationScope, scheduleActivity } from '@temporalio/workflow';
import { INTERRUPTED, NOT_STARTED, type Outcome } from '../../engine/outcome.ts';
import {
  type AdvanceShortcut,
  type CallActivityResult,
  type CallCommand,
  MAX_VALUE_BYTES,
  type OpenCalls,
  type StoppingCalls,
} from '../protocol.ts';

const MAX_IN_FLIGHT = 500;
/**
 * The results of all calls in flight must fit into the history, beside what it holds already. They share so many bytes,
 * and each gets the least even when those are given away. A result that needs more goes to a shelf.
 */
const RESULT_BUDGET = { shared: 12_000_000, least: 16_000 };

/** A run's calls and model turns, each an activity with the name of its step. */
export class CallScheduler {
  readonly #backlog = new Map<number, CallCommand>();
  readonly #flying = new Map<number, CancellationScope>();
  readonly #landed: (ordinal: number, result: CallActivityResult, shortcut: AdvanceShortcut | undefined) => void;
  #reserved = 0;
  #stopped: StoppingCalls | undefined;

  constructor(landed: (ordinal: number, result: CallActivityResult, shortcut: AdvanceShortcut | undefined) => void) {
    this.#landed = landed;
  }

  get inFlight(): number {
    return this.#flying.size;
  }

  get hasBacklog(): boolean {
    return this.#backlog.size > 0;
  }

  get standing(): Omit<OpenCalls, 'isHearingCancel'> {
    return { open: [...this.#flying.keys(), ...this.#backlog.keys()], stopped: this.#stopped };
  }

  /** Answers those of the calls that are still here. A worker asks about the others before it begins them. */
  withhold(stopped: StoppingCalls | undefined): void {
    this.#stopped = stopped;
    for (const ordinal of stopped?.calls ?? []) {
      if (this.#backlog.delete(ordinal)) this.#landed(ordinal, { outcome: NOT_STARTED }, undefined);
    }
  }

  add(order: CallCommand): void {
    this.#backlog.set(order.ordinal, order);
  }

  stop(ordinal: number): void {
    this.#backlog.delete(ordinal);
    this.#flying.get(ordinal)?.cancel();
    this.#flying.delete(ordinal);
  }

  /** The call whose turn it is, if there is room for it. */
  next(): CallCommand | undefined {
    if (this.inFlight >= MAX_IN_FLIGHT) return undefined;
    return this.#backlog.values().next().value;
  }

  /** `token` is given if nothing else is on its way to the interpreter. */
  launch(order: CallCommand, token: string | undefined): void {
    const { ordinal, input, errand, repeatable } = order;
    const share = RESULT_BUDGET.shared / Math.min(MAX_IN_FLIGHT, this.inFlight + this.#backlog.size);
    const room = Math.floor(
      Math.max(RESULT_BUDGET.least, Math.min(MAX_VALUE_BYTES, share, RESULT_BUDGET.shared - this.#reserved)),
    );
    this.#reserved += room;
    this.#backlog.delete(ordinal);
    const shortcut = token && this.inFlight + this.#backlog.size === 0 ? { token, ordinal } : undefined;
    const scope = new CancellationScope();
    this.#flying.set(ordinal, scope);
    const activity = (): Promise<CallActivityResult> =>
      scheduleActivity(errand.site.step, [input, { ...errand, room, shortcut, ordinal }], {
        // The worker enforces the tool's own timeout, and the heartbeat tells whether the worker is still there.
        startToCloseTimeout: '30 days',
        heartbeatTimeout: '30 seconds',
        // A tool's failure is final as far as Temporal goes, so these are attempts after a lost worker.
        retry: repeatable ? { maximumInterval: '10 seconds' } : { maximumAttempts: 1 },
        cancellationType: 'TRY_CANCEL',
      });
    const land = (result: CallActivityResult): void => {
      this.#reserved -= room;
      if (!this.#flying.delete(ordinal)) return;
      if ('unbegun' in result) {
        this.add(order);
        this.withhold(this.#stopped);
      }
      this.#landed(ordinal, result, shortcut);
    };
    scope.run(activity).then(land, (error) => land({ outcome: outcomeOf(error) }));
  }
}

function outcomeOf(error: unknown): Outcome {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  return (cause instanceof ApplicationFailure && (cause.details?.[0] as Outcome | undefined)) || INTERRUPTED;
}
