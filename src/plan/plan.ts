// The plan is the compiled catalog: its settings and its definitions.
import type { Definition } from './definition.ts';
import { modelsNamedBy, modelsTried } from './model-use.ts';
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

/** The secrets that runs in one environment can need. A model's count only if an agent can reach that model there. */
export function secretsNeededIn(plan: Plan, environment: string | null): string[] {
  const { settings } = plan;
  const definitions = plan.definitions();
  const models = modelsNamedBy(definitions).flatMap((name) => modelsTried(settings, name, environment));
  const ofSettings = [...models, ...Object.values(settings.servers)].flatMap(({ secrets }) => secrets);
  return [...new Set([...definitions.flatMap(secretsOfDefinition), ...ofSettings])];
}
