import { type Expr, fieldOf, fieldsRead, visitExpr } from '../../expr/tree.ts';
import { type Definition, expressionsOfRequest } from '../../plan/definition.ts';
import { ALWAYS_SECRET, secretsOfDefinition } from '../../plan/plan.ts';
import { expressionsOfModel, expressionsOfServer, secretsOfSettings } from '../../plan/settings.ts';
import { expressionsOfTrigger, triggersOf } from '../../plan/trigger.ts';
import type { CatalogRule } from '../draft.ts';

/** `env` has no secret of the release, so a secret that one definition declares would be unset for all others. */
export const checkVariables: CatalogRule = ({ plan, origins }, report) => {
  const { settings } = plan;
  const owners = new Map<string, string>();
  for (const one of plan.definitions()) {
    for (const name of secretsOfDefinition(one)) owners.set(name, `the ${one.kind} \`${one.name}\``);
  }
  for (const name of secretsOfSettings(settings)) owners.set(name, 'tenon.yaml');
  for (const name of ALWAYS_SECRET) owners.set(name, 'Tenon itself');

  const check = (node: Expr): void => {
    const name = fieldOf('env', node);
    const owner = name && owners.get(name);
    if (!owner) return;
    report({
      code: 'secret-in-env',
      at: origins.of(node),
      message: `\`env.${name}\` is never set, because ${name} is a secret of ${owner}.`,
      hint: `Read it as \`secrets.${name}\`, or give the secret a variable of its own.`,
    });
  };
  const readers = [
    ...plan.definitions().flatMap(readersOfEnv),
    ...Object.values(settings.models).flatMap(expressionsOfModel),
    ...Object.values(settings.servers).flatMap(expressionsOfServer),
  ];
  for (const expr of readers) if (expr) visitExpr(expr, check);
};

/** All of a definition that this rule goes by. */
export function variablesOf(one: Definition): string[][] {
  return [secretsOfDefinition(one), fieldsRead('env', readersOfEnv(one))];
}

function readersOfEnv(one: Definition): (Expr | undefined)[] {
  if (one.kind !== 'tool') return triggersOf(one).flatMap(expressionsOfTrigger);
  return one.implementation.via === 'http' ? expressionsOfRequest(one.implementation) : [];
}
