import type { RawSettings } from '../../plan/format/files.ts';
import type { RawPack } from '../../plan/format/pack.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import { orMiss } from '../cache/store.ts';
import type { Workshop } from '../lower/lowering.ts';
import { openLayer } from '../lower/open.ts';
import type { Layer } from '../lower/skill.ts';
import { entriesOf, type PackEntry } from './entries.ts';
import type { Pack } from './pack.ts';

export interface OpenPack extends Pack {
  entry: RawPack;
  /** Its own tenon.yaml. */
  settings: Layer<RawSettings>;
  /** The packs that it lists itself. */
  needs: PackEntry[];
}

/** Finds the packs that tenon.yaml lists, and reads their own tenon.yaml. Nothing of theirs is run. */
export function openPacks(ours: Layer<RawSettings>, workshop: Workshop): OpenPack[] {
  return entriesOf(ours, '.').map(({ raw: entry, at, root = '', isPackage }) => {
    const file = `${root}/${SETTINGS_FILE}`;
    const isFound = root !== '' && workshop.reader.text(file) !== undefined;
    if (root !== '' && !isFound) reportMissing(entry.from, isPackage, { at, workshop });
    const settings = isFound ? openLayer('tenon', file, workshop) : { ...ours, raw: {} };
    const version = isFound && isPackage ? versionOf(root, workshop) : undefined;
    return { name: entry.from, version, root, at, isFound, entry, settings, needs: entriesOf(settings, root) };
  });
}

function reportMissing(
  name: string,
  isPackage: boolean,
  { at, workshop }: { at: Pack['at']; workshop: Workshop },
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

function versionOf(root: string, { reader }: Workshop): string | undefined {
  const version = orMiss(() => JSON.parse(new TextDecoder().decode(reader.tree.read(`${root}/package.json`))).version);
  return typeof version === 'string' && /^[\w.+-]+$/.test(version) ? version : undefined;
}
