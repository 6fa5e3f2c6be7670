import { resolve } from 'node:path';
import { UserError } from '../plan/user-error.ts';
import { Library } from '../runtime/library.ts';
import type { EmbeddedOptions } from '../runtime/open.ts';
import type { Runtime } from '../runtime/service.ts';
import { hasStore } from '../runtime/store/folder.ts';
import type { CommandAction, GlobalOptions } from './program.ts';
import {
  openRemote,
  openRuntime,
  type ReleaseSource,
  type RemoteBackend,
  resolveStateFolder,
} from './release-source.ts';
import { printMessage, shellQuote } from './render/terminal.ts';

export interface StateOptions extends GlobalOptions {
  state?: string;
  /** The address of Temporal, which then keeps the runs. */
  temporal?: string;
  reveal?: boolean;
}

export type RunCommand<Options> = (home: ReleaseSource) => CommandAction<Options & StateOptions>;

export interface CommandSession {
  library: Library;
  /** What `tenon` stands on. */
  runtime: Runtime;
  remote: RemoteBackend | undefined;
  json: boolean;
  /** A run command as the user would type it here. */
  commandLine(...words: string[]): string;
}

export const DEFAULT_GRACE_MS = 5_000;
export const SIGNAL_EXIT_CODES = { SIGINT: 130, SIGTERM: 143 };

export function commandLineFormatter(
  { command }: ReleaseSource,
  { state, temporal }: StateOptions,
): CommandSession['commandLine'] {
  const [flag, place] = temporal === undefined ? ['--state', state] : ['--temporal', temporal];
  const stateWords = place === undefined ? [] : [flag, place];
  return (...words) => [command, ...[...words, ...stateWords].map(shellQuote)].join(' ');
}

/** Whether there is a place to look for runs in. */
export function hasRunStore(home: ReleaseSource, { state, temporal }: StateOptions): boolean {
  return temporal !== undefined || hasStore(resolveStateFolder(home, state));
}

export function requireRunStore(state: string): void {
  if (!hasStore(state)) throw new UserError(`There are no runs in ${resolve(state)}. See --state.`);
}

/** Does a command's work on the state folder or on Temporal. Only a command that brings a release may make that folder. */
export async function withSession(
  home: ReleaseSource,
  options: StateOptions,
  work: (session: CommandSession) => Promise<number>,
  release?: EmbeddedOptions['release'],
): Promise<number> {
  const state = resolveStateFolder(home, options.state);
  const { reveal, temporal } = options;
  const remote = temporal === undefined ? undefined : await openRemote(home, temporal);
  if (!release && !remote) requireRunStore(state);
  const runtime = remote?.runtime ?? (await openRuntime(home, state, release, { reveal }));
  const tenon = new Library(runtime, { reveal });
  const commandLine = commandLineFormatter(home, options);

  let stoppedWith: number | undefined;
  const stop = (signal: keyof typeof SIGNAL_EXIT_CODES): void => {
    if (stoppedWith) process.exit(SIGNAL_EXIT_CODES[signal]);
    stoppedWith = SIGNAL_EXIT_CODES[signal];
    if (remote) printMessage(`The workers go on with what was begun. See: ${commandLine('runs')}`);
    else
      printMessage(
        `Stopping. Calls with an effect get ${DEFAULT_GRACE_MS / 1000}s to finish. Continue with: ${commandLine('resume')}`,
      );
    // Whatever goes wrong is reported where `close` is awaited below.
    tenon.close({ grace: DEFAULT_GRACE_MS }).catch(() => {});
  };
  for (const signal of Object.keys(SIGNAL_EXIT_CODES)) process.on(signal, stop);
  let exitCode = 0;
  try {
    exitCode = await work({ library: tenon, runtime, remote, json: options.json ?? false, commandLine });
  } catch (error) {
    if (!stoppedWith) throw error;
  } finally {
    await tenon.close();
    for (const signal of Object.keys(SIGNAL_EXIT_CODES)) process.off(signal, stop);
  }
  return stoppedWith ?? exitCode;
}

/** A second signal ends the process at once. */
export function waitForStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    let wasSignalled = false;
    for (const [signal, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
      process.on(signal, () => {
        if (wasSignalled) process.exit(exitCode);
        wasSignalled = true;
        resolve();
      });
    }
  });
}
