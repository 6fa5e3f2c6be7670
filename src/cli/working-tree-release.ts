import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { GlobalOptions } from '../commands/program.ts';
import type { Compilation } from '../compiler/compile.ts';
import { type CachedValidation, cachedValidation, compileCached } from '../compiler/incremental/disk-cache.ts';
import { RecordingTree } from '../compiler/incremental/inputs.ts';
import { CacheStore } from '../compiler/incremental/store.ts';
import { UserError } from '../plan/user-error.ts';
import { type Build, keepRelease, keptFolder } from '../runtime/releases/keep.ts';
import { verifyRelease } from '../runtime/releases/verify.ts';
import { cleanCommit } from '../source/repository.ts';
import type { SourceTree } from '../source/tree.ts';
import { currentCatalogTree, requireValid } from './catalog.ts';

const CACHE_ENTRY = 'release';

/** Checks the working tree. The function that it gives builds the release, unless the state folder has it. */
export async function prepareWorkingTreeRelease({ json }: GlobalOptions): Promise<(state: string) => Promise<Build>> {
  const tree = currentCatalogTree();
  const committed = cleanCommit(tree.directory, []);
  const judged: CachedValidation & { compilation?: Compilation } =
    cachedValidation(new RecordingTree(tree)) ?? (await compileCached(tree));
  await requireValid(judged.verdict, tree, { json });
  const cache = CacheStore.open(tree.directory);

  return async (state) => {
    const commit = await committed;
    const [builtFrom, built = ''] = cache?.read(CACHE_ENTRY)?.split(' ') ?? [];
    const isBuilt = judged.fingerprint !== undefined && builtFrom === judged.fingerprint;
    if (isBuilt && existsSync(keptFolder(state, built))) return { release: built, commit };
    const { compilation, fingerprint } = judged.compilation ? judged : await compileCached(tree);
    // Its findings were printed already, unless a file has changed since.
    if (!compilation?.ok) throw new UserError('The catalog changed while it was read. Try again.');
    const release = await buildInto(state, tree, compilation);
    if (fingerprint) cache?.write(CACHE_ENTRY, `${fingerprint} ${release}`);
    return { release, commit };
  };
}

async function buildInto(state: string, tree: SourceTree, compilation: Compilation): Promise<string> {
  const { writeRelease } = await import('../compiler/emit/index.ts');
  const scratch = mkdtempSync(join(tmpdir(), 'tenon-'));
  try {
    const out = join(scratch, 'release');
    await writeRelease(tree, compilation, out);
    return keepRelease(state, verifyRelease(out)).release;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
