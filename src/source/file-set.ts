// Encodes a set of files as JSON that a person can read and git can diff. A text file is a list of lines, and any other
// file is base64.
import { isUtf8 } from 'node:buffer';
import { byCodeUnit, isObject, type Value } from '../expr/value.ts';

export type FileSet = Record<string, string[] | { base64: string }>;

export function isText(bytes: Buffer): boolean {
  return !bytes.includes(0) && isUtf8(bytes);
}

export function encodeFiles(files: Iterable<[string, Buffer]>): FileSet {
  return Object.fromEntries(
    [...files]
      .sort(([a], [b]) => byCodeUnit(a, b))
      .map(([path, bytes]) => [
        path,
        isText(bytes) ? bytes.toString().split('\n') : { base64: bytes.toString('base64') },
      ]),
  );
}

/** Returns undefined if the value is not a valid `FileSet`. */
export function decodeFiles(value: Value): Map<string, Buffer> | undefined {
  if (!isObject(value)) return undefined;
  const files = new Map<string, Buffer>();
  for (const [path, content] of Object.entries(value)) {
    if (Array.isArray(content) && content.every((line) => typeof line === 'string')) {
      files.set(path, Buffer.from(content.join('\n')));
    } else if (
      isObject(content) &&
      typeof content.base64 === 'string' &&
      /^[A-Za-z0-9+/]*={0,2}$/.test(content.base64)
    ) {
      files.set(path, Buffer.from(content.base64, 'base64'));
    } else return undefined;
  }
  return files;
}
