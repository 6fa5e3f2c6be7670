import { type Expr, fieldOf, visitExpr } from '../../expr/tree.ts';
import type { Definition } from '../../plan/definition.ts';
import { expressionsOfVariants } from '../../plan/model.ts';
import { ALWAYS_SECRET } from '../../plan/plan.ts';
import { expressionsOfServer, secretsOfSettings } from '../../plan/settings.ts';
import { expressionsOfTrigger, triggersOf } from '../../plan/trigger.ts';
import type { Reporter } from '../diagnostics/diagnostic.ts';
import type { TrackedCatalog } from '../draft.ts';
import { expressionsOfImplementation } from '../lower/tool.ts';

/**
 * Reports `env.NAME` where NAME is declared as a secret anywhere in the catalog. The runtime removes every secret from
 * `env`, so the expression would never get a value.
 */
export function checkVariables(catalog: TrackedCatalog, report: Reporter): void {
  const { settings } = catalog.plan;
  const owners = new Map<string, string>();
  for (const { kind, name, secrets } of catalog.summaries()) {
    for (const secret of secrets ?? []) owners.set(secret, `the ${kind} \`${name}\``);
  }
  for (const name of secretsOfSettings(settings)) owners.set(name, 'tenon.yaml');
  for (const name of ALWAYS_SECRET) owners.set(name, 'Tenon itself');

  const check = (node: Expr): void => {
    const name = fieldOf('env', node);
    const owner = name && owners.get(name);
    if (!owner) return;
    report({
      code: 'secret-in-env',
      at: catalog.origins.of(node),
      message: `\`env.${name}\` is never set, because ${name} is a secret of ${owner}.`,
      hint: `Read it as \`secrets.${name}\`, or give the secret a variable of its own.`,
    });
  };
  const readers = catalog.summaries().filter(({ envReads }) => envReads?.some((name) => owners.has(name)));
  const expressions = [
    ...readers.flatMap(({ key }) => expressionsWithEnv(catalog.definition(key))),
    ...Object.values(settings.models).flatMap(expressionsOfVariants),
    ...Object.values(settings.servers).flatMap(expressionsOfServer),
  ];
  for (const expr of expressions) if (expr) visitExpr(expr, check);
}

/** Returns the expressions of a definition that are allowed to read `env`. */
export function expressionsWithEnv(definition: Definition): (Expr | undefined)[] {
  if (definition.kind === 'tool') return expressionsOfImplementation(definition.implementation);
  return triggersOf(definition).flatMap(expressionsOfTrigger);
}
