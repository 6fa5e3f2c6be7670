// The compiled form of an entry of `models` in tenon.yaml.
import type { Expr } from '../expr/tree.ts';
import { type JsonObject, ownField } from '../expr/value.ts';

export const PROVIDERS = ['openai', 'anthropic', 'google', 'openai-compatible'] as const;
export type Provider = (typeof PROVIDERS)[number];

/** A model and how to reach it. Its expressions can read `vars`, `env` and `secrets`. */
export interface ModelSettings {
  provider: Provider;
  model: Expr;
  url?: Expr;
  apiKey?: Expr;
  headers?: Expr;
  options?: JsonObject;
  /** How long a whole request may take. */
  timeout: number;
  /** How long the model may send nothing. This is `timeout` in YAML. A release whose client cannot stream has none. */
  idleTimeout?: number;
  /** The maximum number of attempts for a request that keeps failing with a transient error. */
  attempts: number;
  /** The size of the model's context window, in tokens. */
  maxContext?: number;
  price?: Price;
  /** The name of the model that takes a turn when this one is unavailable. */
  fallback?: string;
  /** The models that replace this one, by environment. They have no `environments` of their own. */
  environments?: Record<string, ModelSettings>;
  /** The secrets that this model reads, without those of its `environments`. */
  secrets: string[];
}

/** What a million tokens cost. */
export interface Price {
  input: number;
  /** For input that the provider read from its prompt cache. */
  cachedInput: number;
  /** For input that the provider wrote to its prompt cache. */
  cacheWrite: number;
  output: number;
}

type Models = Record<string, ModelSettings>;

/** The model that a name stands for in an environment. The compiler has checked that the name exists. */
export function modelIn(models: Models, name: string, environment: string | null): ModelSettings {
  const model = models[name] as ModelSettings;
  return (environment !== null && model.environments && ownField(model.environments, environment)) || model;
}

/** A model, and those that replace it in some environment. */
export function variantsOf(model: ModelSettings): ModelSettings[] {
  return [model, ...Object.values(model.environments ?? {})];
}

/** The names of a model and of its fallbacks in an environment, in the order in which they are tried. */
export function fallbackChain(models: Models, name: string, environment: string | null): string[] {
  const chain: string[] = [];
  let next: string | undefined = name;
  while (next !== undefined && Object.hasOwn(models, next) && !chain.includes(next)) {
    chain.push(next);
    next = modelIn(models, next, environment).fallback;
  }
  return chain;
}

/** The expressions of one model, without those of its `environments`. */
export function expressionsOfModel({ model, url, apiKey, headers }: ModelSettings): (Expr | undefined)[] {
  return [model, url, apiKey, headers];
}

/** The expressions of a model, with those of its `environments`. */
export function expressionsOfVariants(model: ModelSettings): (Expr | undefined)[] {
  return variantsOf(model).flatMap(expressionsOfModel);
}
