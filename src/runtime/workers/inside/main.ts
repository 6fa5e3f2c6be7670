import { workerData } from 'node:worker_threads';
import { LAST_STARTED, PROTOCOL_VERSION, type ToWorker, type WorkerSetup, type WorkRequest } from '../protocol.ts';
import { SpinWait } from '../spin-wait.ts';
import { createHandlerRunner, type Handlers } from './handlers.ts';
import { MessageBatcher } from './outbox.ts';
import { capturePrinting } from './printing.ts';
import { protectStandardOutput } from './standard-output.ts';
import { trackTasks, WorkerTask } from './task.ts';
import { describeThrown } from './thrown.ts';

export function serveHandlers(handlers: Handlers): void {
  const setup: WorkerSetup = workerData.tenon;
  // A handler may itself import a release as a library.
  delete workerData.tenon;
  const vigil = new SpinWait();
  const outbox = new MessageBatcher(setup.port, vigil);
  const tracker = trackTasks(setup.cells);
  const print = capturePrinting(outbox, tracker);
  const runHandler = createHandlerRunner(handlers, setup, print);
  const tasks = new Map<number, WorkerTask>();
  protectStandardOutput(tracker);

  /** Not `async`: under the tracker's hooks, each promise costs as much as a small handler. */
  function perform(request: WorkRequest, task: WorkerTask): void {
    const { id } = request;
    const succeed = (json: string): void => {
      tasks.delete(id);
      outbox.add({ kind: 'value', id, json });
    };
    const fail = (error: unknown): void => {
      tasks.delete(id);
      outbox.add({ kind: 'error', id, ...describeThrown(error, setup.valueBytes) });
    };
    tasks.set(id, task);
    try {
      if (request.kind !== 'handler') throw new Error(`This release is too old for a request of kind ${request.kind}.`);
      const output = runHandler(request, task);
      if (typeof output === 'string') succeed(output);
      else output.then(succeed, fail);
    } catch (error) {
      fail(error);
    }
  }

  const called = new Set<string>();
  /** The messages that wait for a handler's module to load. */
  let held: ToWorker[] | undefined;

  /** Requests that were begun now would queue up behind the import, where the engine could not take them back. */
  function holdForImport(messages: ToWorker[]): void {
    held = messages;
    setImmediate(() => {
      const waiting = held as ToWorker[];
      held = undefined;
      void receive(waiting);
    });
  }

  async function receive(messages: ToWorker[]): Promise<void> {
    vigil.stop();
    if (held) {
      held = held.concat(messages);
      return;
    }
    for (const message of messages) {
      if (message.kind === 'ping') outbox.add({ kind: 'pong', bytes: bytesHeld() });
      else if (message.kind === 'abort') {
        const task = tasks.get(message.id);
        if (task) tracker.enter(task, () => task.abort(message.timedOut));
      } else if (Atomics.compareExchange(setup.cells, LAST_STARTED, message.id - 1, message.id) === message.id - 1) {
        const task = new WorkerTask(message);
        tracker.enter(task, () => perform(message, task));
        if (!called.has(message.path)) {
          called.add(message.path);
          return holdForImport(messages.slice(messages.indexOf(message) + 1));
        }
        if (message === messages.at(-1)) return;
        // Handlers that compute for long must not hold back the answers of those before them.
        await undefined;
        outbox.sendIfOverdue();
      }
    }
  }

  let lastStray: { error: unknown } | undefined;
  function reportStray(error: unknown): void {
    const task = tracker.current();
    // Node 24 tells of an uncaught error twice, the second time outside its task, where it could not be masked.
    if (!task && lastStray && lastStray.error === error) return;
    lastStray = { error };
    const described = describeThrown(error, setup.valueBytes);
    outbox.add({ kind: 'stray', id: task?.id ?? 0, ...described, source: task?.source ?? {} });
  }

  process.on('uncaughtException', reportStray).on('unhandledRejection', reportStray);
  process.on('exit', () => outbox.send());
  setup.port.on('message', receive);
  outbox.add({ kind: 'ready', version: PROTOCOL_VERSION });
}

function bytesHeld(): number {
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}
