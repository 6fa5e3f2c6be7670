import { SIZE_LIMIT, WORK_LIMIT } from '../expr/budget.ts';
import type { JsonObject } from '../expr/value.ts';
import type { Definition } from './definition.ts';
import type { Policy } from './policy.ts';
import type { Ref } from './reference.ts';
import type { McpServerSettings } from './server.ts';
import type { ModelSettings } from './settings.ts';
import { webhooksOf } from './trigger.ts';

/** All that the interpreter needs of a catalog. The compiler makes one, and so does reading a snapshot. */
export interface Plan {
  settings: Settings;
  find(ref: Ref): Definition | undefined;
  /** Sorted by kind, then name. Read from a snapshot this costs more than `find`. */
  definitions(): Definition[];
}

export interface Settings {
  vars: JsonObject;
  /** Each environment's complete variables: the compiler has laid it over `vars`. */
  environments: Record<string, JsonObject>;
  limits: Limits;
  models: Record<string, ModelSettings>;
  servers: Record<string, McpServerSettings>;
  policies: Policy[];
}

export interface Limits {
  /** Steps in a run, `undo` aside. */
  steps: number;
  /** An input, one call's result, a request or response body. */
  valueBytes: number;
  /** The work that one expression may do. */
  expressionWork: number;
}

export const DEFAULT_LIMITS: Limits = { steps: 1_000_000, valueBytes: SIZE_LIMIT, expressionWork: WORK_LIMIT };

export function varsOf({ vars, environments }: Settings, environment: string | null): JsonObject {
  return (environment !== null && environments[environment]) || vars;
}

/** What makes an administrator is a secret whether or not a tool declares it. */
export const ALWAYS_SECRET = ['TENON_TOKEN', 'TEMPORAL_API_KEY', 'TEMPORAL_TLS_CLIENT_KEY_DATA'];

export function secretsOfDefinition(one: Definition): string[] {
  return one.kind === 'tool' ? one.secrets : webhooksOf(one).map(({ secret }) => secret);
}

/** The secrets that tenon.yaml reads. */
export function secretsOfSettings({ models, servers }: Settings): string[] {
  return [...Object.values(models), ...Object.values(servers)].flatMap(({ secrets }) => secrets);
}

/** Every secret that the catalog declares. It reads all the definitions. */
export function secretsOfPlan(plan: Plan): string[] {
  return [...new Set([...plan.definitions().flatMap(secretsOfDefinition), ...secretsOfSettings(plan.settings)])];
}
