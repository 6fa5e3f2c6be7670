import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { createNamespace, WORKER_ENV } from '../../scripts/temporal-server.ts';
import { installedAddon } from '../../src/compiler/emit/addon.ts';
import { Library } from '../../src/runtime/core/library.ts';
import { openTemporal } from '../../src/temporal/index.ts';
import { folder, TENON, tenonProcess } from '../support/command.ts';

export const ADDRESS = process.env.TEST_TEMPORAL;

/** A namespace of its own, for this process and those that it starts from now on. */
export async function useNewNamespace() {
  process.env.TEMPORAL_NAMESPACE = `test-${randomUUID()}`;
  await createNamespace(ADDRESS, process.env.TEMPORAL_NAMESPACE);
}

/** Resolves once the worker takes work. The caller must `stop` it. */
export async function startWorker(release, { address = ADDRESS, cwd = folder(), env = {}, args = [] } = {}) {
  // A worker that is killed leaves its copies of releases behind.
  const options = { cwd, env: { ...process.env, ...WORKER_ENV, NO_COLOR: '1', TMPDIR: folder(), ...env } };
  const child = spawn(process.execPath, [TENON, 'worker', release, '--temporal', address, '--json', ...args], options);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].on('data', (chunk) => (output[name] += chunk));
  const ended = new Promise((done) => child.on('close', (code) => done({ code, ...output })));
  await new Promise((resolve, reject) => {
    child.stdout.on('data', resolve);
    ended.then(() => reject(new Error(`The worker ended: ${output.stderr}`)));
  });
  const stop = (signal = 'SIGKILL') => {
    child.kill(signal);
    return ended;
  };
  return { pid: child.pid, output, ended, stop, started: JSON.parse(output.stdout) };
}

/** A run command, from a folder that has no catalog. */
export const text = (...args) =>
  tenonProcess(folder(), [...args, '--temporal', ADDRESS], { env: { USER: 'admin', ...WORKER_ENV } });
export const call = (...args) => text(...args, '--json');

export async function deploy(release) {
  const { code, stderr, stdout } = await call('deploy', release);
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Temporal's own client. The caller must close its `connection`. */
export const openClient = async () =>
  new Client({ connection: await Connection.connect({ address: ADDRESS }), namespace: process.env.TEMPORAL_NAMESPACE });

export const openRemote = () => openTemporal(ADDRESS, { addon: installedAddon, log() {} });
export const openLibrary = async () => new Library((await openRemote()).runtime, {});

/** A release with a namespace and a worker of its own. Closing the library stops the worker. */
export async function libraryOn(release) {
  await useNewNamespace();
  const worker = await startWorker(release);
  const library = await openLibrary();
  const closeLibrary = library.close.bind(library);
  library.close = async (options?) => {
    await closeLibrary(options);
    process.stderr.write((await worker.stop()).stderr);
  };
  return library;
}
