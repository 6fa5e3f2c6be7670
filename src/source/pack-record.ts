// Reads and writes tenon.packs.json. Git does not hold an installed package, and only one version of it is installed.
// So the files that are used from each pack outside the catalog are committed in this file, and a git ref reads its
// packs from there.

import { jsonText } from '../expr/json.ts';
import { decodeFiles, encodeFiles } from './file-set.ts';
import { memoryTree } from './memory-tree.ts';
import { isMountPath, PARENT_SEGMENT, packageRootOf } from './mounts.ts';
import { requireInside } from './paths.ts';
import { type SourceTree, UnreadableFile } from './tree.ts';

export const PACK_RECORD_FILE = 'tenon.packs.json';
const FORMAT = 1;

export function renderPackRecord(files: Iterable<[string, Buffer]>): string {
  const about = 'What this catalog uses of its packs. `tenon lock` writes this file, and mends a merge conflict in it.';
  return jsonText({ about, format: FORMAT, files: encodeFiles(files) });
}

/** Returns no files if tenon.packs.json is missing or invalid. */
export function readPackRecord(tree: SourceTree): Map<string, Buffer> {
  try {
    const record = JSON.parse(new TextDecoder().decode(tree.read(PACK_RECORD_FILE)));
    return (record?.format === FORMAT && decodeFiles(record.files)) || new Map();
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof UnreadableFile) return new Map();
    throw error;
  }
}

/** Returns a tree that reads the files of packs from its tenon.packs.json. */
export function withRecordedPacks<T extends SourceTree>(tree: T): T {
  let record: { tree: SourceTree; packages: Set<string | undefined> } | undefined;
  const treeOf = (path: string): SourceTree => {
    if (!isMountPath(path)) return tree;
    if (!record) {
      const files = readPackRecord(tree);
      record = { tree: memoryTree(Object.fromEntries(files)), packages: new Set([...files.keys()].map(packageRootOf)) };
    }
    return path.startsWith(PARENT_SEGMENT) || record.packages.has(packageRootOf(path) ?? '') ? record.tree : tree;
  };
  return {
    ...tree,
    list: (folder: string) => treeOf(requireInside(folder)).list(folder),
    read: (path: string) => treeOf(requireInside(path)).read(path),
  };
}
