import type { MessagePort } from 'node:worker_threads';
import type { FromWorker } from '../protocol.ts';
import type { SpinWait } from '../spin-wait.ts';

const LONGEST_WAIT_MS = 2;

/** Gathers the messages of one turn of the event loop, since posting costs more than a small handler does. */
export class MessageBatcher {
  private readonly port: MessagePort;
  private readonly vigil: SpinWait;
  private messages: FromWorker[] = [];
  private lastSent = 0;

  constructor(port: MessagePort, vigil: SpinWait) {
    this.vigil = vigil;
    this.port = port;
  }

  add(message: FromWorker): void {
    if (this.messages.push(message) === 1) process.nextTick(this.send);
  }

  readonly send = (): void => {
    if (this.messages.length === 0) return;
    this.port.postMessage(this.messages);
    this.messages = [];
    this.lastSent = Date.now();
    this.vigil.start();
  };

  sendIfOverdue(): void {
    if (Date.now() - this.lastSent > LONGEST_WAIT_MS) this.send();
  }
}
