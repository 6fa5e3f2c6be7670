import { PARENT_SEGMENT } from '../../source/mounts.ts';
import type { Place } from '../diagnostics/diagnostic.ts';
import type { Origins } from '../origins.ts';

/** A pack is another catalog, in an npm package or a folder, whose definitions are added to this one. */
export interface Pack {
  /** The name under `packs` in tenon.yaml. */
  name: string;
  /** The version in the pack's package.json. A pack that is listed as a folder has none. */
  version?: string;
  /** The path in this catalog under which the pack's files appear. */
  root: string;
  /** The place of the pack's entry in tenon.yaml. */
  at: Place;
  /** False if the pack cannot be read, which has been reported. */
  isFound: boolean;
}

export function showPack({ name, version }: Pack): string {
  return version === undefined ? name : `${name}@${version}`;
}

export function isInPack({ root }: Pick<Pack, 'root'>, path: string): boolean {
  return path === root || path.startsWith(`${root}/`);
}

/** Returns the innermost pack that contains a file. */
export function packOf<T extends Pick<Pack, 'root'>>(packs: T[], file: string): T | undefined {
  let found: T | undefined;
  for (const pack of packs) if (isInPack(pack, file) && pack.root.length > (found?.root.length ?? 0)) found = pack;
  return found;
}

/** Returns the file that an object of the plan is written in, and its pack if there is one. */
export function originOf(
  node: object,
  { origins, packs }: { origins: Origins; packs: Pack[] },
): { file: string; pack?: string } {
  const { file } = origins.of(node);
  const pack = packOf(packs, file);
  return pack ? { file, pack: showPack(pack) } : { file };
}

/**
 * Tells whether a file may refer to a path. A pack may refer only to its own files. The catalog may refer to its own
 * files and to those of its packs.
 */
export function mayReference(packs: Pick<Pack, 'root'>[], file: string, path: string): boolean {
  const pack = packOf(packs, file);
  return pack ? isInPack(pack, path) : !path.startsWith(`${PARENT_SEGMENT}/`) || packOf(packs, path) !== undefined;
}
