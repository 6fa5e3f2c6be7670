import type { RawSettings } from '../../plan/format/files.ts';
import type { RawPack } from '../../plan/format/settings.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import { tryOrUndefined } from '../incremental/store.ts';
import type { LowerContext } from '../lower/lowering.ts';
import { openFile } from '../lower/open.ts';
import type { OpenFile } from '../lower/skill.ts';
import { type PackEntry, packEntries } from './entries.ts';
import type { Pack } from './pack.ts';

export interface OpenPack extends Pack {
  entry: RawPack;
  /** Its own tenon.yaml. */
  settings: OpenFile<RawSettings>;
  /** The packs that it lists itself. */
  needs: PackEntry[];
}

/** Finds the packs that tenon.yaml lists, and reads their own tenon.yaml. Nothing of theirs is run. */
export function openPacks(ours: OpenFile<RawSettings>, workshop: LowerContext): OpenPack[] {
  return packEntries(ours, '.').map(({ raw: entry, at, root = '', isPackage }) => {
    const file = `${root}/${SETTINGS_FILE}`;
    const isFound = root !== '' && workshop.reader.text(file) !== undefined;
    if (root !== '' && !isFound) reportMissing(entry.from, isPackage, { at, workshop });
    const settings = isFound ? openFile('tenon', file, workshop) : { ...ours, raw: {} };
    const version = isFound && isPackage ? versionOf(root, workshop) : undefined;
    return { name: entry.from, version, root, at, isFound, entry, settings, needs: packEntries(settings, root) };
  });
}

function reportMissing(
  name: string,
  isPackage: boolean,
  { at, workshop }: { at: Pack['at']; workshop: LowerContext },
): void {
  const what = isPackage ? 'no installed npm package of that name' : 'no such folder';
  const mend = isPackage ? 'Install it. A folder needs a path that starts with ./ or ../. ' : '';
  workshop.report({
    code: 'invalid-pack',
    at,
    message: `Cannot load the pack \`${name}\`: there is ${what} with a ${SETTINGS_FILE}.`,
    hint: `${mend}A git ref has a pack from outside the catalog only if tenon.packs.json is committed.`,
  });
}

function versionOf(root: string, { reader }: LowerContext): string | undefined {
  const version = tryOrUndefined(
    () => JSON.parse(new TextDecoder().decode(reader.tree.read(`${root}/package.json`))).version,
  );
  return typeof version === 'string' && /^[\w.+-]+$/.test(version) ? version : undefined;
}
