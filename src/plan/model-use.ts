// Which models a catalog's agents can send a request to, and which of them a cost limit covers.
import type { AgentAction } from './agent.ts';
import type { Definition } from './definition.ts';
import { fallbackChain, type ModelSettings, modelIn } from './model.ts';
import type { Ref } from './reference.ts';
import type { Settings } from './settings.ts';
import { allSteps, flattenSteps } from './walk.ts';

export function agentsIn(definition: Definition): AgentAction[] {
  return allSteps(definition).flatMap(({ action }) => (action.kind === 'agent' ? action : []));
}

/** The names under `model` in these definitions. */
export function modelsNamedBy(definitions: Definition[]): string[] {
  return [...new Set(definitions.flatMap(agentsIn).map(({ model }) => model))];
}

/** Every environment that a run can have. Null stands for a run without one. */
export function runEnvironments({ environments }: Settings): (string | null)[] {
  return [null, ...Object.keys(environments)];
}

/** The names of a model and of those that it falls back to in any environment. */
export function withFallbacks(settings: Settings, name: string): string[] {
  return [...new Set(runEnvironments(settings).flatMap((one) => fallbackChain(settings.models, name, one)))];
}

/** The models that may get a request to this name in an environment, in the order in which they are tried. */
export function modelsTried({ models }: Settings, name: string, environment: string | null): ModelSettings[] {
  return fallbackChain(models, name, environment).map((one) => modelIn(models, one, environment));
}

/**
 * Maps the name of each model that counts against a `max_cost` in these definitions to one agent that has such a limit.
 * A limit covers the agent's own model, and those of all that it or its judge calls.
 */
export function modelsUnderMaxCost(
  definitions: Definition[],
  find: (ref: Ref) => Definition | undefined,
): Map<string, AgentAction> {
  const found = new Map<string, AgentAction>();
  const visited = new Set<Definition>();
  for (const limited of definitions.flatMap(agentsIn).filter(({ maxCost }) => maxCost !== undefined)) {
    const actions = [limited, ...flattenSteps(limited.steps).map(({ action }) => action)];
    // The loop also visits the actions that it appends.
    for (const action of actions) {
      if (action.kind === 'agent' && !found.has(action.model)) found.set(action.model, limited);
      const callee = action.kind === 'call' ? find(action.target) : undefined;
      if (!callee || visited.has(callee)) continue;
      visited.add(callee);
      for (const step of allSteps(callee)) actions.push(step.action);
    }
  }
  return found;
}

/** The key of a limit in tenon.yaml that covers every model in use, if one is set. */
export function catalogCostLimit({ limits }: Settings): 'cost_per_run' | 'cost_per_day' | undefined {
  if (limits.costPerRun !== undefined) return 'cost_per_run';
  return limits.costPerDay === undefined ? undefined : 'cost_per_day';
}
