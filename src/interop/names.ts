import { hash } from 'node:crypto';
import { caseFoldName } from '../plan/reference.ts';

/** With `.test.yaml` it fits the 255 bytes that file systems allow, in any script. */
const LONGEST_NAME = 60;
/** Windows takes a file with such a stem for a device. */
const DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

/** A name from outside as a definition's name, which is also safe as one part of a path. */
export function safeName(outside: string): string {
  const plain = outside
    .normalize('NFC')
    .replace(/[^\p{L}\p{M}\p{N}_-]+/gu, '_')
    .replace(/^[\p{M}-]/u, '_$&');
  const letters = [...plain];
  if (letters.length > LONGEST_NAME) return withDigest(plain, outside);
  return plain === '' || DEVICE.test(plain) ? `${plain}_` : plain;
}

/** A safe name for each. Those that would clash get a digest, so that no name depends on the order of the list. */
export function safeNames(outside: string[]): Map<string, string> {
  const uses = new Map<string, number>();
  const names = [...new Set(outside)].map((given) => [given, safeName(given)] as const);
  for (const [, name] of names) uses.set(caseFoldName(name), (uses.get(caseFoldName(name)) ?? 0) + 1);
  return new Map(
    names.map(([given, name]) => [given, uses.get(caseFoldName(name)) === 1 ? name : withDigest(name, given)]),
  );
}

function withDigest(name: string, outside: string): string {
  return `${[...name].slice(0, LONGEST_NAME - 9).join('')}_${hash('sha256', outside).slice(0, 8)}`;
}
