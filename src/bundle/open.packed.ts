import { openRuntime, resolveStateFolder } from '../commands/release-source.ts';
import { Library } from '../runtime/core/library.ts';
import type { OpenOptions } from '../runtime/core/library-types.ts';
import { bundleReleaseSource } from './release-source.ts';

/** Implements the `open()` that a release's `runtime.mjs` exports, for programs that use the release as a library. */
export async function openBundle(url: string, options: OpenOptions): Promise<Library> {
  const source = bundleReleaseSource(url);
  const runtime = await openRuntime(
    source,
    resolveStateFolder(source, options.state),
    await source.prepareRelease({}),
    options,
  );
  return new Library(runtime, options);
}
