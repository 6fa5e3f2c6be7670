// Checks values against the size that Temporal allows for one payload.
import { Refusal } from '../runtime/core/refusal.ts';
import { MAX_VALUE_BYTES, TOO_LARGE_MESSAGE } from './protocol.ts';

export function jsonByteLength(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

export function requireFitsPayload(what: string, value: unknown): void {
  if (jsonByteLength(value) > MAX_VALUE_BYTES) throw new Refusal('too-large', `${what} ${TOO_LARGE_MESSAGE}.`);
}
