import { PARENT_SEGMENT } from '../../source/mounts.ts';
import type { Place } from '../diagnostics/diagnostic.ts';
import type { Origins } from '../origins.ts';

/** Another catalog whose definitions join this one's. */
export interface Pack {
  /** As tenon.yaml names it. */
  name: string;
  /** That of its package.json. A folder has none. */
  version?: string;
  /** The path in this catalog that its files lie below. */
  root: string;
  /** Its entry in tenon.yaml. */
  at: Place;
  /** False if it cannot be read, which is reported. */
  isFound: boolean;
}

export function showPack({ name, version }: Pack): string {
  return version === undefined ? name : `${name}@${version}`;
}

export function isInPack({ root }: Pick<Pack, 'root'>, path: string): boolean {
  return path === root || path.startsWith(`${root}/`);
}

/** The innermost pack that a file lies in. */
export function packOf<T extends Pick<Pack, 'root'>>(packs: T[], file: string): T | undefined {
  let found: T | undefined;
  for (const pack of packs) if (isInPack(pack, file) && pack.root.length > (found?.root.length ?? 0)) found = pack;
  return found;
}

/** The file that a part of the plan is written in, and the pack if it is in one. */
export function originOf(
  node: object,
  { origins, packs }: { origins: Origins; packs: Pack[] },
): { file: string; pack?: string } {
  const { file } = origins.of(node);
  const pack = packOf(packs, file);
  return pack ? { file, pack: showPack(pack) } : { file };
}

/** Whether a file may name this path. A pack keeps to its own files, and the catalog to its own and its packs'. */
export function mayReference(packs: Pick<Pack, 'root'>[], file: string, path: string): boolean {
  const home = packOf(packs, file);
  return home ? isInPack(home, path) : !path.startsWith(`${PARENT_SEGMENT}/`) || packOf(packs, path) !== undefined;
}
