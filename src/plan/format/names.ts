import type { Kind } from '../reference.ts';

/** A definition's name: letters of any script, digits, `_` and `-`. */
export const NAME_PATTERN = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*$/u;

export function folderOf(kind: Kind): string {
  return `${kind}s`;
}

/** What two names have in common when a file system could take them for one. */
export function caseFoldName(name: string): string {
  return name.normalize('NFC').toLowerCase();
}
