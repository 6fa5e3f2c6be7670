// A secret's value is never stored. Where it occurs in a run's data, the journal gets a marker such as
// `[secret API_KEY 3f9a…]` and a reference, from which a process that has the secret can restore the text.
import { randomBytes, scryptSync } from 'node:crypto';
import type { Json } from '../../expr/value.ts';
import { encodeSecret, isRandomKey, type SecretEncoding } from './encodings.ts';
import { proxyPasswordsIn } from './proxy-password.ts';

export interface Secret {
  name: string;
  value: string;
  /** Set if this process lacks the real value, so that `value` is only a placeholder. */
  placeholderFor?: SecretIdentity;
}

/** Identifies one value of a secret. This is stored in journals, so its fields may never change their meaning. */
export interface SecretIdentity {
  name: string;
  /** Tells one value of the secret from another. */
  fingerprint: string;
  /** Whether the value is random, as an API key is. */
  isKey: boolean;
}

export interface SecretReference extends SecretIdentity {
  /** How the value was encoded. This is absent if the text was only a placeholder, so that nothing can be restored. */
  spelling?: SecretEncoding;
  /** The secret was a JSON number, not part of a string. */
  isNumber?: true;
}

/**
 * The references that are stored beside a value, by their markers. Markers are random and only those listed here are
 * replaced, so text from outside cannot forge one.
 */
export type SecretReferences = Record<string, SecretReference>;

export interface WithReferences {
  references?: SecretReferences;
}

/** After a secret is rotated, the environment variable with this prefix holds its earlier value. */
export const PREVIOUS_SECRET_PREFIX = 'TENON_PREVIOUS_';

const MARKER = /\[secret \S+ [\da-f]{16}\]/g;

/** The values that this process has seen, by the secret's name. They are kept even if the environment changes. */
const knownValues = new Map<string, Map<string, SecretIdentity>>();

export function identityOf({ name, value, placeholderFor }: Secret): SecretIdentity {
  if (placeholderFor) return placeholderFor;
  const values = knownValues.get(name) ?? new Map<string, SecretIdentity>();
  // scrypt is slow on purpose, so that a weak password is hard to guess from its fingerprint.
  const identity = values.get(value) ?? {
    name,
    fingerprint: scryptSync(value, `tenon ${name}`, 4).toString('hex'),
    isKey: isRandomKey(value),
  };
  knownValues.set(name, values.set(value, identity));
  return identity;
}

export function findSecret({ name, fingerprint }: SecretIdentity): Secret | undefined {
  const given = [process.env[name], process.env[PREVIOUS_SECRET_PREFIX + name]];
  const passwords = given.flatMap((value) => proxyPasswordsIn(name, value));
  const values = [...(knownValues.get(name)?.keys() ?? []), ...given, ...passwords];
  const value = values.find((value) => value && identityOf({ name, value }).fingerprint === fingerprint);
  return value === undefined ? undefined : { name, value };
}

/** Says what to do about a secret that `findSecret` does not find. The text completes a sentence that ends in "holds". */
export function describeMissingSecret({ name }: SecretIdentity): string {
  return process.env[name]
    ? `an earlier value of the secret ${name}. Set ${PREVIOUS_SECRET_PREFIX}${name} to that value.`
    : `the secret ${name}. Set the environment variable ${name}.`;
}

export function newMarker(name: string): string {
  return `[secret ${name} ${randomBytes(8).toString('hex')}]`;
}

/** Returns the original text or number that a reference replaced. */
export function referencedText(
  { value, placeholderFor }: Secret,
  { spelling, isNumber }: SecretReference,
): string | number {
  const text = placeholderFor || spelling === undefined ? value : encodeSecret(value, spelling);
  return isNumber ? Number(text) : text;
}

/** Returns the value with each marker replaced by what `read` gives for its reference. */
export function resolveReferences<T>(
  value: T,
  references: SecretReferences,
  read: (reference: SecretReference) => string | number,
): T {
  const texts = new Map(Object.entries(references).map(([marker, reference]) => [marker, read(reference)]));
  const text = (text: string): string => text.replace(MARKER, (marker) => String(texts.get(marker) ?? marker));
  return mapJson(value as Json, {
    name: text,
    scalar: (part) => (typeof part === 'string' ? (texts.get(part) ?? text(part)) : part),
  }) as T;
}

export interface JsonMapper {
  name(name: string): string;
  /** `field` is the name of the nearest field around it. */
  scalar(value: string | number, field: string | undefined): string | number;
}

/** Maps every key, string and number of a JSON value. Parts that do not change are not copied. */
export function mapJson(value: Json, mapper: JsonMapper, field?: string): Json {
  if (typeof value === 'string' || typeof value === 'number') return mapper.scalar(value, field);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => mapJson(item, mapper, field));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  let isChanged = false;
  const entries = Object.entries(value).map(([name, inner]) => {
    const entry = [mapper.name(name), mapJson(inner, mapper, name)];
    isChanged ||= entry[0] !== name || entry[1] !== inner;
    return entry;
  });
  return isChanged ? Object.fromEntries(entries) : value;
}
