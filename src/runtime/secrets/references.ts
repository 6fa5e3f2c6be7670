// What is stored in the place of a secret's value, so that a process which has the secret can put it back.
import { randomBytes, scryptSync } from 'node:crypto';
import type { Json } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { CallError } from '../calls/failure.ts';
import { encodeSecret, isRandomKey, type SecretEncoding } from './encodings.ts';

export interface Secret {
  name: string;
  value: string;
  /** Set where this process lacks the real value, and `value` only stands in for it. */
  standsFor?: SecretIdentity;
}

/** It is in journals: its fields may never change their meaning. */
export interface SecretIdentity {
  name: string;
  /** Tells one value of the secret from another. */
  fingerprint: string;
  isKey: boolean;
}

export interface SecretReference extends SecretIdentity {
  /** Absent if what was taken out was only a stand-in, so that nothing can be put back. */
  spelling?: SecretEncoding;
  /** It was a whole JSON number. */
  isNumber?: true;
}

/**
 * Beside a value, by the marker that stands in it. Markers are random, and only those listed count, so no text from
 * outside can pass for one.
 */
export type SecretReferences = Record<string, SecretReference>;

export interface WithReferences {
  references?: SecretReferences;
}

/** Starts the variable that has a secret's value from before it was changed. */
export const PREVIOUS_SECRET_PREFIX = 'TENON_PREVIOUS_';

const MARKER = /\[secret \S+ [\da-f]{16}\]/g;

/** The values that this process has met. They outlast a change of its environment. */
const knownValues = new Map<string, Map<string, SecretIdentity>>();

export function identityOf({ name, value, standsFor }: Secret): SecretIdentity {
  if (standsFor) return standsFor;
  const values = knownValues.get(name) ?? new Map<string, SecretIdentity>();
  // Slow, so that a weak password is hard to find by trying.
  const identity = values.get(value) ?? {
    name,
    fingerprint: scryptSync(value, `tenon ${name}`, 4).toString('hex'),
    isKey: isRandomKey(value),
  };
  knownValues.set(name, values.set(value, identity));
  return identity;
}

export function findSecret({ name, fingerprint }: SecretIdentity): Secret | undefined {
  const values = [
    ...(knownValues.get(name)?.keys() ?? []),
    process.env[name],
    process.env[PREVIOUS_SECRET_PREFIX + name],
  ];
  const value = values.find((value) => value && identityOf({ name, value }).fingerprint === fingerprint);
  return value === undefined ? undefined : { name, value };
}

/** Says what to do about a secret that `findSecret` does not find. It continues "… holds". */
export function describeMissingSecret({ name }: SecretIdentity): string {
  return process.env[name]
    ? `an earlier value of the secret ${name}. Set ${PREVIOUS_SECRET_PREFIX}${name} to that value.`
    : `the secret ${name}. Set the environment variable ${name}.`;
}

export function newMarker(name: string): string {
  return `[secret ${name} ${randomBytes(8).toString('hex')}]`;
}

/** What a reference stood for. */
export function referencedText({ value, standsFor }: Secret, { spelling, isNumber }: SecretReference): string | number {
  const text = standsFor || spelling === undefined ? value : encodeSecret(value, spelling);
  return isNumber ? Number(text) : text;
}

/** A call's real arguments. Throws `CallError` if this process lacks a value. */
export function restoreInput({ input, references, tool }: { input: Json; tool: Tool } & WithReferences): Json {
  if (!references) return input;
  return resolveReferences(input, references, (reference) => {
    const secret = reference.spelling !== undefined && findSecret(reference);
    if (secret) return referencedText(secret, reference);
    throw new CallError('missing_secret', `The input of ${tool.name} holds ${describeMissingSecret(reference)}`);
  });
}

/** The value with each marker replaced. */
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

/** What does not change is not copied. */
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
