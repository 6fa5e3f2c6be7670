import { join, posix } from 'node:path';
import { format } from 'node:util';
import { CallError, toCallFailure } from '../../calls/failure.ts';
import type { HandlerContext } from '../handler-context.ts';
import type { HandlerRequest, WorkerSetup } from '../protocol.ts';
import type { Print } from './printing.ts';
import type { WorkerTask } from './task.ts';
import { LoadError } from './thrown.ts';
import { toJsonText } from './to-json.ts';

/** A release's handler modules, by their path in the catalog. */
export type Handlers = Record<string, () => Promise<{ default?: unknown }>>;

type Handler = (input: unknown, context: HandlerContext) => unknown;

/** The function returned gives a handler's output as JSON text. */
export function createHandlerRunner(
  handlers: Handlers,
  setup: WorkerSetup,
  print: Print,
): (request: HandlerRequest, task: WorkerTask) => Promise<string> | string {
  // A failed import is kept too: a second try would find the bundled module half made.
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
    });
    const encode = (value: unknown): string => {
      try {
        return toJsonText(value ?? null, setup.valueBytes, `The output of ${request.tool}`);
      } catch (error) {
        // The handler has done its work, whatever a `toJSON` or a getter in its output throws.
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

/** The path is from the handler, from the catalog's root, or as the tool's file has it, wherever that file lies. */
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
