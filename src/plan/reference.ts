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
