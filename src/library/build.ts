// Builds a catalog's release, for both the command and the library.
import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Compilation } from '../compiler/index.ts';
import { compileCached, writeRelease } from '../compiler/index.ts';
import { releaseTypes } from '../editor/release-types.ts';
import { folderOf, KINDS } from '../plan/reference.ts';
import { UserError } from '../plan/user-error.ts';
import { diskPathOf } from '../source/mounts.ts';
import { isInside } from '../source/paths.ts';
import { cleanCommit } from '../source/repository.ts';
import type { BuildOptions, Release } from './api.ts';
import { catalogTreeAt, findCatalogRoot } from './catalog.ts';
import type { ValidatedCatalog } from './validate.ts';

/** Implements `tenon build` and the library's `build()`. The result has no `release` if the catalog is invalid. */
export async function buildCatalog(
  directory: string,
  { ref, platform, ...options }: BuildOptions,
): Promise<ValidatedCatalog & { release?: Release }> {
  const root = findCatalogRoot(directory);
  if (options.out === '') throw new UserError('--out is empty. Name a folder, or leave it out.');
  const out = resolve(options.out ?? join(root, 'dist'));
  if (statSync(out, { throwIfNoEntry: false })?.isDirectory() === false) throw new UserError(`${out} is not a folder.`);

  const tree = await catalogTreeAt(root, ref);
  const generatedFolders = [join(root, '.tenon'), out].filter((path) => path !== root && isInside(root, path));
  const [{ result: validation, compilation }, commit] = await Promise.all([
    compileCached(tree),
    tree.commit ?? cleanCommit(root, generatedFolders),
  ]);
  if (!validation.ok) return { validation, tree };
  refuseSourceFolder(root, compilation, out);
  const manifest = await writeRelease(tree, compilation, out, { commit, platform, types: releaseTypes(compilation) });
  return { validation, tree, release: { out, ...manifest } };
}

/** Refuses an output folder inside the sources, because the next build would compile the release as source. */
function refuseSourceFolder(root: string, { plan, packs }: Compilation, out: string): void {
  const toolFiles = plan.definitions().flatMap((definition) => (definition.kind === 'tool' ? definition.files : []));
  const source = [...KINDS.map(folderOf), ...packs.map((pack) => `${pack.root}/`), ...new Set(toolFiles)]
    .map((path) => diskPathOf(root, path))
    .find((folder) => isInside(folder, out));
  if (source) throw new UserError(`${source} is part of the catalog. Choose an --out folder outside it.`);
}
