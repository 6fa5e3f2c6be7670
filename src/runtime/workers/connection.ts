import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import type { CallContext } from '../calls/context.ts';
import { HEAP_MIB } from './health.ts';
import {
  type FromWorker,
  LAST_STARTED,
  NO_MORE_STARTS,
  PROTOCOL_VERSION,
  RUNNING,
  type ToWorker,
  type WorkerSetup,
} from './protocol.ts';
import { SpinWait } from './spin-wait.ts';

export const OUT_OF_MEMORY = 'ran out of memory';

export interface WorkerListener {
  receive(message: FromWorker): void;
  /** `exitReason` completes the sentence "The handler …", as in "exited with code 1". */
  exited(exitReason: string): void;
}

/** Starts a release's bundle as a worker thread, and exchanges messages with it. The thread does not keep the process alive. */
export class WorkerConnection {
  private readonly worker: Worker;
  private readonly port: MessagePort;
  private readonly sharedState = new Int32Array(new SharedArrayBuffer(8));
  private readonly listener: WorkerListener;
  private readonly spinWait = new SpinWait();
  private finalStartedId: number | undefined;

  constructor({ release, files, limits, environment }: Omit<CallContext, 'log'>, listener: WorkerListener) {
    // A port of our own, since a handler may write to `parentPort`.
    const { port1, port2 } = new MessageChannel();
    const { sharedState } = this;
    const tenon: WorkerSetup = {
      version: PROTOCOL_VERSION,
      port: port2,
      cells: sharedState,
      files,
      valueBytes: limits.valueBytes,
    };
    this.listener = listener;
    this.port = port1;
    this.worker = new Worker(new URL(release.url), {
      workerData: { tenon },
      transferList: [port2],
      env: environment.nonSecretVariables,
      // The host's own flags, such as `--input-type`, can keep a worker from starting.
      execArgv: [],
      stdout: true,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB },
    });
    let exitReason: string | undefined;
    this.worker.on('error', (error: NodeJS.ErrnoException) => {
      exitReason = error?.code === 'ERR_WORKER_OUT_OF_MEMORY' ? OUT_OF_MEMORY : `failed: ${error?.message ?? error}`;
    });
    this.worker.on('exit', (code) => listener.exited(exitReason ?? `exited with code ${code}`));
    port1.on('message', (messages: FromWorker[]) => this.deliver(messages));
    port1.unref();
    this.worker.unref();
  }

  /** The id of the request whose code ran last. */
  get runningJobId(): number {
    return Atomics.load(this.sharedState, RUNNING);
  }

  get lastStartedId(): number {
    return this.finalStartedId ?? Atomics.load(this.sharedState, LAST_STARTED);
  }

  /** Stops the worker from starting any more requests, so that those above `lastStartedId` are safe to send elsewhere. */
  stopStartingJobs(): void {
    this.finalStartedId ??= Atomics.exchange(this.sharedState, LAST_STARTED, NO_MORE_STARTS);
  }

  /** Makes the worker skip every request up to `id` that it has not started. Returns the id of the last one started. */
  skipTo(id: number): number {
    return Atomics.exchange(this.sharedState, LAST_STARTED, id);
  }

  post(messages: ToWorker[]): void {
    this.port.postMessage(messages);
    this.spinWait.start();
  }

  /** Handles the messages that have already arrived, so that a delay of this thread is not taken for one of the worker. */
  deliverPending(): void {
    for (let next = receiveMessageOnPort(this.port); next; next = receiveMessageOnPort(this.port)) {
      this.deliver(next.message);
    }
  }

  /** This does not wait, because a thread inside a system call ends only when that call returns. */
  terminate(): void {
    void this.worker.terminate();
  }

  private deliver(messages: FromWorker[]): void {
    this.spinWait.stop();
    for (const message of messages) this.listener.receive(message);
  }
}
