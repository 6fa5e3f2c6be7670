// Opens the runtime for the length of one command, and handles Ctrl-C and SIGTERM while the command runs.
import { resolve } from 'node:path';
import { UserError } from '../plan/user-error.ts';
import { Library } from '../runtime/core/library.ts';
import type { ReleaseBuild } from '../runtime/core/releases/install.ts';
import { ReleaseCache } from '../runtime/core/releases/release.ts';
import type { Runtime } from '../runtime/core/runtime.ts';
import { validateEnvironment } from '../runtime/core/validation.ts';
import type { EmbeddedOptions } from '../runtime/embedded/open.ts';
import { hasStore } from '../runtime/embedded/store/folder.ts';
import type { ActiveRelease } from '../server/context.ts';
import type { CommandAction, GlobalOptions } from './program.ts';
import {
  openRemote,
  openRuntime,
  pollActiveRelease,
  type ReleaseSource,
  type RemoteBackend,
  resolveStateFolder,
} from './release-source.ts';
import { printLog, printMessage, shellQuote } from './render/terminal.ts';

/** The options that choose where runs are stored, and whether sensitive data is shown. */
export interface StateOptions extends GlobalOptions {
  state?: string;
  /** The address of a Temporal service. If it is set, runs are stored there instead of in the state folder. */
  temporal?: string;
  reveal?: boolean;
}

/** A command that `tenon` and `runtime.mjs` share. Each program passes its own `ReleaseSource`. */
export type RunCommand<Options> = (source: ReleaseSource) => CommandAction<Options & StateOptions>;

/** The open runtime that a command works with. */
export interface CommandSession {
  /** The methods that a release's `open()` gives to programs, such as `run` and `approve`. */
  library: Library;
  /** The runtime that `library` wraps. */
  runtime: Runtime;
  remote: RemoteBackend | undefined;
  json: boolean;
  reveal: boolean | undefined;
  /** Aborts when the process is told to stop. */
  stopping: AbortSignal;
  /** Formats a command for the user to type next, such as `tenon resume 3f9c --state ./data`. */
  commandLine(...words: string[]): string;
}

/** How long calls with an effect get to finish when the process is told to stop. */
export const DEFAULT_GRACE_MS = 5_000;
export const SIGNAL_EXIT_CODES = { SIGINT: 130, SIGTERM: 143 };

/** Makes `CommandSession.commandLine`, which repeats this command's `--state` or `--temporal` in each suggestion. */
export function commandLineFormatter(
  { command }: ReleaseSource,
  { state, temporal }: StateOptions,
): CommandSession['commandLine'] {
  const [flag, location] = temporal === undefined ? ['--state', state] : ['--temporal', temporal];
  const backendWords = location === undefined ? [] : [flag, location];
  return (...words) => [command, ...[...words, ...backendWords].map(shellQuote)].join(' ');
}

/** Whether any runs can exist: either Temporal is used, or the state folder has a database. */
export function hasRunStore(source: ReleaseSource, { state, temporal }: StateOptions): boolean {
  return temporal !== undefined || hasStore(resolveStateFolder(source, state));
}

export function requireRunStore(state: string): void {
  if (!hasStore(state)) throw new UserError(`There are no runs in ${resolve(state)}. See --state.`);
}

/**
 * Opens the state folder or Temporal, calls `action`, and closes it again. Returns the exit code. A missing state
 * folder is created only for a command that passes a `release` to start runs on.
 */
export async function withSession(
  source: ReleaseSource,
  options: StateOptions,
  action: (session: CommandSession) => Promise<number>,
  release?: EmbeddedOptions['release'],
): Promise<number> {
  const state = resolveStateFolder(source, options.state);
  const { reveal, temporal } = options;
  const remote = temporal === undefined ? undefined : await openRemote(source, temporal);
  if (!release && !remote) requireRunStore(state);
  const runtime = remote?.runtime ?? (await openRuntime(source, state, release, { reveal }));
  const library = new Library(runtime, { reveal });
  const commandLine = commandLineFormatter(source, options);

  const stopping = new AbortController();
  let signalExitCode: number | undefined;
  const stop = (signal: keyof typeof SIGNAL_EXIT_CODES): void => {
    if (signalExitCode) process.exit(SIGNAL_EXIT_CODES[signal]);
    signalExitCode = SIGNAL_EXIT_CODES[signal];
    stopping.abort();
    if (remote) printMessage(`The workers go on with what was begun. See: ${commandLine('runs')}`);
    else
      printMessage(
        `Stopping. Calls with an effect get ${DEFAULT_GRACE_MS / 1000}s to finish. Continue with: ${commandLine('resume')}`,
      );
    // An error here is reported below, where `close` is awaited.
    library.close({ grace: DEFAULT_GRACE_MS }).catch(() => {});
  };
  for (const signal of Object.keys(SIGNAL_EXIT_CODES)) process.on(signal, stop);
  let exitCode = 0;
  try {
    const json = options.json ?? false;
    exitCode = await action({ library, runtime, remote, json, reveal, stopping: stopping.signal, commandLine });
  } catch (error) {
    if (!signalExitCode) throw error;
  } finally {
    await library.close();
    for (const signal of Object.keys(SIGNAL_EXIT_CODES)) process.off(signal, stop);
  }
  return signalExitCode ?? exitCode;
}

/**
 * Like `withSession`, for a command that starts many runs. They start on the same release as they would with `run`, and
 * `active` returns its plan and their environment.
 */
export async function withStartingSession(
  source: ReleaseSource,
  options: StateOptions & { env?: string },
  action: (session: CommandSession, active: () => Pick<ActiveRelease, 'plan' | 'environment'>) => Promise<number>,
): Promise<number> {
  const storeRelease = options.temporal === undefined ? await source.prepareRelease(options) : undefined;
  let build: ReleaseBuild | undefined;
  const act = async (session: CommandSession): Promise<number> => {
    const { remote } = session;
    const releases = new ReleaseCache(resolveStateFolder(source, options.state), printLog);
    const active: Parameters<typeof action>[1] = () => {
      const { plan, environment } = remote?.active() ?? {
        plan: releases.planOf((build as ReleaseBuild).release),
        environment: null,
      };
      return { plan, environment: options.env ?? environment };
    };
    try {
      if (remote) await pollActiveRelease(remote);
      validateEnvironment(active().plan, options.env);
      return await action(session, active);
    } finally {
      await releases.close();
    }
  };
  return withSession(source, options, act, storeRelease && (async (state) => (build = await storeRelease(state))));
}

/** Resolves at the first SIGINT or SIGTERM. A second signal ends the process at once. */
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
