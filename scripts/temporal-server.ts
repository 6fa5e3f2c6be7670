// Starts Temporal's development server and installs its worker package, for the tests and the benchmark.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from './free-port.ts';
import { installPackagesIn } from './install-packages.ts';

const PACKAGES = join(import.meta.dirname, '../test/temporal');
/** Lets `tenon worker` find its package. */
export const WORKER_ENV = { NODE_PATH: join(PACKAGES, 'node_modules') };

/** By default the server hands out tasks only twenty times a second, which makes every activity take 100 ms. */
const UNTHROTTLED = 'history.transferProcessorMaxPollRPS=10000';

const temporal = (...args: string[]): Promise<unknown> => promisify(execFile)('temporal', args);

export async function createNamespace(address: string, namespace: string, ...options: string[]): Promise<void> {
  await temporal('operator', 'namespace', 'create', '--address', address, '--namespace', namespace, ...options);
}

interface ServerOptions {
  /** The folder for the server's database, `temporal.db`. Without a folder, the database is in memory. */
  folder?: string;
  /** Dynamic configuration, as `KEY=VALUE`. */
  settings?: string[];
}

/** Starts a server on a free port, and stops it when the work is done. */
export async function withTemporal<T>(
  work: (address: string) => Promise<T>,
  { folder, settings = [] }: ServerOptions = {},
): Promise<T> {
  await temporal('--version').catch(() => {
    throw new Error("This needs the `temporal` command on the PATH. It is conda-forge's temporalio-cli.");
  });
  installPackagesIn(PACKAGES, "Installing Temporal's worker in test/temporal.");
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', `${port}`, '--log-level', 'never'];
  for (const setting of [UNTHROTTLED, ...settings]) args.push('--dynamic-config-value', setting);
  // The database stores the file name that is given here. A relative name lets the file be moved later.
  if (folder) args.push('--db-filename', 'temporal.db');
  // The server gives itself one second to record that an activity has started. If it records that later, no worker
  // gets the activity and Tenon must treat the call as interrupted. Not waiting for the disk makes this rare.
  if (folder) args.push('--sqlite-pragma', 'synchronous=off');
  const server = spawn('temporal', args, { cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] });
  const ended = once(server, 'close');
  try {
    const isUp = (): Promise<unknown> =>
      temporal('operator', 'cluster', 'health', '--address', address).catch(() => {});
    for (const deadline = Date.now() + 120_000; !(await isUp()); await sleep(200)) {
      if (server.exitCode !== null || Date.now() > deadline) throw new Error("Temporal's server did not start.");
    }
    return await work(address);
  } finally {
    server.kill('SIGKILL');
    await ended;
  }
}
