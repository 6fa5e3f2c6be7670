/** A handler's second argument. */
export interface HandlerContext<Secret extends string = string> {
  /** Aborted when the call times out or is cancelled. Pass it to `fetch` and to child processes. */
  readonly signal: AbortSignal;
  /** The same for every attempt of this call, and different for every other call. */
  readonly idempotencyKey: string;
  /** Counts from 1. */
  readonly attempt: number;
  readonly runId: string;
  /** The values of the secrets that the tool lists under `secrets`. */
  readonly secrets: Readonly<Record<Secret, string>>;
  /** Writes to the log, as `console.log` would. */
  readonly log: (...values: unknown[]) => void;
  /** The absolute path of a file that the tool lists under `files`. */
  readonly file: (path: string) => string;
}

/** What a handler may add to an error that it throws. */
export interface HandlerError extends Error {
  /** The error code that `retry` and `fallback` match on. */
  code?: string;
  /** What expressions read as `error.data`. */
  data?: unknown;
  /** Set this to false if the call had no effect, so that it is safe to repeat. */
  uncertain?: boolean;
}
