// Everything that leaves a worker thread: its messages to the engine, and what handlers print.
import childProcess, { type SpawnSyncOptions, type StdioOptions } from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { StringDecoder } from 'node:string_decoder';
import type { MessagePort } from 'node:worker_threads';
import { isObject } from '../../../expr/value.ts';
import type { FromWorker } from '../protocol.ts';
import type { SpinWait } from '../spin-wait.ts';
import type { TaskTracker, WorkerTask } from './task.ts';

export type Print = (text: string, task: WorkerTask | undefined) => void;

/** How much one call may print. Without a limit, a loop that prints would fill the engine's memory. */
const MAX_CHARACTERS = 2 ** 20;
const MIN_ENTRY_CHARACTERS = 100;

/** Sends all that is written to `console`, `process.stdout` and `process.stderr` to the engine's log. */
export function capturePrinting(batcher: MessageBatcher, tracker: TaskTracker): Print {
  const printed = new WeakMap<object, number>();
  const print: Print = (text, task) => {
    const before = printed.get(task ?? tracker) ?? 0;
    if (before > MAX_CHARACTERS) return;
    const after = before + Math.max(text.length, MIN_ENTRY_CHARACTERS);
    printed.set(task ?? tracker, after);
    const shown = after > MAX_CHARACTERS ? 'It prints too much; the rest is left out.' : text;
    batcher.add({ kind: 'log', entry: { ...task?.source, text: shown } });
    // This is sent at once, since what a handler prints just before it hangs is the most useful output.
    batcher.send();
  };
  for (const stream of [process.stdout, process.stderr]) {
    const decoder = new StringDecoder();
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      print(decoder.write(chunk), tracker.current());
      const callback = rest.at(-1);
      if (typeof callback === 'function') process.nextTick(callback);
      return true;
    };
  }
  return print;
}

const MAX_DELAY_MS = 2;

/** Sends the messages of one turn of the event loop together, since posting a message costs more than a small handler does. */
export class MessageBatcher {
  private readonly port: MessagePort;
  private readonly spinWait: SpinWait;
  private messages: FromWorker[] = [];
  private lastSent = 0;
  private isDue = false;

  constructor(port: MessagePort, spinWait: SpinWait) {
    this.spinWait = spinWait;
    this.port = port;
  }

  add(message: FromWorker): void {
    this.messages.push(message);
    if (!this.isDue) process.nextTick(this.send);
    this.isDue = true;
  }

  /** Returns a function that sends a call's text: the first piece at once, and later ones after all pending reads. */
  textSender(id: number): (text: string) => void {
    let isFirst = true;
    return (text) => {
      const last = this.messages.at(-1);
      if (last?.kind === 'text' && last.id === id) last.text += text;
      else if (isFirst) this.add({ kind: 'text', id, text });
      else if (this.messages.push({ kind: 'text', id, text }) === 1) setImmediate(this.send);
      isFirst = false;
    };
  }

  readonly send = (): void => {
    if (this.messages.length === 0) return;
    this.port.postMessage(this.messages);
    // Nothing answers a piece of text.
    if (this.messages.some(({ kind }) => kind !== 'text')) this.spinWait.start();
    this.messages = [];
    this.isDue = false;
    this.lastSent = Date.now();
  };

  sendIfOverdue(): void {
    if (Date.now() - this.lastSent > MAX_DELAY_MS) this.send();
  }
}

const WRITERS = ['write', 'writev', 'writeFile', 'appendFile', 'open'];
const STANDARD_OUTPUT = new Set<unknown>([1, '/dev/stdout', '/dev/fd/1', '/proc/self/fd/1']);

/**
 * Threads share their file descriptors, and the process's standard output carries the command's result. So this
 * patches the thread's `fs` and `child_process` to write to standard error where a handler asks for standard output.
 */
export function protectStandardOutput(tracker: TaskTracker): void {
  const toStandardError = ([target, ...rest]: unknown[]): unknown[] => [redirect(target), ...rest];
  for (const name of WRITERS) {
    changeArguments(fs, name, toStandardError);
    changeArguments(fs, `${name}Sync`, toStandardError);
    if (name in fs.promises) changeArguments(fs.promises, name, toStandardError);
  }
  changeArguments(childProcess.ChildProcess.prototype, 'spawn', ([options]) => [
    Object.assign(options as object, { stdio: redirectChild((options as SpawnSyncOptions).stdio) }),
  ]);
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    changeArguments(childProcess, name, (args) => {
      const options = (args.find(isObject) ?? {}) as SpawnSyncOptions;
      // Nothing can stop a thread while it waits for a child, so the child gets the call's own time limit.
      const task = tracker.current();
      const limit = task && { timeout: task.timeout + 100, killSignal: 'SIGKILL' };
      const command = args.filter((arg) => arg != null && !isObject(arg));
      return [...command, { ...limit, ...options, stdio: redirectChild(options.stdio) }];
    });
  }
  syncBuiltinESMExports();
}

function redirect(target: unknown): unknown {
  if (!STANDARD_OUTPUT.has(target)) return target;
  return target === 1 ? 2 : '/dev/stderr';
}

function redirectChild(stdio: StdioOptions | undefined): StdioOptions | undefined {
  if (stdio === 'inherit') return ['inherit', 2, 2];
  if (!Array.isArray(stdio)) return stdio;
  const isOurs = (target: unknown): boolean => target === 1 || target === process.stdout || target === process.stderr;
  return stdio.map((target, index) => (isOurs(target) || (index === 1 && target === 'inherit') ? 2 : target));
}

function changeArguments(owner: object, name: string, change: (args: unknown[]) => unknown[]): void {
  const apply = (original: () => unknown, self: unknown, args: unknown[]): unknown =>
    Reflect.apply(original, self, change(args));
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name), { apply }));
}
