import type { CoordinatorSignal } from '../protocol.ts';
import { signalActivities } from './activities.ts';

const BATCH_SIZE = 50;

/** A run's letters to the desks, sent in order. */
export class SignalQueue {
  readonly #letters: CoordinatorSignal[] = [];
  readonly #sent: () => void;
  #isSending = false;

  constructor(sent: () => void) {
    this.#sent = sent;
  }

  get isEmpty(): boolean {
    return !this.#isSending && this.#letters.length === 0;
  }

  add(letter: CoordinatorSignal): void {
    this.#letters.push(letter);
  }

  send(): void {
    if (this.#isSending || this.#letters.length === 0) return;
    this.#isSending = true;
    void signalActivities['tenon:send'](this.#letters.splice(0, BATCH_SIZE)).then(() => {
      this.#isSending = false;
      this.#sent();
    });
  }
}
