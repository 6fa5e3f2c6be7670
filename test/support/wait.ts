// A test waits for a condition, never for a length of time, so that it is quick on an idle machine and passes on a busy one.
import { execFileSync } from 'node:child_process';
import { vi } from 'vitest';

/** Repeats a check until it no longer throws, and gives its result. */
export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** The letter that `ps` gives for a process's state, such as `T` for stopped. Undefined if there is no such process. */
export const stateOf = (pid) =>
  new RegExp(`^ *${pid} +(\\S)`, 'm').exec(`${execFileSync('ps', ['-A', '-o', 'pid=,stat='])}`)?.[1];

/** A zombie has ended, although its parent has not yet collected it. */
export const isAlive = (pid) => ![undefined, 'Z'].includes(stateOf(pid));
