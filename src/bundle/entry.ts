import { realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isMainThread, workerData } from 'node:worker_threads';
import type { Library } from '../runtime/core/library.ts';
import type { OpenOptions } from '../runtime/core/library-types.ts';
import type { Handlers } from '../runtime/workers/inside/handlers.ts';

/**
 * The entry point of a release's `runtime.mjs`. The same file serves as a handler worker thread, as a command line and
 * as a library, so this function finds out which one is wanted and loads only that part.
 */
export async function boot(
  url: string,
  handlers: Handlers,
): Promise<{ open(options?: OpenOptions): Promise<Library> }> {
  if (isHandlerWorker()) (await import('../runtime/workers/inside/main.ts')).serveHandlers(handlers);
  else if (isMainThread && isMainModule(url)) await (await import('./main.packed.ts')).main(url);
  return { open: async (options = {}) => (await import('./open.packed.ts')).openBundle(url, options) };
}

/** Whether the runtime started this thread to run handlers. Any other thread may use the bundle as a library. */
function isHandlerWorker(): boolean {
  return typeof workerData?.tenon?.version === 'number';
}

function isMainModule(url: string): boolean {
  try {
    return realpathSync(process.argv[1] ?? '') === realpathSync(fileURLToPath(url));
  } catch {
    return false;
  }
}
