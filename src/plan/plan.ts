import type { Definition } from './definition.ts';
import type { Ref } from './reference.ts';
import { type Settings, secretsOfSettings } from './settings.ts';
import { webhooksOf } from './trigger.ts';

/** All that the interpreter needs of a catalog. The compiler makes one, and so does reading a snapshot. */
export interface Plan {
  settings: Settings;
  find(ref: Ref): Definition | undefined;
  /** Sorted by kind, then name. Read from a snapshot this costs more than `find`. */
  definitions(): Definition[];
}

/** What makes an administrator is a secret whether or not a tool declares it. */
export const ALWAYS_SECRET = ['TENON_TOKEN', 'TEMPORAL_API_KEY', 'TEMPORAL_TLS_CLIENT_KEY_DATA'];

export function secretsOfDefinition(definition: Definition): string[] {
  return definition.kind === 'tool' ? definition.secrets : webhooksOf(definition).map(({ secret }) => secret);
}

/** Every secret that the catalog declares. It reads all the definitions. */
export function secretsOfPlan(plan: Plan): string[] {
  return [...new Set([...plan.definitions().flatMap(secretsOfDefinition), ...secretsOfSettings(plan.settings)])];
}
