import { byCodeUnit } from '../../expr/value.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { CatalogCode, PackContent } from '../code/catalog-code.ts';
import { normalizeAndHash, sha256 } from '../code/content.ts';
import type { CatalogReader } from '../parse/reader.ts';
import { type Pack, packOf, showPack } from './pack.ts';

/** All that was used of each pack: YAML, schemas, text and code. Its other files have no say in the lock. */
export function packContents(packs: Pack[], { tree, texts }: CatalogReader, code: CatalogCode): PackContent[] {
  if (packs.length === 0) return [];
  const local = [...code.modules.values()].flatMap(({ id, npm }) => (npm ? [] : id));
  const read = [...texts].flatMap(([path, text]) => (typeof text === 'string' ? path : []));
  const used = [...new Set([...read, ...code.files.keys(), ...local])].sort(byCodeUnit);
  return packs
    .filter(({ isFound }) => isFound)
    .map((pack) => {
      const paths = used.filter((path) => packOf(packs, path) === pack);
      const files = new Map(paths.map((path) => [path, bytesOf(tree, path, code)]));
      const listing = [...files].map(([path, bytes]) => [path.slice(pack.root.length), sha256(bytes)]);
      return { pack, entry: `pack:${showPack(pack)}`, hash: sha256(JSON.stringify(listing)), files };
    });
}

function bytesOf(tree: SourceTree, path: string, { modules }: CatalogCode): Buffer {
  return modules.get(path)?.bytes ?? normalizeAndHash(tree.read(path) ?? Buffer.alloc(0)).bytes;
}
