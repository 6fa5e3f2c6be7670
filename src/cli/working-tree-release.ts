// Builds a release from the catalog's working tree, so that `tenon run` needs no `tenon build` first.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { PrepareOptions } from '../commands/release-source.ts';
import type { CachedValidation, Compilation } from '../compiler/index.ts';
import { CacheStore, cachedValidation, compileCached } from '../compiler/lazy.ts';
import { UserError } from '../plan/user-error.ts';
import { installRelease, type ReleaseBuild, releaseFolder } from '../runtime/core/releases/install.ts';
import { verifyRelease } from '../runtime/core/releases/verify.ts';
import { cleanCommit, hasSkipTrailer } from '../source/repository.ts';
import type { SourceTree } from '../source/tree.ts';
import { currentCatalogTree, requireValid } from './catalog.ts';

/** This cache entry holds the fingerprint of the last sources that were built, and the id of their release. */
const CACHE_ENTRY = 'release';

/**
 * Validates the working tree, and returns a function that builds its release into a state folder. That function skips
 * the build if the folder already has a release built from the same files.
 */
export async function prepareWorkingTreeRelease({
  json,
  isForDeploy,
}: PrepareOptions): Promise<(state: string) => Promise<ReleaseBuild>> {
  const tree = currentCatalogTree();
  const pendingCommit = cleanCommit(tree.directory, []);
  const validated: CachedValidation & { compilation?: Compilation } =
    cachedValidation(tree) ?? (await compileCached(tree));
  await requireValid(validated.result, tree, { json });
  const cache = CacheStore.open(tree.directory);

  return async (state) => {
    const commit = await pendingCommit;
    const skipsRollout = isForDeploy && commit !== null && (await hasSkipTrailer(tree.directory, commit));
    const [cachedFingerprint, cachedRelease = ''] = cache?.read(CACHE_ENTRY)?.split(' ') ?? [];
    const isBuilt = validated.fingerprint !== undefined && cachedFingerprint === validated.fingerprint;
    if (isBuilt && existsSync(releaseFolder(state, cachedRelease)))
      return { release: cachedRelease, commit, skipsRollout };
    const { compilation, fingerprint } = validated.compilation ? validated : await compileCached(tree);
    // The diagnostics were printed above. The catalog can be invalid here only if a file has changed since then.
    if (!compilation?.ok) throw new UserError('The catalog changed while it was read. Try again.');
    const release = await buildInto(state, tree, compilation);
    if (fingerprint) cache?.write(CACHE_ENTRY, `${fingerprint} ${release}`);
    return { release, commit, skipsRollout };
  };
}

async function buildInto(state: string, tree: SourceTree, compilation: Compilation): Promise<string> {
  const { writeRelease } = await import('../compiler/index.ts');
  const scratch = mkdtempSync(join(tmpdir(), 'tenon-'));
  try {
    const out = join(scratch, 'release');
    await writeRelease(tree, compilation, out);
    return installRelease(state, verifyRelease(out)).release;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
