// Verifies the signatures of webhook requests, in GitHub's scheme and in that of the Standard Webhooks specification.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { Signature } from '../../plan/trigger.ts';

export type WebhookHeaders = Record<string, string | undefined>;

export interface SignatureScheme {
  /** The headers that a signed request must have. */
  headers: string[];
  /** Describes a valid secret, for error messages. */
  secretFormat: string;
  /** Decodes a secret to the signing key. Returns undefined if the secret has the wrong format. */
  keyOf(secret: string): Buffer | undefined;
  /** Returns undefined if the signature is valid, and otherwise the reason why it is not. */
  verify(key: Buffer, headers: WebhookHeaders, body: Buffer, now: number): string | undefined;
  /** Extracts the JSON from a body, which GitHub may send as a form. */
  payloadOf(body: Buffer): Buffer;
  /** Identifies a delivery, to detect duplicates. It uses only signed data, so a replayed request cannot change it. */
  deliveryIdOf(headers: WebhookHeaders, payload: Buffer): string;
  /** Whether the sender is only testing that the URL works. */
  isPing(headers: WebhookHeaders): boolean;
}

/** How far a request's timestamp may be from the server's clock. */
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
  verify(key, headers, body) {
    const expected = `sha256=${createHmac('sha256', key).update(body).digest('hex')}`;
    return constantTimeEqual(headers['x-hub-signature-256'] ?? '', expected) ? undefined : MISMATCH;
  },
  payloadOf(body) {
    const isForm = body.toString('latin1', 0, FORM_FIELD.length) === FORM_FIELD;
    return isForm ? Buffer.from(new URLSearchParams(body.toString()).get('payload') as string) : body;
  },
  deliveryIdOf: (_headers, payload) => createHash('sha256').update(payload).digest('base64'),
  isPing: (headers) => headers['x-github-event'] === 'ping',
};

const standard: SignatureScheme = {
  headers: ['webhook-id', 'webhook-timestamp', 'webhook-signature'],
  secretFormat: 'base64, with or without whsec_ before it',
  keyOf(secret) {
    const [, encoded] = /^(?:whsec_)?([A-Za-z0-9+/]{2,}={0,2})$/.exec(secret.trim()) ?? [];
    return encoded === undefined ? undefined : Buffer.from(encoded, 'base64');
  },
  verify(key, headers, body, now) {
    const { 'webhook-id': id, 'webhook-timestamp': time = '', 'webhook-signature': signatures = '' } = headers;
    // Node decodes a header's bytes as Latin-1, so that encoding gives the signed bytes back.
    const expected = `v1,${createHmac('sha256', key).update(`${id}.${time}.`, 'latin1').update(body).digest('base64')}`;
    if (!signatures.split(' ').some((signature) => constantTimeEqual(signature, expected))) return MISMATCH;
    if (/^\d+$/.test(time) && Math.abs(now - Number(time) * 1_000) <= TIMESTAMP_TOLERANCE_MS) return undefined;
    return "webhook-timestamp must be in seconds since 1970, and within 5 minutes of the server's clock.";
  },
  payloadOf: (body) => body,
  deliveryIdOf: (headers) => headers['webhook-id'] as string,
  isPing: () => false,
};

export const SIGNATURE_SCHEMES: Record<Signature, SignatureScheme> = { github, standard };
