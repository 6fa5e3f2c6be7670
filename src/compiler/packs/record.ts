import { listFirstFew } from '../../plan/wording.ts';
import { isMountPath } from '../../source/mounts.ts';
import { RECORD_FILE, readRecord } from '../../source/pack-record.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { PackContent } from '../code/catalog-code.ts';
import type { Report } from '../diagnostics/finding.ts';
import { isWithin } from './pack.ts';

const NAMED = 5;

/** What tenon.packs.json should hold. A pack in the catalog's folder is in git as it is. */
export function recordOf(contents: PackContent[]): Map<string, Buffer> {
  const outside = contents.filter(({ pack }) => isMountPath(pack.root));
  return new Map(
    outside.flatMap(({ pack: { root, version }, files }): [string, Buffer][] => {
      const manifest = Buffer.from(JSON.stringify({ version }));
      return version === undefined ? [...files] : [[`${root}/package.json`, manifest], ...files];
    }),
  );
}

/** The gate on the record: a ref is built and compared from it, so it must be what is installed. */
export function checkRecord(tree: SourceTree, contents: PackContent[], report: Report): void {
  const differing = differences(recordOf(contents), readRecord(tree));
  if (differing.length === 0) return;
  report({
    code: 'hash-drift',
    at: contents[0]?.pack.at ?? { file: RECORD_FILE, line: 1, column: 1 },
    message: `${RECORD_FILE} does not hold the packs as they are locked: it differs in ${listFirstFew(differing, NAMED)}.`,
    hint: `Run \`tenon lock\` and commit ${RECORD_FILE}.`,
  });
}

/** A sentence on which files of a pack differ from the record, if that has them. */
export function driftOf(tree: SourceTree, content: PackContent): string {
  const recorded = new Map([...readRecord(tree)].filter(([path]) => isWithin(content.pack, path)));
  const differing = recorded.size === 0 ? [] : differences(recordOf([content]), recorded);
  const files = differing.map((path) => path.slice(content.pack.root.length + 1));
  return `${files.length > 0 ? `It differs in ${listFirstFew(files, NAMED)}. ` : ''}\`tenon diff\` shows what that does.`;
}

function differences(wanted: Map<string, Buffer>, found: Map<string, Buffer>): string[] {
  const isSame = (path: string): boolean => found.has(path) && !!wanted.get(path)?.equals(found.get(path) as Buffer);
  return [...new Set([...wanted.keys(), ...found.keys()])].filter((path) => !isSame(path));
}
