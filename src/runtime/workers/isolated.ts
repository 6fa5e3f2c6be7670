import { INTERRUPTED } from '../../engine/outcome.ts';
import {
  type CallCallback,
  type CallContext,
  type CallHandle,
  type CallOutcome,
  startDeadline,
} from '../calls/context.ts';
import { cannotStart, timeoutFailure } from '../calls/failure.ts';
import { toolWatchdog } from '../calls/watchdog.ts';
import { maxWorkerBytes } from './health.ts';
import { withSourcePosition } from './locate.ts';
import { type FromWorker, PROTOCOL_VERSION, type ToWorker, type WorkRequest } from './protocol.ts';
import { GRACE_MS } from './thread.ts';

/**
 * The child process's script. It starts the release's worker thread, and relays messages to and from the parent.
 * `cells` is the worker's shared memory, which nothing reads here.
 */
const RELAY = `
const { MessageChannel, Worker } = require('node:worker_threads');
const { port1, port2 } = new MessageChannel();
process.once('message', ({ url, setup, resourceLimits }) => {
  const tenon = { ...setup, port: port2, cells: new Int32Array(new SharedArrayBuffer(8)) };
  const options = { workerData: { tenon }, transferList: [port2], execArgv: [], stdout: true, resourceLimits };
  new Worker(new URL(url), options).on('exit', () => process.exit(1));
  port1.on('message', (messages) => process.send(messages));
  process.on('message', (messages) => port1.postMessage(messages));
});`;

/** Calls a handler in a process of its own. If that process dies, only this call is affected: it fails as `INTERRUPTED`. */
export function runIsolated(request: WorkRequest, done: CallCallback, context: CallContext): CallHandle {
  const { release, files, limits, environment, log } = context;
  const child = toolWatchdog.spawn(process.execPath, ['-e', RELAY], environment.nonSecretVariables, [
    'ignore',
    2,
    2,
    'ipc',
  ]);
  if (child.pid === undefined) {
    child.on('error', (error) => {
      done({
        error: { ...cannotStart(`The tool ${request.tool}`, process.execPath, error).failure, uncertain: false },
      });
    });
    return { abort() {} };
  }

  const id = 1;
  let outcome: CallOutcome | undefined;
  let timer: NodeJS.Timeout | undefined;
  // Errors in sending are ignored: if the process has died, its `close` event reports that.
  const send = (message: ToWorker[] | object): void => void child.send(message, () => {});
  const finish = (result: CallOutcome): void => {
    outcome ??= result;
    child.kill('SIGKILL');
  };
  const abortWith = (result: CallOutcome, timedOut: boolean): void => {
    outcome ??= result;
    send([{ kind: 'abort', id, timedOut }]);
    clearTimeout(timer);
    timer = setTimeout(finish, GRACE_MS, result);
  };
  child.on('message', (messages: FromWorker[]) => {
    for (const message of messages) {
      if (message.kind === 'ready' && !outcome) {
        send([{ ...request, id }]);
        timer = startDeadline(request.timeout, () =>
          abortWith({ error: timeoutFailure(request.tool, request.timeout) }, true),
        );
      } else if (message.kind === 'value') finish({ value: JSON.parse(message.json) });
      else if (message.kind === 'error') finish({ error: withSourcePosition(message, release) });
      // A `stray` message reports an uncaught exception or an unhandled rejection.
      else if (message.kind === 'stray')
        abortWith({ error: { ...withSourcePosition(message, release), uncertain: true } }, false);
      else if (message.kind === 'log') log(message.entry);
    }
  });
  child.on('close', async () => {
    clearTimeout(timer);
    if (outcome && !outcome.error) toolWatchdog.unwatch(child);
    else await toolWatchdog.kill(child);
    done(outcome ?? INTERRUPTED);
  });
  send({
    url: String(release.url),
    setup: { version: PROTOCOL_VERSION, files, valueBytes: limits.valueBytes },
    resourceLimits: { maxOldGenerationSizeMb: maxWorkerBytes() / 2 ** 20 },
  });
  return { abort: () => abortWith(INTERRUPTED, false) };
}
