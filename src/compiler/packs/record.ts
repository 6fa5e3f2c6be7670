// Hashes the files that a catalog uses from its packs, and compares them with the copy in tenon.packs.json.
import { byCodeUnit } from '../../expr/value.ts';
import { listFirstFew } from '../../plan/wording.ts';
import { isMountPath } from '../../source/mounts.ts';
import { PACK_RECORD_FILE, readPackRecord } from '../../source/pack-record.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { CatalogCode, PackContent } from '../code/catalog-code.ts';
import { normalizeAndHash, sha256 } from '../code/catalog-code.ts';
import type { Reporter } from '../diagnostics/diagnostic.ts';
import type { CatalogReader } from '../parse/reader.ts';
import { isInPack, type Pack, packOf, showPack } from './pack.ts';

/**
 * Collects the YAML, schemas, text and code that were used from each pack. A pack's other files do not affect the lock.
 */
export function packContents(
  packs: Pack[],
  filesRead: string[],
  reader: CatalogReader,
  code: CatalogCode,
): PackContent[] {
  if (packs.length === 0) return [];
  const { tree } = reader;
  const local = [...code.modules.values()].flatMap(({ id, npm }) => (npm ? [] : id));
  const read = filesRead.filter((path) => typeof reader.text(path) === 'string');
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

const MAX_NAMES_SHOWN = 5;

/**
 * Returns the files that tenon.packs.json should hold. A pack inside the catalog's folder is left out, because git
 * already has it.
 */
export function packRecordFiles(contents: PackContent[]): Map<string, Buffer> {
  const outside = contents.filter(({ pack }) => isMountPath(pack.root));
  return new Map(
    outside.flatMap(({ pack: { root, version }, files }): [string, Buffer][] => {
      const manifest = Buffer.from(JSON.stringify({ version }));
      return version === undefined ? [...files] : [[`${root}/package.json`, manifest], ...files];
    }),
  );
}

/** Checks that tenon.packs.json matches the installed packs, because a git ref is built and compared from that file. */
export function checkPackRecord(tree: SourceTree, contents: PackContent[], report: Reporter): void {
  const differing = differences(packRecordFiles(contents), readPackRecord(tree));
  if (differing.length === 0) return;
  report({
    code: 'hash-drift',
    at: contents[0]?.pack.at ?? { file: PACK_RECORD_FILE, line: 1, column: 1 },
    message: `${PACK_RECORD_FILE} does not hold the packs as they are locked: it differs in ${listFirstFew(differing, MAX_NAMES_SHOWN)}.`,
    hint: `Run \`tenon lock\` and commit ${PACK_RECORD_FILE}.`,
  });
}

/** Returns a sentence that says which of a pack's files differ from tenon.packs.json, if that file has the pack. */
export function describePackDrift(tree: SourceTree, content: PackContent): string {
  const recorded = new Map([...readPackRecord(tree)].filter(([path]) => isInPack(content.pack, path)));
  const differing = recorded.size === 0 ? [] : differences(packRecordFiles([content]), recorded);
  const files = differing.map((path) => path.slice(content.pack.root.length + 1));
  return `${files.length > 0 ? `It differs in ${listFirstFew(files, MAX_NAMES_SHOWN)}. ` : ''}\`tenon diff\` shows what that does.`;
}

function differences(wanted: Map<string, Buffer>, found: Map<string, Buffer>): string[] {
  const isSame = (path: string): boolean => found.has(path) && !!wanted.get(path)?.equals(found.get(path) as Buffer);
  return [...new Set([...wanted.keys(), ...found.keys()])].filter((path) => !isSame(path));
}
