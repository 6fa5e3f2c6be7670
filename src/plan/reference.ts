import type { JsonObject } from '../expr/value.ts';

export const KINDS = ['tool', 'skill', 'workflow', 'agent'] as const;
export type Kind = (typeof KINDS)[number];

export interface Ref {
  kind: Kind;
  name: string;
}

/** A JSON Schema that stands alone: the compiler has folded in every file that it refers to. */
export type Schema = JsonObject | boolean;

/** `tool:send_email`: one string that names a definition. */
export function refKey(ref: Ref): string {
  return `${ref.kind}:${ref.name}`;
}

/** A definition's name: letters of any script, digits, `_` and `-`. */
export const NAME_PATTERN = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*$/u;

export function folderOf(kind: Kind): string {
  return `${kind}s`;
}

/** What two names have in common when a file system could take them for one. */
export function caseFoldName(name: string): string {
  return name.normalize('NFC').toLowerCase();
}
