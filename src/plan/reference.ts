// How definitions are named and referred to.
import type { JsonObject } from '../expr/value.ts';

export const KINDS = ['tool', 'skill', 'workflow', 'agent'] as const;
export type Kind = (typeof KINDS)[number];

/** A reference to a definition. */
export interface Ref {
  kind: Kind;
  name: string;
}

/** A self-contained JSON Schema. The compiler has inlined every file that it refers to. */
export type Schema = JsonObject | boolean;

/** A string that identifies a definition, such as `tool:send_email`. */
export function refKey(ref: Ref): string {
  return `${ref.kind}:${ref.name}`;
}

/** A definition's name: letters of any script, digits, `_` and `-`. */
export const NAME_PATTERN = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*$/u;

export function folderOf(kind: Kind): string {
  return `${kind}s`;
}

/** Normalises a name, so that two names are equal if a case-insensitive file system could confuse them. */
export function caseFoldName(name: string): string {
  return name.normalize('NFC').toLowerCase();
}
