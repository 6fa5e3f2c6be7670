import type { RawSettings } from '../../plan/format/files.ts';
import type { RawPack } from '../../plan/format/settings.ts';
import { folderOf, KINDS } from '../../plan/reference.ts';
import { mountPathOf, PACKAGE_NAME, PARENT_SEGMENT } from '../../source/mounts.ts';
import { childPlace, type Place } from '../diagnostics/finding.ts';
import type { OpenFile } from '../lower/skill.ts';
import { isInPack } from './pack.ts';

export interface PackEntry {
  raw: RawPack;
  at: Place;
  /** Undefined if it names no pack, which is reported. */
  root: string | undefined;
  isPackage: boolean;
}

/** What `packs` lists in the tenon.yaml of the catalog at `home`. */
export function packEntries({ raw, top, lowering }: OpenFile<RawSettings>, home: string): PackEntry[] {
  const seen = new Set<string | undefined>();
  return (raw.packs ?? []).flatMap((written, index) => {
    const entry = typeof written === 'string' ? { from: written } : written;
    const at = childPlace(top, 'packs', index);
    const isPackage = PACKAGE_NAME.test(entry.from);
    const root = isPackage ? `node_modules/${entry.from}` : mountPathOf(home, entry.from);
    const isRepeated = seen.has(root);
    seen.add(root);
    const fault = isRepeated ? 'is listed twice' : isPackage ? undefined : folderError(entry.from, root, home);
    if (fault) lowering.report({ code: 'invalid-pack', at, message: `The pack \`${entry.from}\` ${fault}.` });
    return isRepeated ? [] : { raw: entry, at, root: fault ? undefined : root, isPackage };
  });
}

function folderError(written: string, root: string, home: string): string | undefined {
  if (!/^\.\.?(\/|$)/.test(written) || written.includes('\\')) {
    return 'is neither the name of an npm package, without a version, nor a folder that starts with ./ or ../';
  }
  if (root === home || root === '.' || root.endsWith(PARENT_SEGMENT)) return 'is this catalog, or holds it';
  const taken = KINDS.map(folderOf).find((folder) => isInPack({ root: mountPathOf(home, folder) }, root));
  return taken && `lies in ${taken}/, whose files are this catalog's own`;
}
