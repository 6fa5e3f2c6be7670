import { openRuntime, resolveStateFolder } from '../commands/release-source.ts';
import { Library } from '../runtime/library.ts';
import type { OpenOptions } from '../runtime/library-types.ts';
import { bundleReleaseSource } from './release-source.ts';

/** The `open()` of runtime.mjs. */
export async function openBundle(url: string, options: OpenOptions): Promise<Library> {
  const home = bundleReleaseSource(url);
  const runtime = await openRuntime(
    home,
    resolveStateFolder(home, options.state),
    await home.prepareRelease({}),
    options,
  );
  return new Library(runtime, options);
}
