import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import type { Failure } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import type { Implementation } from '../../plan/definition.ts';
import { type CallContext, type PreparedCall, startDeadline } from '../calls/context.ts';
import { CallError, sizeLimitError, timeoutFailure } from '../calls/failure.ts';
import { killGroup, Watchdog } from '../calls/watchdog.ts';
import { decodeText, readJsonReply } from './reply.ts';

const LOGGED_BYTES = 64 * 1024;
const QUOTED_CHARACTERS = 2000;
/** How long what a command left running may hold its output open. */
const LINGER_MS = 500;

/** Of all commands in this process. */
export const watchdog = new Watchdog('at once');

/** Runs one command to its end. Throws `CallError`. */
export async function runProcess(
  call: PreparedCall,
  input: string,
  { files, limits, environment, log }: CallContext,
  signal: AbortSignal,
): Promise<Json> {
  const { tool } = call;
  const { argv } = tool.implementation as Extract<Implementation, { via: 'command' }>;
  const [program = '', ...args] = argv.map((arg) => (typeof arg === 'string' ? arg : join(files, arg.file)));
  const env = {
    ...environment.visible,
    ...call.secrets,
    TENON_IDEMPOTENCY_KEY: call.idempotencyKey,
    TENON_RUN_ID: call.run.id,
    TENON_ATTEMPT: String(call.attempt),
  };
  const what = `The output of ${tool.name}`;
  const child = watchdog.spawn(program, args, env);
  if (child.pid === undefined) {
    throw cannotStart(`The tool ${tool.name}`, program, await new Promise((resolve) => child.on('error', resolve)));
  }

  let stopped: Failure | undefined;
  const stop = (failure?: Failure): void => {
    stopped ??= failure;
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
    linger = setTimeout(() => void watchdog.end(child), LINGER_MS);
  });
  // A command need not read its input.
  child.stdin.on('error', () => {}).end(`${input}\n`);
  signal.addEventListener('abort', () => stop());
  const deadline = startDeadline(tool, () => stop(timeoutFailure(tool)));
  await new Promise((resolve) => child.on('close', resolve));
  clearTimeout(deadline);
  clearTimeout(linger);
  const failure = stopped ?? failureOfExit(tool.name, child);
  // A call that has failed may be made again, so nothing of it may stay at work.
  if (failure || signal.aborted) await watchdog.end(child);
  else watchdog.release(child);

  const printed = errorBytes.toString();
  // The first line of a tail may begin in the middle of a secret.
  const whole = errorBytes.length < LOGGED_BYTES ? printed : printed.replace(/^.{0,4096}/, '…');
  const stderr = environment.scrubber.text(whole).trim();
  if (stderr && (!failure || stderr.length > QUOTED_CHARACTERS))
    log({ run: call.run.id, tool: tool.name, site: call.site, text: stderr });
  if (failure) throw withTail(failure, stderr.slice(-QUOTED_CHARACTERS));
  return readJsonReply(what, decodeText(what, Buffer.concat(output)), environment.scrubber);
}

function withTail({ code, message, uncertain }: Failure, stderr: string): CallError {
  return new CallError(code, stderr ? `${message}\n${stderr}` : message, { data: { stderr }, uncertain });
}

function failureOfExit(tool: string, { exitCode, signalCode }: ChildProcess): Failure | undefined {
  const command = `The command of ${tool}`;
  if (signalCode) return { code: 'crashed', message: `${command} was ended by ${signalCode}.`, uncertain: true };
  return exitCode ? { code: `exit_${exitCode}`, message: `${command} exited with code ${exitCode}.` } : undefined;
}

export function cannotStart(owner: string, program: string, error: NodeJS.ErrnoException): CallError {
  const causes: Record<string, string> = {
    ENOENT: program.includes('/') ? 'it, or the program on its #! line, does not exist' : 'it is not on the PATH',
    EACCES: 'it is not executable',
  };
  const cause = causes[error.code ?? ''] ?? error.message;
  return new CallError('missing_program', `${owner} cannot start ${program}: ${cause}.`);
}
