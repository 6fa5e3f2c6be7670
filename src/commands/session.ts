import { resolve } from 'node:path';
import { UserError } from '../plan/user-error.ts';
import { Library } from '../runtime/library.ts';
import type { EmbeddedOptions } from '../runtime/open.ts';
import type { Runtime } from '../runtime/service.ts';
import { hasStore } from '../runtime/store/folder.ts';
import type { Action, GlobalOptions } from './program.ts';
import { openRuntime, type ReleaseSource, stateFolder } from './release-source.ts';
import { openRemote, type Remote } from './remote.ts';
import { quoted, say } from './render/terminal.ts';

export interface StateOptions extends GlobalOptions {
  state?: string;
  /** The address of Temporal, which then keeps the runs. */
  temporal?: string;
  reveal?: boolean;
}

export type RunCommand<Options> = (home: ReleaseSource) => Action<Options & StateOptions>;

export interface Session {
  tenon: Library;
  /** What `tenon` stands on. */
  runtime: Runtime;
  remote: Remote | undefined;
  json: boolean;
  /** A run command as the user would type it here. */
  commandLine(...words: string[]): string;
}

export const GRACE = 5_000;
export const SIGNALS = { SIGINT: 130, SIGTERM: 143 };

export function commandLineOf({ command }: ReleaseSource, { state, temporal }: StateOptions): Session['commandLine'] {
  const [flag, place] = temporal === undefined ? ['--state', state] : ['--temporal', temporal];
  const stateWords = place === undefined ? [] : [flag, place];
  return (...words) => [command, ...[...words, ...stateWords].map(quoted)].join(' ');
}

/** Whether there is a place to look for runs in. */
export function keepsRuns(home: ReleaseSource, { state, temporal }: StateOptions): boolean {
  return temporal !== undefined || hasStore(stateFolder(home, state));
}

export function requireRuns(state: string): void {
  if (!hasStore(state)) throw new UserError(`There are no runs in ${resolve(state)}. See --state.`);
}

/** Does a command's work on the state folder or on Temporal. Only a command that brings a release may make that folder. */
export async function inSession(
  home: ReleaseSource,
  options: StateOptions,
  work: (session: Session) => Promise<number>,
  release?: EmbeddedOptions['release'],
): Promise<number> {
  const state = stateFolder(home, options.state);
  const { reveal, temporal } = options;
  const remote = temporal === undefined ? undefined : await openRemote(home, temporal);
  if (!release && !remote) requireRuns(state);
  const runtime = remote?.runtime ?? (await openRuntime(home, state, release, { reveal }));
  const tenon = new Library(runtime, { reveal });
  const commandLine = commandLineOf(home, options);

  let stoppedWith: number | undefined;
  const stop = (signal: keyof typeof SIGNALS): void => {
    if (stoppedWith) process.exit(SIGNALS[signal]);
    stoppedWith = SIGNALS[signal];
    if (remote) say(`The workers go on with what was begun. See: ${commandLine('runs')}`);
    else say(`Stopping. Calls with an effect get ${GRACE / 1000}s to finish. Continue with: ${commandLine('resume')}`);
    // Whatever goes wrong is reported where `close` is awaited below.
    tenon.close({ grace: GRACE }).catch(() => {});
  };
  for (const signal of Object.keys(SIGNALS)) process.on(signal, stop);
  let exitCode = 0;
  try {
    exitCode = await work({ tenon, runtime, remote, json: options.json ?? false, commandLine });
  } catch (error) {
    if (!stoppedWith) throw error;
  } finally {
    await tenon.close();
    for (const signal of Object.keys(SIGNALS)) process.off(signal, stop);
  }
  return stoppedWith ?? exitCode;
}

/** A second signal ends the process at once. */
export function nextSignal(): Promise<void> {
  return new Promise((resolve) => {
    let wasSignalled = false;
    for (const [signal, exitCode] of Object.entries(SIGNALS)) {
      process.on(signal, () => {
        if (wasSignalled) process.exit(exitCode);
        wasSignalled = true;
        resolve();
      });
    }
  });
}
