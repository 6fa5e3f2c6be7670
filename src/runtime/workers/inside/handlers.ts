import { join, posix } from 'node:path';
import { format, inspect } from 'node:util';
import { CallError, type CallFailure, checkSize, toCallFailure } from '../../calls/failure.ts';
import type { ClientContext, HandlerRequest, WorkerSetup } from '../protocol.ts';
import type { MessageBatcher, Print } from './printing.ts';
import type { WorkerTask } from './task.ts';
import { toJsonText } from './to-json.ts';

/** A release's handler modules, by their path in the catalog. */
export type Handlers = Record<string, () => Promise<{ default?: unknown }>>;

type Handler = (input: unknown, context: ClientContext) => unknown;

/** Returns a function that loads a request's handler, calls it, and gives its output as JSON text. */
export function createHandlerRunner(
  handlers: Handlers,
  setup: WorkerSetup,
  print: Print,
  batcher: MessageBatcher,
): (request: HandlerRequest, task: WorkerTask) => Promise<string> | string {
  // A failed import is cached too, because a second try would find the bundled module half initialised.
  const loading = new Map<string, Promise<Handler>>();
  const loaded = new Map<string, Handler>();

  async function load(path: string): Promise<Handler> {
    try {
      const handler = (await handlers[path]?.())?.default;
      if (typeof handler !== 'function') throw new CallError('error', `${path} must export a function as its default.`);
      loaded.set(path, handler as Handler);
      return handler as Handler;
    } catch (cause) {
      throw new LoadError(path, { cause });
    }
  }

  function invoke(handler: Handler, request: HandlerRequest, task: WorkerTask): Promise<string> | string {
    const output = handler(JSON.parse(request.input), {
      get signal(): AbortSignal {
        return task.signal;
      },
      idempotencyKey: request.key,
      attempt: request.attempt,
      runId: request.run,
      secrets: request.secrets ?? {},
      log: (...values) => print(format(...values), task),
      file: (path) => join(setup.files, findFile(request, path)),
      ...(request.streamsText && { sendText: batcher.textSender(request.id) }),
    });
    const encode = (value: unknown): string => {
      try {
        return toJsonText(value ?? null, setup.valueBytes, `The output of ${request.tool}`);
      } catch (error) {
        // The handler has already run, so an error from a `toJSON` or a getter must not claim that it had no effect.
        const { code, message } = toCallFailure(error);
        throw new CallError(code, message);
      }
    };
    return isThenable(output) ? Promise.resolve(output).then(encode) : encode(output);
  }

  return (request, task) => {
    const handler = loaded.get(request.path);
    if (handler) return invoke(handler, request, task);
    const module = loading.get(request.path) ?? load(request.path);
    loading.set(request.path, module);
    return module.then((handler) => {
      task.signal.throwIfAborted();
      return invoke(handler, request, task);
    });
  };
}

function isThenable(value: unknown): boolean {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

/** Resolves `ctx.file(path)`. The path may be relative to the handler, to the catalog's root or to the tool's YAML file. */
function findFile({ files = [], path: handler, tool }: HandlerRequest, path: string): string {
  const exact = [posix.join(posix.dirname(handler), path), posix.normalize(path)].find((candidate) =>
    files.some((file) => file === candidate || file.startsWith(posix.join(candidate, '/'))),
  );
  if (exact) return exact;
  const ending = `/${posix.normalize(path).replace(/^(\.\.\/)+/, '')}`;
  const [only, other] = files.filter((file) => `/${file}`.endsWith(ending));
  if (only && !other) return only;
  const listed = files.length > 0 ? `It lists ${files.join(', ')}.` : 'It lists none.';
  throw new Error(`${path} is not one of the \`files\` of the tool ${tool}. ${listed}`);
}

type Thrown = Partial<Record<'code' | 'message' | 'data' | 'stack' | 'cause' | 'uncertain', unknown>>;

/** A handler's module could not be loaded, so the handler was not called. Its `cause` is what was thrown. */
class LoadError extends Error {}

/** Turns whatever a handler threw into a failure. This function never throws. */
export function describeThrown(thrown: unknown, maxBytes: number): { failure: CallFailure; stack?: string } {
  if (thrown instanceof LoadError) {
    const { failure, stack } = describeThrown(thrown.cause, maxBytes);
    return { failure: { ...failure, uncertain: false }, stack };
  }
  if (thrown instanceof CallError) return { failure: thrown.failure };
  try {
    const error: Thrown = typeof thrown === 'object' && thrown !== null ? thrown : {};
    const failure: CallFailure = {
      code: codeOf(error),
      message: checkSize("The handler's error", messageOf(thrown, error), maxBytes),
    };
    if (error.data !== undefined) addData(failure, error.data, maxBytes);
    if (error.uncertain === false) failure.uncertain = false;
    return { failure, stack: typeof error.stack === 'string' ? error.stack : undefined };
  } catch (error) {
    return { failure: toCallFailure(error) };
  }
}

function codeOf(error: Thrown): string {
  // A DOMException's code is a number that says nothing.
  if (error instanceof DOMException) return error.name === 'TimeoutError' ? 'timeout' : 'error';
  return (typeof error.code === 'string' && error.code) || typeof error.code === 'number' ? `${error.code}` : 'error';
}

function messageOf(thrown: unknown, { message, cause }: Thrown): string {
  if (typeof thrown === 'string' && thrown) return thrown;
  if (typeof message !== 'string' || !message) {
    // The text is not shortened or wrapped, so that a secret in it stays whole and can be scrubbed.
    const whole = { maxStringLength: null, breakLength: Number.POSITIVE_INFINITY };
    return `The handler threw ${thrown instanceof Error ? thrown.name : inspect(thrown, whole)}`;
  }
  return cause instanceof Error && !message.includes(cause.message) ? `${message}: ${cause.message}` : message;
}

/** Adds the error's `data`. If that is not valid JSON, the message says so and the error itself is still reported. */
function addData(failure: CallFailure, data: unknown, maxBytes: number): void {
  try {
    failure.data = JSON.parse(toJsonText(data, maxBytes, 'Its data'));
  } catch (error) {
    failure.message += ` (${toCallFailure(error).message})`;
  }
}
