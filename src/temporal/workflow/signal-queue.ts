import type { CoordinatorSignal } from '../protocol.ts';
import { signalActivities } from './activities.ts';

const BATCH_SIZE = 50;

/** A run's signals to the coordinators, sent in order. */
export class SignalQueue {
  readonly #signals: CoordinatorSignal[] = [];
  readonly #onSent: () => void;
  #isSending = false;

  constructor(onSent: () => void) {
    this.#onSent = onSent;
  }

  get isEmpty(): boolean {
    return !this.#isSending && this.#signals.length === 0;
  }

  add(signal: CoordinatorSignal): void {
    this.#signals.push(signal);
  }

  send(): void {
    if (this.#isSending || this.#signals.length === 0) return;
    this.#isSending = true;
    void signalActivities['tenon:send'](this.#signals.splice(0, BATCH_SIZE)).then(() => {
      this.#isSending = false;
      this.#onSent();
    });
  }
}
