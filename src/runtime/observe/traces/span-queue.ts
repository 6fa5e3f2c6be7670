import { Worker } from 'node:worker_threads';
import type { ExportResult } from './exporter.ts';
import type { TraceSettings } from './settings.ts';
import type { TraceSpan } from './span.ts';

/** The bundled source of exporter.ts. It is a string so that a process without traces never compiles it. */
declare const EXPORTER_SCRIPT: string;

const BATCH_SIZE = 512;
const MAX_QUEUED = 32_768;
const SEND_DELAY = 1_000;
/** On closing, how long the collector may take for one batch, and for all of them. */
const CLOSE_BATCH_TIMEOUT = 2_000;
const CLOSE_TIMEOUT = 10_000;

/**
 * Sends spans in batches from a worker thread, which can be terminated however long the exporter would keep retrying.
 */
export class SpanQueue {
  readonly #settings: TraceSettings;
  readonly #warn: (text: string) => void;
  #queue: TraceSpan[] = [];
  #worker: Worker | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** The size of the batch that is being sent. */
  #sending = 0;
  #hasWarned = false;
  #isClosed = false;
  #onAnswer: ((problem?: string) => void) | undefined;

  constructor(settings: TraceSettings, warn: (text: string) => void) {
    this.#settings = settings;
    this.#warn = warn;
  }

  /** Starts the thread while the run is still working, so that closing does not have to wait for it to start. */
  warm(): void {
    if (this.#worker) return;
    this.#worker = new Worker(EXPORTER_SCRIPT, { eval: true, execArgv: [], workerData: this.#settings });
    this.#worker.on('message', (result: ExportResult) => this.#onResult(result));
    this.#worker.on('error', ({ message }) => {
      this.#isClosed = true;
      this.#onResult({ isFinal: true, problem: message });
    });
    this.#worker.unref();
  }

  add(span: TraceSpan): void {
    if (this.#isClosed) return;
    if (this.#queue.length < MAX_QUEUED) this.#queue.push(span);
    else this.#report('it takes them more slowly than they are made');
    this.#schedule();
  }

  async close(): Promise<void> {
    const deadline = performance.now() + CLOSE_TIMEOUT;
    while (!this.#isClosed && this.#sending + this.#queue.length > 0) {
      const problem = await this.#sendAndWait(Math.min(CLOSE_BATCH_TIMEOUT, deadline - performance.now()));
      if (problem === undefined) continue;
      this.#report(problem);
      break;
    }
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#worker?.terminate();
  }

  #sendAndWait(timeout: number): Promise<string | undefined> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(timeout, 0), 'it did not answer in time');
      this.#onAnswer = (problem) => {
        clearTimeout(timer);
        resolve(problem);
      };
      this.#send();
    });
  }

  #schedule(): void {
    if (this.#queue.length >= BATCH_SIZE) this.#send();
    else if (this.#queue.length > 0) this.#timer ??= setTimeout(() => this.#send(), SEND_DELAY).unref();
  }

  #send(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#sending > 0 || this.#isClosed) return;
    const batch = this.#queue.splice(0, BATCH_SIZE);
    this.#sending = batch.length;
    this.#worker?.postMessage(batch);
  }

  #onResult({ isFinal, problem }: ExportResult): void {
    this.#onAnswer?.(problem);
    if (!isFinal) return;
    this.#sending = 0;
    if (problem !== undefined) this.#report(problem);
    else if (this.#queue.length < MAX_QUEUED / 2) this.#hasWarned = false;
    this.#schedule();
  }

  /** Warns once, and not again until spans have got through. */
  #report(problem: string): void {
    if (!this.#hasWarned) this.#warn(`Some spans did not reach the collector at ${this.#settings.origin}: ${problem}.`);
    this.#hasWarned = true;
  }
}
