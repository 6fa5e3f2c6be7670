import { openRuntime, stateFolder } from '../commands/release-source.ts';
import { Library } from '../runtime/library.ts';
import type { OpenOptions } from '../runtime/library-types.ts';
import { ownRelease } from './own-release.ts';

/** The `open()` of runtime.mjs. */
export async function openOwn(url: string, options: OpenOptions): Promise<Library> {
  const home = ownRelease(url);
  const runtime = await openRuntime(home, stateFolder(home, options.state), await home.release({}), options);
  return new Library(runtime, options);
}
