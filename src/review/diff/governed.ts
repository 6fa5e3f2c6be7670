import type { Expr } from '../../expr/tree.ts';
import { varsRead } from '../../plan/expressions.ts';
import type { Ref } from '../../plan/reference.ts';
import { expressionsOfModel, expressionsOfServer, policyCovers } from '../../plan/settings.ts';
import { allSteps } from '../../plan/walk.ts';
import type { CatalogChange } from './report.ts';
import type { DiffSides } from './sides.ts';

/** A definition that depends on a policy, a model or a server that changed or that reads a changed variable. */
export interface SettingDependent {
  definition: Ref;
  setting: Pick<CatalogChange, 'kind' | 'name'>;
  step?: string;
}

export function findSettingDependents(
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
    .filter(([name, model]) => differs('model', name, expressionsOfModel(model)))
    .map(([name]) => name);
  const servers = Object.entries(head.plan.settings.servers)
    .filter(([name, server]) => differs('server', name, expressionsOfServer(server)))
    .map(([name]) => name);
  if (policies.length + models.length + servers.length === 0) return [];

  return head.plan.definitions().flatMap((definition): SettingDependent[] => {
    if (definition.kind === 'tool') {
      const names = new Set(policies.filter((policy) => policyCovers(policy, definition)).map(({ name }) => name));
      const { implementation: run } = definition;
      const usedServers = servers.filter((name) => run.via === 'mcp' && run.server === name);
      return [
        ...[...names].map((name): SettingDependent => ({ definition, setting: { kind: 'policy', name } })),
        ...usedServers.map((name): SettingDependent => ({ definition, setting: { kind: 'server', name } })),
      ];
    }
    return allSteps(definition).flatMap(({ id, action }) =>
      action.kind === 'agent' && models.includes(action.model)
        ? { definition, setting: { kind: 'model', name: action.model }, step: id }
        : [],
    );
  });
}
