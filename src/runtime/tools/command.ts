// Tools with `command`: a child process gets the input as JSON on its standard input, and prints the output as JSON.

import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import type { Failure } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import type { Implementation } from '../../plan/definition.ts';
import type { CallCallback, CallHandle } from '../calls/context.ts';
import { type CallContext, startDeadline } from '../calls/context.ts';
import { CallError, cannotStart, checkSize, sizeLimitError, timeoutFailure, toCallFailure } from '../calls/failure.ts';
import { killGroup, toolWatchdog } from '../calls/watchdog.ts';
import type { PreparedCall, ToolCaller } from './caller.ts';
import { decodeText, readJsonReply } from './caller.ts';

const LOGGED_BYTES = 64 * 1024;
const QUOTED_CHARACTERS = 2000;
/** How long a background process that a command left behind may keep the command's output open. */
const LINGER_MS = 500;

/** Starts each command at once. The host limits how many run at a time: see `CallSlots`. */
export class CommandCaller implements ToolCaller {
  private readonly context: CallContext;
  private readonly running = new Set<AbortController>();

  constructor(context: CallContext) {
    this.context = context;
  }

  call(call: PreparedCall, done: CallCallback): CallHandle {
    const { valueBytes } = this.context.limits;
    const input = checkSize(`The input of ${call.tool.name}`, JSON.stringify(call.input), valueBytes);
    const controller = new AbortController();
    if (this.running.add(controller).size === 1) process.on('exit', this.close);
    void runProcess(call, input, this.context, controller.signal)
      .then(
        (value) => ({ value }),
        (error) => ({ error: toCallFailure(error) }),
      )
      .then((outcome) => {
        this.running.delete(controller);
        if (this.running.size === 0) process.off('exit', this.close);
        done(outcome);
      });
    return { abort: () => controller.abort() };
  }

  readonly close = (): void => {
    for (const controller of this.running) controller.abort();
  };
}

/** Runs one command until it exits. Throws `CallError`. */
async function runProcess(
  call: PreparedCall,
  input: string,
  { files, limits, environment, log }: CallContext,
  signal: AbortSignal,
): Promise<Json> {
  const { tool } = call;
  const { argv } = tool.implementation as Extract<Implementation, { via: 'command' }>;
  const [program = '', ...args] = argv.map((arg) => (typeof arg === 'string' ? arg : join(files, arg.file)));
  const env = {
    ...environment.nonSecretVariables,
    ...call.secrets,
    TENON_IDEMPOTENCY_KEY: call.idempotencyKey,
    TENON_RUN_ID: call.run.id,
    TENON_ATTEMPT: String(call.attempt),
  };
  const what = `The output of ${tool.name}`;
  const child = toolWatchdog.spawn(program, args, env);
  if (child.pid === undefined) {
    throw cannotStart(`The tool ${tool.name}`, program, await new Promise((resolve) => child.on('error', resolve)));
  }

  let stopFailure: Failure | undefined;
  const stop = (failure?: Failure): void => {
    stopFailure ??= failure;
    killGroup(child);
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const output: Buffer[] = [];
  let outputBytes = 0;
  let errorBytes = Buffer.alloc(0);
  let linger: NodeJS.Timeout | undefined;
  child.stdout.on('data', (chunk: Buffer) => {
    outputBytes += chunk.length;
    if (outputBytes <= limits.valueBytes) output.push(chunk);
    else stop({ ...sizeLimitError(what, limits.valueBytes).failure, uncertain: true });
  });
  child.stderr.on('data', (chunk: Buffer) => {
    errorBytes = Buffer.concat([errorBytes, chunk]).subarray(-LOGGED_BYTES);
  });
  child.on('exit', () => {
    linger = setTimeout(() => void toolWatchdog.kill(child), LINGER_MS);
  });
  // A command need not read its input.
  child.stdin.on('error', () => {}).end(`${input}\n`);
  signal.addEventListener('abort', () => stop());
  const deadline = startDeadline(tool.timeout, () => stop(timeoutFailure(tool.name, tool.timeout)));
  await new Promise((resolve) => child.on('close', resolve));
  clearTimeout(deadline);
  clearTimeout(linger);
  const failure = stopFailure ?? failureOfExit(tool.name, child);
  // A failed call may be retried, so none of its processes may keep running.
  if (failure || signal.aborted) await toolWatchdog.kill(child);
  else toolWatchdog.unwatch(child);

  const printed = errorBytes.toString();
  // When only the end of the text was kept, its first line may start in the middle of a secret, so that line is dropped.
  const whole = errorBytes.length < LOGGED_BYTES ? printed : printed.replace(/^.{0,4096}/, '…');
  const stderr = environment.scrubber.text(whole).trim();
  if (stderr && (!failure || stderr.length > QUOTED_CHARACTERS))
    log({ run: call.run.id, tool: tool.name, site: call.site, text: stderr });
  if (failure) throw withStderr(failure, stderr.slice(-QUOTED_CHARACTERS));
  return readJsonReply(what, decodeText(what, Buffer.concat(output)), environment.scrubber);
}

function withStderr({ code, message, uncertain }: Failure, stderr: string): CallError {
  return new CallError(code, stderr ? `${message}\n${stderr}` : message, { data: { stderr }, uncertain });
}

function failureOfExit(tool: string, { exitCode, signalCode }: ChildProcess): Failure | undefined {
  const command = `The command of ${tool}`;
  if (signalCode) return { code: 'crashed', message: `${command} was ended by ${signalCode}.`, uncertain: true };
  return exitCode ? { code: `exit_${exitCode}`, message: `${command} exited with code ${exitCode}.` } : undefined;
}
