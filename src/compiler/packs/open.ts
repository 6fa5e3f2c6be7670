// Finds the packs that tenon.yaml lists, and reads their settings.
import type { RawSettings } from '../../plan/format/files.ts';
import type { RawPack } from '../../plan/format/settings.ts';
import { folderOf, KINDS } from '../../plan/reference.ts';
import { mountPathOf, PACKAGE_NAME, PARENT_SEGMENT } from '../../source/mounts.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import { tryOrUndefined } from '../incremental/store.ts';
import type { LowerContext, OpenFile } from '../lower/lowering.ts';
import { openFile } from '../lower/lowering.ts';
import type { Pack } from './pack.ts';
import { isInPack } from './pack.ts';

export interface ListedPack extends Pack {
  /** What the catalog's tenon.yaml says about the pack. */
  entry: RawPack;
  /** The packs that this pack lists in its own tenon.yaml. */
  needs: PackEntry[];
}

export interface OpenPack extends ListedPack {
  /** The pack's own tenon.yaml. */
  settings: OpenFile<RawSettings>;
}

/** Reads each pack's own tenon.yaml. None of a pack's code is run. */
export function openPacks(catalogFile: OpenFile<RawSettings>, context: LowerContext): OpenPack[] {
  return packEntries(catalogFile, '.').map(({ raw: entry, at, root = '', isPackage }) => {
    const file = `${root}/${SETTINGS_FILE}`;
    const isFound = root !== '' && context.reader.text(file) !== undefined;
    if (root !== '' && !isFound) reportMissing(entry.from, isPackage, { at, context });
    const settings = isFound ? openFile('tenon', file, context) : { ...catalogFile, raw: {} };
    const version = isFound && isPackage ? versionOf(root, context) : undefined;
    return { name: entry.from, version, root, at, isFound, entry, settings, needs: packEntries(settings, root) };
  });
}

function reportMissing(
  name: string,
  isPackage: boolean,
  { at, context }: { at: Pack['at']; context: LowerContext },
): void {
  const what = isPackage ? 'no installed npm package of that name' : 'no such folder';
  const fix = isPackage ? 'Install it. A folder needs a path that starts with ./ or ../. ' : '';
  context.report({
    code: 'invalid-pack',
    at,
    message: `Cannot load the pack \`${name}\`: there is ${what} with a ${SETTINGS_FILE}.`,
    hint: `${fix}A git ref has a pack from outside the catalog only if tenon.packs.json is committed.`,
  });
}

function versionOf(root: string, { reader }: LowerContext): string | undefined {
  const version = tryOrUndefined(
    () => JSON.parse(new TextDecoder().decode(reader.tree.read(`${root}/package.json`))).version,
  );
  return typeof version === 'string' && /^[\w.+-]+$/.test(version) ? version : undefined;
}

export interface PackEntry {
  raw: RawPack;
  at: Place;
  /** Undefined if the entry is invalid, which has been reported. */
  root: string | undefined;
  isPackage: boolean;
}

/** Checks and returns the entries under `packs` in the tenon.yaml of the catalog whose root is `catalogRoot`. */
export function packEntries({ raw, top, lowering }: OpenFile<RawSettings>, catalogRoot: string): PackEntry[] {
  const seen = new Set<string | undefined>();
  return (raw.packs ?? []).flatMap((written, index) => {
    const entry = typeof written === 'string' ? { from: written } : written;
    const at = childPlace(top, 'packs', index);
    const isPackage = PACKAGE_NAME.test(entry.from);
    const root = isPackage ? `node_modules/${entry.from}` : mountPathOf(catalogRoot, entry.from);
    const isRepeated = seen.has(root);
    seen.add(root);
    const error = isRepeated ? 'is listed twice' : isPackage ? undefined : folderError(entry.from, root, catalogRoot);
    if (error) lowering.report({ code: 'invalid-pack', at, message: `The pack \`${entry.from}\` ${error}.` });
    return isRepeated ? [] : { raw: entry, at, root: error ? undefined : root, isPackage };
  });
}

function folderError(written: string, root: string, catalogRoot: string): string | undefined {
  if (!/^\.\.?(\/|$)/.test(written) || written.includes('\\')) {
    return 'is neither the name of an npm package, without a version, nor a folder that starts with ./ or ../';
  }
  if (root === catalogRoot || root === '.' || root.endsWith(PARENT_SEGMENT)) return 'is this catalog, or holds it';
  const taken = KINDS.map(folderOf).find((folder) => isInPack({ root: mountPathOf(catalogRoot, folder) }, root));
  return taken && `lies in ${taken}/, whose files are this catalog's own`;
}
