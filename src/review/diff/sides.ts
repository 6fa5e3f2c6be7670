// Compiles the two sides of a diff: the base (the old version) and the head (the new version).

import {
  CacheStore,
  type Compilation,
  type CompileOptions,
  compile,
  IncrementalCache,
  LOCK_FILE,
  lockEntries,
  parseLock,
  StoredParseCache,
} from '../../compiler/index.ts';
import type { CallGraph } from '../../plan/call-graph.ts';
import { UserError } from '../../plan/user-error.ts';
import { callGraphOf } from '../../runtime/core/authorization.ts';
import { memoryTree } from '../../source/memory-tree.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import { type SourceTree, UnreadableFile } from '../../source/tree.ts';

/** One compiled version of the catalog. If it is not `ok`, its plan contains placeholders. */
export interface DiffSide extends Compilation {
  tree: SourceTree;
  /** False if this version has no catalog. It is then compared as an empty catalog. */
  exists: boolean;
  calls: CallGraph;
  /** The hashes that its tenon.lock records. */
  lockedHashes: Map<string, string>;
  /** The hashes of its code, with the packages that are installed now. */
  actualHashes: Map<string, string>;
}

export interface DiffSides {
  base: DiffSide;
  head: DiffSide;
}

/** Compiles both versions. A file that they share is parsed, lowered and checked once. */
export async function compileSides(
  baseTree: SourceTree,
  headTree: SourceTree,
  cache = new IncrementalCache(),
): Promise<DiffSides> {
  const parseCache = new StoredParseCache(CacheStore.open(headTree.directory));
  const shared = { parseCache, cache };
  const [base, head] = await Promise.all([compileSide(baseTree, shared), compileSide(headTree, shared)]);
  if (!base.exists && !head.exists)
    throw new UserError(`Neither side has a ${SETTINGS_FILE} in ${headTree.directory}.`);
  parseCache.save();
  return { base, head };
}

async function compileSide(source: SourceTree, shared: CompileOptions): Promise<DiffSide> {
  const exists = readOr(source, SETTINGS_FILE, Buffer.alloc(0)) !== undefined;
  const tree = exists ? source : memoryTree({ [SETTINGS_FILE]: '' }, source.directory);
  // Only one version of a package is installed, so at most one side could pass the lock check. It is skipped for both.
  const compilation = await compile(tree, { ...shared, lock: false });
  const lock = readOr(tree, LOCK_FILE, undefined);
  return {
    ...compilation,
    tree,
    exists,
    calls: callGraphOf(compilation.plan),
    lockedHashes: new Map(lock && parseLock(lock).lines.map(({ entry, hash }) => [entry, hash])),
    actualHashes: lockEntries(compilation.code),
  };
}

function readOr(tree: SourceTree, path: string, ifUnreadable: Buffer | undefined): Buffer | undefined {
  try {
    return tree.read(path);
  } catch (error) {
    if (error instanceof UnreadableFile) return ifUnreadable;
    throw error;
  }
}

export function isLockCurrent({ lockedHashes, actualHashes }: DiffSide): boolean {
  return (
    lockedHashes.size === actualHashes.size &&
    [...actualHashes].every(([entry, hash]) => lockedHashes.get(entry) === hash)
  );
}
