import type { MessagePort } from 'node:worker_threads';
import type { CallSite, LogEntry } from '../calls/context.ts';
import type { CallFailure } from '../calls/failure.ts';

/**
 * What an engine and a release's worker say to each other, in lists of messages. The worker may be much older than
 * the engine. It states its version when it is ready, and fails a request of a kind that it does not know.
 */
export const PROTOCOL_VERSION = 1;

/** The worker's `workerData.tenon`. */
export interface WorkerSetup {
  version: number;
  port: MessagePort;
  /** Shared memory, which the engine can read even while the worker spins. */
  cells: Int32Array;
  files: string;
  valueBytes: number;
}

/** The cell with the id of the last request begun. Ids count from 1, and the worker claims each in turn. */
export const LAST_STARTED = 0;
/** Written to `LAST_STARTED` by the engine, to take back all requests that have not begun. */
export const SEALED = -1;
/** The cell with the id of the request whose code ran last, or 0 for the worker's own. */
export const RUNNING = 1;

/** Values travel as JSON text, which is quicker to pass between threads than objects are. */
export interface HandlerRequest {
  kind: 'handler';
  id: number;
  path: string;
  input: string;
  tool: string;
  run: string;
  site?: CallSite;
  attempt: number;
  key: string;
  timeout: number;
  secrets?: Record<string, string>;
  files?: string[];
}

export type WorkRequest = HandlerRequest;

export type ToWorker = WorkRequest | { kind: 'abort'; id: number; timedOut: boolean } | { kind: 'ping' };

export type FromWorker =
  | { kind: 'ready'; version: number }
  /** With the memory that the worker holds. */
  | { kind: 'pong'; bytes: number }
  | { kind: 'log'; entry: LogEntry }
  /** The request's code has ended, one way or the other. */
  | { kind: 'value'; id: number; json: string }
  | { kind: 'error'; id: number; failure: CallFailure; stack?: string }
  /** An error that nothing caught. The code that it came from may still be at work. */
  | { kind: 'stray'; id: number; failure: CallFailure; stack?: string; source: Omit<LogEntry, 'text'> };
