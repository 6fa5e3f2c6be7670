import type { MessagePort } from 'node:worker_threads';
import type { CallSite, LogEntry } from '../calls/context.ts';
import type { CallFailure } from '../calls/failure.ts';
import type { HandlerContext } from './handler-context.ts';

/**
 * The version of the messages between the engine and a release's worker thread, which are sent in batches. The worker
 * may be much older than the engine, so no field may be renamed. The worker states its version when it is ready, and
 * fails a request of a kind that it does not know.
 */
export const PROTOCOL_VERSION = 1;

/** The worker's `workerData.tenon`. */
export interface WorkerSetup {
  version: number;
  port: MessagePort;
  /** Shared memory, which the engine can read even while the worker is blocked. See `LAST_STARTED` and `RUNNING`. */
  cells: Int32Array;
  files: string;
  valueBytes: number;
}

/** The index in `cells` of the id of the last request started. Ids count from 1, and the worker claims them in order. */
export const LAST_STARTED = 0;
/** Written to `LAST_STARTED` by the engine, to stop the worker from starting any more requests. */
export const NO_MORE_STARTS = -1;
/** The index in `cells` of the id of the request whose code ran last. The id is 0 for the worker's own code. */
export const RUNNING = 1;

/** Values travel as JSON text, which is quicker to pass between threads than objects are. */
export interface HandlerRequest {
  kind: 'handler';
  id: number;
  /** The key of the module in the bundle's table of handlers. */
  path: string;
  input: string;
  tool: string;
  run: string;
  site?: CallSite;
  attempt: number;
  /** The idempotency key. */
  key: string;
  timeout: number;
  secrets?: Record<string, string>;
  files?: string[];
  /** The engine wants `text` messages while the call runs. An older worker sends none. */
  streamsText?: true;
}

/** A model client's second argument. It has `sendText` only if the request has `streamsText`. */
export interface ClientContext extends HandlerContext {
  sendText?: (delta: string) => void;
}

export type WorkRequest = HandlerRequest;

export type ToWorker = WorkRequest | { kind: 'abort'; id: number; timedOut: boolean } | { kind: 'ping' };

export type FromWorker =
  | { kind: 'ready'; version: number }
  /** Answers a ping, and says how much memory the worker uses. */
  | { kind: 'pong'; bytes: number }
  | { kind: 'log'; entry: LogEntry }
  /** The next piece of a model's answer. */
  | { kind: 'text'; id: number; text: string }
  /** `value` and `error` say that the handler has returned or thrown. */
  | { kind: 'value'; id: number; json: string }
  | { kind: 'error'; id: number; failure: CallFailure; stack?: string }
  /** An uncaught exception or unhandled rejection. The handler that it came from may still be running. */
  | { kind: 'stray'; id: number; failure: CallFailure; stack?: string; source: Omit<LogEntry, 'text'> };
