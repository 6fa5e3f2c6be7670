// Finds the definitions that a change affects indirectly, through a variable, a policy, a model, a server or a call.

import type { Expr } from '../../expr/tree.ts';
import { assertNever } from '../../expr/value.ts';
import type { Implementation } from '../../plan/definition.ts';
import { expressionsIn, varsRead } from '../../plan/expressions.ts';
import { expressionsOfVariants } from '../../plan/model.ts';
import { withFallbacks } from '../../plan/model-use.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { expressionsOfServer, policyCovers } from '../../plan/settings.ts';
import { allSteps } from '../../plan/walk.ts';
import type { DefinitionChange } from './definitions.ts';
import type { AffectedDefinition, CatalogChange } from './report.ts';
import type { DiffSides } from './sides.ts';

/**
 * Lists the definitions that depend on a changed setting, then those that call an affected or changed definition,
 * nearest first. New definitions are left out.
 */
export function findAffected(
  sides: DiffSides,
  changes: DefinitionChange[],
  settings: CatalogChange[],
  vars: Set<string>,
): AffectedDefinition[] {
  const { base, head } = sides;
  const affected = new Map<string, AffectedDefinition>();
  const entryOf = ({ kind, name }: Ref): AffectedDefinition => {
    const entry = affected.get(refKey({ kind, name })) ?? { kind, name, vars: [], settings: [], steps: [] };
    affected.set(refKey(entry), entry);
    return entry;
  };

  for (const definition of vars.size > 0 ? head.plan.definitions() : []) {
    for (const { expr, step } of base.plan.find(definition) ? expressionsIn(definition) : []) {
      const read = varsRead(expr, vars);
      if (read.length === 0) continue;
      const entry = entryOf(definition);
      entry.vars = [...new Set([...entry.vars, ...read])];
      if (step !== undefined) entry.steps.push(step);
    }
  }

  for (const { definition, setting, step } of findSettingDependents(sides, settings, vars)) {
    if (!base.plan.find(definition)) continue;
    const entry = entryOf(definition);
    if (!entry.settings.some(({ name }) => name === setting.name)) entry.settings.push(setting);
    if (step !== undefined) entry.steps.push(step);
  }

  // A new definition affects nobody: each of its callers had to change in order to call it.
  const starts: Ref[] = [...changes.filter(({ action }) => action !== 'added'), ...affected.values()];
  const changedOrAffected = new Map([...starts, ...head.calls.callersOf(...starts)].map((ref) => [refKey(ref), ref]));
  for (const { kind, name } of changedOrAffected.values()) {
    for (const { caller, step } of head.calls.callsTo({ kind, name })) {
      if (!base.plan.find(caller)) continue;
      const entry = entryOf(caller);
      entry.via ??= { kind, name };
      entry.steps.push(step.id);
    }
  }
  return [...affected.values()].map((entry) => ({ ...entry, steps: [...new Set(entry.steps)] }));
}

/** A definition that depends on a policy, a model or a server that changed or that reads a changed variable. */
interface SettingDependent {
  definition: Ref;
  setting: Pick<CatalogChange, 'kind' | 'name'>;
  step?: string;
}

function findSettingDependents(
  { base, head }: DiffSides,
  settings: CatalogChange[],
  vars: Set<string>,
): SettingDependent[] {
  const differs = (kind: CatalogChange['kind'], name: string, reads: (Expr | undefined)[]): boolean =>
    settings.some((change) => change.kind === kind && change.name === name) ||
    reads.some((expr) => expr && varsRead(expr, vars).length > 0);
  const policies = [base, head]
    .flatMap(({ plan }) => plan.settings.policies)
    .filter((policy) => differs('policy', policy.name, [policy.if]));
  const models = Object.entries(head.plan.settings.models)
    .filter(([name, model]) => differs('model', name, expressionsOfVariants(model)))
    .map(([name]) => name);
  const servers = Object.entries(head.plan.settings.servers)
    .filter(([name, server]) => differs('server', name, expressionsOfServer(server)))
    .map(([name]) => name);
  if (policies.length + models.length + servers.length === 0) return [];

  return head.plan.definitions().flatMap((definition): SettingDependent[] => {
    if (definition.kind === 'tool') {
      const names = new Set(policies.filter((policy) => policyCovers(policy, definition)).map(({ name }) => name));
      const usedServers = servers.filter((name) => name === serverOf(definition.implementation));
      return [
        ...[...names].map((name): SettingDependent => ({ definition, setting: { kind: 'policy', name } })),
        ...usedServers.map((name): SettingDependent => ({ definition, setting: { kind: 'server', name } })),
      ];
    }
    return allSteps(definition).flatMap(({ id, action }) =>
      (action.kind === 'agent' ? withFallbacks(head.plan.settings, action.model) : [])
        .filter((name) => models.includes(name))
        .map((name): SettingDependent => ({ definition, setting: { kind: 'model', name }, step: id })),
    );
  });
}

/** Returns the name of the entry under `servers` that a tool uses, if any. */
function serverOf(implementation: Implementation): string | undefined {
  switch (implementation.via) {
    case 'mcp':
      return implementation.server;
    case 'handler':
    case 'command':
    case 'http':
      return undefined;
    default:
      return assertNever(implementation);
  }
}
