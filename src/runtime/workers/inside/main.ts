import { workerData } from 'node:worker_threads';
import { LAST_STARTED, PROTOCOL_VERSION, type ToWorker, type WorkerSetup, type WorkRequest } from '../protocol.ts';
import { SpinWait } from '../spin-wait.ts';
import { createHandlerRunner, describeThrown, type Handlers } from './handlers.ts';
import { capturePrinting, MessageBatcher, protectStandardOutput } from './printing.ts';
import { trackTasks, WorkerTask } from './task.ts';

/**
 * The main loop of a worker thread: it receives requests from the engine, runs their handlers and sends the results.
 * `setup.cells` is memory that it shares with the engine, and a `stray` message reports an uncaught error.
 */
export function serveHandlers(handlers: Handlers): void {
  const setup: WorkerSetup = workerData.tenon;
  // A handler may itself import a release as a library.
  delete workerData.tenon;
  const spinWait = new SpinWait();
  const batcher = new MessageBatcher(setup.port, spinWait);
  const tracker = trackTasks(setup.cells);
  const print = capturePrinting(batcher, tracker);
  const runHandler = createHandlerRunner(handlers, setup, print, batcher);
  const tasks = new Map<number, WorkerTask>();
  protectStandardOutput(tracker);

  /** This is not `async`, because with the tracker's async hooks on, each promise costs as much as a small handler. */
  function perform(request: WorkRequest, task: WorkerTask): void {
    const { id } = request;
    const succeed = (json: string): void => {
      tasks.delete(id);
      batcher.add({ kind: 'value', id, json });
    };
    const fail = (error: unknown): void => {
      tasks.delete(id);
      batcher.add({ kind: 'error', id, ...describeThrown(error, setup.valueBytes) });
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
  let deferred: ToWorker[] | undefined;

  /** Requests started now would wait behind the import, and the engine could no longer dequeue them. */
  function deferUntilImported(messages: ToWorker[]): void {
    deferred = messages;
    setImmediate(() => {
      const waiting = deferred as ToWorker[];
      deferred = undefined;
      void receive(waiting);
    });
  }

  async function receive(messages: ToWorker[]): Promise<void> {
    spinWait.stop();
    if (deferred) {
      deferred = deferred.concat(messages);
      return;
    }
    for (const message of messages) {
      if (message.kind === 'ping') batcher.add({ kind: 'pong', bytes: memoryInUse() });
      else if (message.kind === 'abort') {
        const task = tasks.get(message.id);
        if (task) tracker.enter(task, () => task.abort(message.timedOut));
      } else if (Atomics.compareExchange(setup.cells, LAST_STARTED, message.id - 1, message.id) === message.id - 1) {
        const task = new WorkerTask(message);
        tracker.enter(task, () => perform(message, task));
        if (!called.has(message.path)) {
          called.add(message.path);
          return deferUntilImported(messages.slice(messages.indexOf(message) + 1));
        }
        if (message === messages.at(-1)) return;
        // Send the results so far, so that a slow handler does not delay those that have already finished.
        await undefined;
        batcher.sendIfOverdue();
      }
    }
  }

  let lastUncaught: { error: unknown } | undefined;
  function reportUncaught(error: unknown): void {
    const task = tracker.current();
    // Node 24 reports an uncaught error twice. The second report has no task, so its text could not be masked.
    if (!task && lastUncaught && lastUncaught.error === error) return;
    lastUncaught = { error };
    const described = describeThrown(error, setup.valueBytes);
    batcher.add({ kind: 'stray', id: task?.id ?? 0, ...described, source: task?.source ?? {} });
  }

  process.on('uncaughtException', reportUncaught).on('unhandledRejection', reportUncaught);
  process.on('exit', () => batcher.send());
  setup.port.on('message', receive);
  batcher.add({ kind: 'ready', version: PROTOCOL_VERSION });
}

function memoryInUse(): number {
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}
