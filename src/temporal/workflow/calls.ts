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
 * The results of all calls in flight must fit in the history. They share `shared` bytes, and each gets at least `least`
 * even when those are used up. A larger result is stored in a blob.
 */
const RESULT_BUDGET = { shared: 12_000_000, least: 16_000 };

/** Schedules a run's tool and model calls, each as an activity that is named after its step. */
export class CallScheduler {
  readonly #backlog = new Map<number, CallCommand>();
  readonly #running = new Map<number, CancellationScope>();
  readonly #onResult: (ordinal: number, result: CallActivityResult, shortcut: AdvanceShortcut | undefined) => void;
  #reservedBytes = 0;
  #stopped: StoppingCalls | undefined;

  constructor(onResult: (ordinal: number, result: CallActivityResult, shortcut: AdvanceShortcut | undefined) => void) {
    this.#onResult = onResult;
  }

  get inFlight(): number {
    return this.#running.size;
  }

  get hasBacklog(): boolean {
    return this.#backlog.size > 0;
  }

  get openCalls(): Omit<OpenCalls, 'isHearingCancel'> {
    return { open: [...this.#running.keys(), ...this.#backlog.keys()], stopped: this.#stopped };
  }

  /** Answers the stopped calls that are still in the backlog. A worker asks about the others before it starts them. */
  answerStopped(stopped: StoppingCalls | undefined): void {
    this.#stopped = stopped;
    for (const ordinal of stopped?.calls ?? []) {
      if (this.#backlog.delete(ordinal)) this.#onResult(ordinal, { outcome: NOT_STARTED }, undefined);
    }
  }

  add(command: CallCommand): void {
    this.#backlog.set(command.ordinal, command);
  }

  stop(ordinal: number): void {
    this.#backlog.delete(ordinal);
    this.#running.get(ordinal)?.cancel();
    this.#running.delete(ordinal);
  }

  /** Returns the next call, unless too many are in flight. */
  next(): CallCommand | undefined {
    if (this.inFlight >= MAX_IN_FLIGHT) return undefined;
    return this.#backlog.values().next().value;
  }

  /** `token` enables the shortcut, and is given only if no other input is on its way to the interpreter. */
  start(command: CallCommand, token: string | undefined): void {
    const { ordinal, input, errand: callContext, repeatable } = command;
    const share = RESULT_BUDGET.shared / Math.min(MAX_IN_FLIGHT, this.inFlight + this.#backlog.size);
    const maxBytes = Math.floor(
      Math.max(RESULT_BUDGET.least, Math.min(MAX_VALUE_BYTES, share, RESULT_BUDGET.shared - this.#reservedBytes)),
    );
    this.#reservedBytes += maxBytes;
    this.#backlog.delete(ordinal);
    const shortcut = token && this.inFlight + this.#backlog.size === 0 ? { token, ordinal } : undefined;
    const scope = new CancellationScope();
    this.#running.set(ordinal, scope);
    const activity = (): Promise<CallActivityResult> =>
      scheduleActivity(callContext.site.step, [input, { ...callContext, room: maxBytes, shortcut, ordinal }], {
        // The worker enforces the tool's own timeout, and the heartbeat shows whether the worker is still alive.
        startToCloseTimeout: '30 days',
        heartbeatTimeout: '30 seconds',
        // Temporal never retries a tool's own failure, so these attempts are only for a lost worker.
        retry: repeatable ? { maximumInterval: '10 seconds' } : { maximumAttempts: 1 },
        cancellationType: 'TRY_CANCEL',
      });
    const finish = (result: CallActivityResult): void => {
      this.#reservedBytes -= maxBytes;
      if (!this.#running.delete(ordinal)) return;
      if ('unbegun' in result) {
        this.add(command);
        this.answerStopped(this.#stopped);
      }
      this.#onResult(ordinal, result, shortcut);
    };
    scope.run(activity).then(finish, (error) => finish({ outcome: outcomeOf(error) }));
  }
}

function outcomeOf(error: unknown): Outcome {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  return (cause instanceof ApplicationFailure && (cause.details?.[0] as Outcome | undefined)) || INTERRUPTED;
}
