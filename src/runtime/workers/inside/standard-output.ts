import childProcess, { type SpawnSyncOptions, type StdioOptions } from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { isObject } from '../../../expr/value.ts';
import type { TaskTracker } from './task.ts';

const WRITERS = ['write', 'writev', 'writeFile', 'appendFile', 'open'];
const STANDARD_OUTPUT = new Set<unknown>([1, '/dev/stdout', '/dev/fd/1', '/proc/self/fd/1']);

/**
 * Threads share their descriptors, and the process's standard output carries results. So in this thread's copies of
 * `fs` and `child_process`, standard error takes its place.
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
