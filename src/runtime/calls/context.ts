// What tool calls and model requests have in common: the release that they run in, and how they report back.
import { join } from 'node:path';
import type { Outcome } from '../../engine/outcome.ts';
import type { JsonObject, Value } from '../../expr/value.ts';
import type { Ref } from '../../plan/reference.ts';
import type { Limits } from '../../plan/settings.ts';
import type { WithReferences } from '../secrets/references.ts';
import { type ProcessEnvironment, readEnvironment } from './environment.ts';
import type { CallFailure } from './failure.ts';

/** The run that makes a call. */
export interface CallOrigin {
  vars: JsonObject;
  /** This is what an expression reads as `run`. */
  run: { id: string; key: string | null; started_at: string; actor: string };
  site?: CallSite;
}

/** The definition that a run was started on, and the address of the step that makes a call. */
export interface CallSite {
  target: Ref;
  step: string;
}

export interface ReleaseLocation {
  directory: string;
  /** The URL of the release's `runtime.mjs`. */
  url: string | URL;
}

/** Something that a tool printed. */
export interface LogEntry {
  run?: string;
  tool?: string;
  site?: CallSite;
  text: string;
}

/** What all calls on one release share. */
export interface CallContext {
  release: ReleaseLocation;
  /** The folder that holds the files that tools list under `files`. */
  files: string;
  limits: Limits;
  environment: ProcessEnvironment;
  log(entry: LogEntry): void;
}

export interface CallContextOptions {
  limits: Limits;
  /** The names of all secrets that the release declares. */
  secrets: string[];
  log(entry: LogEntry): void;
}

export function createCallContext(release: ReleaseLocation, { limits, secrets, log }: CallContextOptions): CallContext {
  const environment = readEnvironment(secrets);
  return {
    release,
    files: join(release.directory, 'files'),
    limits,
    environment,
    log: (entry) => log({ ...entry, text: environment.scrubber.text(entry.text).trimEnd() }),
  };
}

/** The raw result of a call, which may still contain secrets. */
export type CallOutcome = { value: Value; error?: undefined } | { error: CallFailure };
export type CallCallback = (outcome: CallOutcome) => void;

/** Receives an outcome that is ready for the journal: each secret in it has been replaced by a reference. */
export type OutcomeCallback = (outcome: Outcome & WithReferences) => void;

/** Controls a call that is in progress. Only calls that can wait in a queue have `isQueued` and `dequeue`. */
export interface CallHandle {
  abort(): void;
  isQueued?(): boolean;
  /** Removes the call from its queue if it has not started, and returns whether it did. Its callback is then never called. */
  dequeue?(): boolean;
}

/** Node fires a timer at once if it is set further ahead than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export function startDeadline(timeout: number, expire: () => void): NodeJS.Timeout {
  return setTimeout(expire, Math.min(timeout, MAX_TIMER_MS));
}
