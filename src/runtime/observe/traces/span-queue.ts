import { Worker } from 'node:worker_threads';
import type { ExportResult } from './exporter.ts';
import type { TraceSettings } from './settings.ts';
import type { TraceSpan } from './span.ts';

/** exporter.ts with its packages, as a script. It is text so that a process without traces never compiles it. */
declare const EXPORTER_SCRIPT: string;

const BATCH_SIZE = 512;
const MAX_QUEUED = 32_768;
const SEND_DELAY = 1_000;
/** At the close: how long the collector may take over one batch, and over all. */
const CLOSE_BATCH_TIMEOUT = 2_000;
const CLOSE_TIMEOUT = 10_000;

/** Sends spans from a thread of its own, which can be ended however long the exporter would go on trying. */
export class SpanQueue {
  readonly #settings: TraceSettings;
  readonly #warn: (text: string) => void;
  #queue: TraceSpan[] = [];
  #worker: Worker | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** The size of the batch that is on its way. */
  #sending = 0;
  #isTroubled = false;
  #isOver = false;
  #whenAnswered: ((problem?: string) => void) | undefined;

  constructor(settings: TraceSettings, warn: (text: string) => void) {
    this.#settings = settings;
    this.#warn = warn;
  }

  /** Starts the thread while the run is at work, so that the close does not wait for it. */
  warm(): void {
    if (this.#worker) return;
    this.#worker = new Worker(EXPORTER_SCRIPT, { eval: true, execArgv: [], workerData: this.#settings });
    this.#worker.on('message', (receipt: ExportResult) => this.#hear(receipt));
    this.#worker.on('error', ({ message }) => {
      this.#isOver = true;
      this.#hear({ settled: true, problem: message });
    });
    this.#worker.unref();
  }

  add(span: TraceSpan): void {
    if (this.#isOver) return;
    if (this.#queue.length < MAX_QUEUED) this.#queue.push(span);
    else this.#report('it takes them more slowly than they are made');
    this.#schedule();
  }

  async close(): Promise<void> {
    const deadline = performance.now() + CLOSE_TIMEOUT;
    while (!this.#isOver && this.#sending + this.#queue.length > 0) {
      const problem = await this.#sendAndWait(Math.min(CLOSE_BATCH_TIMEOUT, deadline - performance.now()));
      if (problem === undefined) continue;
      this.#report(problem);
      break;
    }
    this.#isOver = true;
    clearTimeout(this.#timer);
    await this.#worker?.terminate();
  }

  #sendAndWait(patience: number): Promise<string | undefined> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(patience, 0), 'it did not answer in time');
      this.#whenAnswered = (problem) => {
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
    if (this.#sending > 0 || this.#isOver) return;
    const batch = this.#queue.splice(0, BATCH_SIZE);
    this.#sending = batch.length;
    this.#worker?.postMessage(batch);
  }

  #hear({ settled, problem }: ExportResult): void {
    this.#whenAnswered?.(problem);
    if (!settled) return;
    this.#sending = 0;
    if (problem !== undefined) this.#report(problem);
    else if (this.#queue.length < MAX_QUEUED / 2) this.#isTroubled = false;
    this.#schedule();
  }

  /** Once, until spans get through again. */
  #report(problem: string): void {
    if (!this.#isTroubled)
      this.#warn(`Some spans did not reach the collector at ${this.#settings.origin}: ${problem}.`);
    this.#isTroubled = true;
  }
}
