import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import type { CallContext } from '../calls/context.ts';
import { HEAP_MIB } from './health.ts';
import {
  type FromWorker,
  LAST_STARTED,
  PROTOCOL_VERSION,
  RUNNING,
  SEALED,
  type ToWorker,
  type WorkerSetup,
} from './protocol.ts';
import { SpinWait } from './spin-wait.ts';

export const OUT_OF_MEMORY = 'ran out of memory';

export interface WorkerListener {
  receive(message: FromWorker): void;
  /** `cause` continues "The handler …". */
  exited(cause: string): void;
}

/** A release's bundle, started as a worker thread. It does not keep the process alive. */
export class WorkerConnection {
  private readonly worker: Worker;
  private readonly port: MessagePort;
  private readonly cells = new Int32Array(new SharedArrayBuffer(8));
  private readonly listener: WorkerListener;
  private readonly vigil = new SpinWait();
  private sealedAt: number | undefined;

  constructor({ release, files, limits, environment }: Omit<CallContext, 'log'>, listener: WorkerListener) {
    // A port of our own, since a handler may write to `parentPort`.
    const { port1, port2 } = new MessageChannel();
    const { cells } = this;
    const tenon: WorkerSetup = { version: PROTOCOL_VERSION, port: port2, cells, files, valueBytes: limits.valueBytes };
    this.listener = listener;
    this.port = port1;
    this.worker = new Worker(new URL(release.url), {
      workerData: { tenon },
      transferList: [port2],
      env: environment.visible,
      // The host's own flags, such as `--input-type`, can keep a worker from starting.
      execArgv: [],
      stdout: true,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB },
    });
    let cause: string | undefined;
    this.worker.on('error', (error: NodeJS.ErrnoException) => {
      cause = error?.code === 'ERR_WORKER_OUT_OF_MEMORY' ? OUT_OF_MEMORY : `failed: ${error?.message ?? error}`;
    });
    this.worker.on('exit', (code) => listener.exited(cause ?? `exited with code ${code}`));
    port1.on('message', (messages: FromWorker[]) => this.deliver(messages));
    port1.unref();
    this.worker.unref();
  }

  /** The id of the request whose code ran last. */
  get running(): number {
    return Atomics.load(this.cells, RUNNING);
  }

  get lastStarted(): number {
    return this.sealedAt ?? Atomics.load(this.cells, LAST_STARTED);
  }

  /** From now on the worker begins no request, so those above `lastStarted` are safe to send elsewhere. */
  seal(): void {
    this.sealedAt ??= Atomics.exchange(this.cells, LAST_STARTED, SEALED);
  }

  /** The worker will pass over the requests up to this one that it has not begun. Gives the last that it has begun. */
  skipTo(id: number): number {
    return Atomics.exchange(this.cells, LAST_STARTED, id);
  }

  post(messages: ToWorker[]): void {
    this.port.postMessage(messages);
    this.vigil.start();
  }

  /** Takes in what has arrived, so that the worker is not blamed for this thread's own delay. */
  drain(): void {
    for (let next = receiveMessageOnPort(this.port); next; next = receiveMessageOnPort(this.port)) {
      this.deliver(next.message);
    }
  }

  /** Not waited for: a thread inside a system call ends only when that returns. */
  terminate(): void {
    void this.worker.terminate();
  }

  private deliver(messages: FromWorker[]): void {
    this.vigil.stop();
    for (const message of messages) this.listener.receive(message);
  }
}
