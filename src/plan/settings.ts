import type { Expr } from '../expr/tree.ts';
import type { JsonObject } from '../expr/value.ts';

export const PROVIDERS = ['openai-compatible', 'anthropic'] as const;
export type Provider = (typeof PROVIDERS)[number];

/** An entry of `models`. Its expressions read `vars`, `env` and `secrets`. */
export interface ModelSettings {
  provider: Provider;
  model: Expr;
  url?: Expr;
  apiKey?: Expr;
  headers?: Expr;
  options?: JsonObject;
  timeout: number;
  /** How often a request is tried while its failure is one that may pass. */
  attempts: number;
  secrets: string[];
}

/** The name among a bundle's handlers of a client that Tenon brings. No path in a catalog looks like it. */
export function clientPath(name: string): string {
  return `/${name}`;
}

export function expressionsOfModel({ model, url, apiKey, headers }: ModelSettings): (Expr | undefined)[] {
  return [model, url, apiKey, headers];
}
