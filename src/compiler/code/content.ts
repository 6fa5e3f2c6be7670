import { hash } from 'node:crypto';
import { isText } from '../../source/file-set.ts';

export interface HashedContent {
  bytes: Buffer;
  hash: string;
}

export function sha256(content: Uint8Array | string): string {
  return hash('sha256', content);
}

/** A file as it is hashed and shipped: text with LF and no BOM, so that a checkout on Windows gives the same release. */
export function normalizeAndHash(raw: Buffer): HashedContent {
  const bytes = isText(raw) ? Buffer.from(new TextDecoder().decode(raw).replaceAll('\r\n', '\n')) : raw;
  return { bytes, hash: sha256(bytes) };
}
