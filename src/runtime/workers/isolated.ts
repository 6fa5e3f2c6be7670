import { INTERRUPTED } from '../../engine/outcome.ts';
import { type CallContext, type CallHandle, type CallOutcome, startDeadline } from '../calls/context.ts';
import { timeoutFailure } from '../calls/failure.ts';
import { cannotStart, watchdog } from '../tools/command.ts';
import { maxWorkerBytes } from './health.ts';
import type { WorkerJob } from './job.ts';
import { withSourcePosition } from './locate.ts';
import { type FromWorker, PROTOCOL_VERSION, type ToWorker } from './protocol.ts';
import { GRACE_MS } from './thread.ts';

/** Starts a release's worker, and passes messages between it and the parent process. */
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

/** Calls a handler in a process of its own. If that process dies, this call alone is to blame, and is `INTERRUPTED`. */
export function callIsolated({ tool, request, done }: WorkerJob, surroundings: CallContext): CallHandle {
  const { release, files, limits, environment, log } = surroundings;
  const child = watchdog.spawn(process.execPath, ['-e', RELAY], environment.visible, ['ignore', 2, 2, 'ipc']);
  if (child.pid === undefined) {
    child.on('error', (error) => {
      done({ error: { ...cannotStart(`The tool ${tool.name}`, process.execPath, error).failure, uncertain: false } });
    });
    return { abort() {} };
  }

  const id = 1;
  let outcome: CallOutcome | undefined;
  let timer: NodeJS.Timeout | undefined;
  // That the process has gone is learnt from its exit.
  const send = (message: ToWorker[] | object): void => void child.send(message, () => {});
  const finish = (result: CallOutcome): void => {
    outcome ??= result;
    child.kill('SIGKILL');
  };
  const cutShort = (result: CallOutcome, isLate: boolean): void => {
    outcome ??= result;
    send([{ kind: 'abort', id, timedOut: isLate }]);
    clearTimeout(timer);
    timer = setTimeout(finish, GRACE_MS, result);
  };
  child.on('message', (messages: FromWorker[]) => {
    for (const message of messages) {
      if (message.kind === 'ready' && !outcome) {
        send([{ ...request, id }]);
        timer = startDeadline(tool, () => cutShort({ error: timeoutFailure(tool) }, true));
      } else if (message.kind === 'value') finish({ value: JSON.parse(message.json) });
      else if (message.kind === 'error') finish({ error: withSourcePosition(message, release) });
      else if (message.kind === 'stray')
        cutShort({ error: { ...withSourcePosition(message, release), uncertain: true } }, false);
      else if (message.kind === 'log') log(message.entry);
    }
  });
  child.on('close', async () => {
    clearTimeout(timer);
    if (outcome && !outcome.error) watchdog.release(child);
    else await watchdog.end(child);
    done(outcome ?? INTERRUPTED);
  });
  send({
    url: String(release.url),
    setup: { version: PROTOCOL_VERSION, files, valueBytes: limits.valueBytes },
    resourceLimits: { maxOldGenerationSizeMb: maxWorkerBytes() / 2 ** 20 },
  });
  return { abort: () => cutShort(INTERRUPTED, false) };
}
