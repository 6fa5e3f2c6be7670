// Starts and stops llama.cpp's server on a loopback port, for `npm run model` and the tests that need a real model.
import { spawn } from 'node:child_process';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../free-port.ts';
import { isConverted, llamaProgram, modelFile } from './files.ts';

const TEMPLATE = join(import.meta.dirname, 'smollm2.jinja');
const LOAD_TIMEOUT = 600_000;
const LOG_CHARACTERS = 2_000;

export interface LocalModelOptions {
  /** A GGUF file, or `OWNER/NAME` or `OWNER/NAME/FILE.gguf` on Hugging Face. */
  model: string;
  /** The size of the context window, in tokens. */
  context: number;
  /** Any free port by default. */
  port?: number;
  /** More arguments for llama-server. */
  args?: string[];
}

export interface LocalModel {
  name: string;
  url: string;
  /** Resolves when the server has ended, with the end of its log. */
  ended: Promise<string>;
  /** Kills the server, also in the middle of a reply. */
  stop(): Promise<void>;
}

/** Installs and downloads what is missing, and returns when the model is ready to answer. */
export async function startLocalModel({ model, context, port, args = [] }: LocalModelOptions): Promise<LocalModel> {
  // A download may take minutes, so a port that is taken is reported before it.
  await requirePort(port);
  const program = await llamaProgram('llama-server');
  const file = await modelFile(model);
  const name = basename(model, '.gguf');
  const chosenPort = await requirePort(port);
  const origin = `http://127.0.0.1:${chosenPort}`;
  const server = spawn(
    program,
    [
      ...['--model', file, '--alias', name, '--ctx-size', `${context}`, '--jinja'],
      ...['--host', '127.0.0.1', '--port', `${chosenPort}`],
      ...(isConverted(model) ? ['--chat-template-file', TEMPLATE] : []),
      ...args,
    ],
    { stdio: ['ignore', 'ignore', 'pipe'] },
  );
  let log = '';
  let hasEnded = false;
  const kill = (): boolean => server.kill('SIGKILL');
  server.stderr.setEncoding('utf8').on('data', (text: string) => {
    log = (log + text).slice(-LOG_CHARACTERS);
  });
  server.on('error', (error) => {
    log += error.message;
  });
  process.once('exit', kill);
  const ended = new Promise<string>((resolve) => {
    server.on('close', () => {
      hasEnded = true;
      process.off('exit', kill);
      resolve(log.trim().split('\n').slice(-8).join('\n'));
    });
  });
  async function stop(): Promise<void> {
    kill();
    await ended;
  }

  for (const deadline = Date.now() + LOAD_TIMEOUT; !(await isHealthy(origin)); await sleep(100)) {
    if (!hasEnded && Date.now() < deadline) continue;
    await stop();
    throw new Error(`llama-server could not load ${file}. Its log ends:\n${await ended}`);
  }
  return { name, url: `${origin}/v1`, ended, stop };
}

function requirePort(port: number | undefined): Promise<number> {
  return freePort(port).catch((error: NodeJS.ErrnoException) => {
    throw new Error(`Cannot listen on port ${port} (${error.code}). Choose another with --port.`);
  });
}

function isHealthy(origin: string): Promise<boolean> {
  return fetch(`${origin}/health`, { method: 'HEAD', signal: AbortSignal.timeout(5_000) }).then(
    ({ ok }) => ok,
    () => false,
  );
}
