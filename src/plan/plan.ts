// The plan is the compiled catalog: its settings and its definitions.
import type { Definition } from './definition.ts';
import type { Ref } from './reference.ts';
import { type Settings, secretsOfSettings } from './settings.ts';
import { webhooksOf } from './trigger.ts';

/** Everything that the interpreter needs from a catalog. It comes from the compiler, or is read from a snapshot. */
export interface Plan {
  settings: Settings;
  find(ref: Ref): Definition | undefined;
  /** All definitions, sorted by kind and then by name. With a snapshot, this costs much more than `find`. */
  definitions(): Definition[];
}

/** These variables grant administrator access, so they are treated as secrets even if no tool declares them. */
export const ALWAYS_SECRET = ['TENON_TOKEN', 'TEMPORAL_API_KEY', 'TEMPORAL_TLS_CLIENT_KEY_DATA'];

export function secretsOfDefinition(definition: Definition): string[] {
  return definition.kind === 'tool' ? definition.secrets : webhooksOf(definition).map(({ secret }) => secret);
}

/** Every secret that the catalog declares. This loads all the definitions. */
export function secretsOfPlan(plan: Plan): string[] {
  return [...new Set([...plan.definitions().flatMap(secretsOfDefinition), ...secretsOfSettings(plan.settings)])];
}
