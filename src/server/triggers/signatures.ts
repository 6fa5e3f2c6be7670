import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { Signature } from '../../plan/trigger.ts';

export type WebhookHeaders = Record<string, string | undefined>;

export interface SignatureScheme {
  /** Those that a signed request must have. */
  headers: string[];
  /** What a secret must be. */
  secretFormat: string;
  /** Undefined for a secret that has not that form. */
  keyOf(secret: string): Buffer | undefined;
  /** Why the request is not to be trusted. */
  objection(key: Buffer, headers: WebhookHeaders, body: Buffer, now: number): string | undefined;
  /** The JSON in a body. */
  payloadOf(body: Buffer): Buffer;
  /** What tells a delivery from others. It comes only from what is signed, so that a replay cannot vary it. */
  idOf(headers: WebhookHeaders, payload: Buffer): string;
  /** Whether the sender only wants to know that the address works. */
  isPing(headers: WebhookHeaders): boolean;
}

const TIMESTAMP_TOLERANCE_MS = 5 * 60_000;
const MISMATCH = 'The signature does not match the body and the secret.';
const FORM_FIELD = 'payload=';

function constantTimeEqual(given: string, expected: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}

const github: SignatureScheme = {
  headers: ['x-hub-signature-256'],
  secretFormat: 'any text',
  keyOf: (secret) => (secret.trim() === '' ? undefined : Buffer.from(secret)),
  objection(key, headers, body) {
    const expected = `sha256=${createHmac('sha256', key).update(body).digest('hex')}`;
    return constantTimeEqual(headers['x-hub-signature-256'] ?? '', expected) ? undefined : MISMATCH;
  },
  payloadOf(body) {
    const isForm = body.toString('latin1', 0, FORM_FIELD.length) === FORM_FIELD;
    return isForm ? Buffer.from(new URLSearchParams(body.toString()).get('payload') as string) : body;
  },
  idOf: (_headers, payload) => createHash('sha256').update(payload).digest('base64'),
  isPing: (headers) => headers['x-github-event'] === 'ping',
};

const standard: SignatureScheme = {
  headers: ['webhook-id', 'webhook-timestamp', 'webhook-signature'],
  secretFormat: 'base64, with or without whsec_ before it',
  keyOf(secret) {
    const [, encoded] = /^(?:whsec_)?([A-Za-z0-9+/]{2,}={0,2})$/.exec(secret.trim()) ?? [];
    return encoded === undefined ? undefined : Buffer.from(encoded, 'base64');
  },
  objection(key, headers, body, now) {
    const { 'webhook-id': id, 'webhook-timestamp': time = '', 'webhook-signature': signatures = '' } = headers;
    // Node gives a header's bytes as Latin-1.
    const expected = `v1,${createHmac('sha256', key).update(`${id}.${time}.`, 'latin1').update(body).digest('base64')}`;
    if (!signatures.split(' ').some((signature) => constantTimeEqual(signature, expected))) return MISMATCH;
    if (/^\d+$/.test(time) && Math.abs(now - Number(time) * 1_000) <= TIMESTAMP_TOLERANCE_MS) return undefined;
    return "webhook-timestamp must be in seconds since 1970, and within 5 minutes of the server's clock.";
  },
  payloadOf: (body) => body,
  idOf: (headers) => headers['webhook-id'] as string,
  isPing: () => false,
};

export const SIGNATURE_SCHEMES: Record<Signature, SignatureScheme> = { github, standard };
