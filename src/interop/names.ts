// Turns names from an imported source into valid definition names.
import { hash } from 'node:crypto';
import { caseFoldName } from '../plan/reference.ts';

/** A name this long plus `.test.yaml` fits the 255 bytes that file systems allow, in any script. */
const MAX_NAME_LENGTH = 60;
/** Windows treats a file with one of these base names as a device. */
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

/** Converts an external name to a definition's name, which is also safe as one segment of a path. */
export function safeName(external: string): string {
  const plain = external
    .normalize('NFC')
    .replace(/[^\p{L}\p{M}\p{N}_-]+/gu, '_')
    .replace(/^[\p{M}-]/u, '_$&');
  const letters = [...plain];
  if (letters.length > MAX_NAME_LENGTH) return withDigest(plain, external);
  return plain === '' || WINDOWS_DEVICE.test(plain) ? `${plain}_` : plain;
}

/**
 * Maps each name to a safe one. All names that would collide get a digest, so that the order of the list does not
 * matter.
 */
export function safeNames(external: string[]): Map<string, string> {
  const uses = new Map<string, number>();
  const names = [...new Set(external)].map((given) => [given, safeName(given)] as const);
  for (const [, name] of names) uses.set(caseFoldName(name), (uses.get(caseFoldName(name)) ?? 0) + 1);
  return new Map(
    names.map(([given, name]) => [given, uses.get(caseFoldName(name)) === 1 ? name : withDigest(name, given)]),
  );
}

function withDigest(name: string, external: string): string {
  return `${[...name].slice(0, MAX_NAME_LENGTH - 9).join('')}_${hash('sha256', external).slice(0, 8)}`;
}
