import { fieldsRead } from '../../expr/reads.ts';
import type { Expr } from '../../expr/tree.ts';
import { objectOf, STRING, type Type } from '../../types/index.ts';
import { childPlace } from '../diagnostics/finding.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import { checkAssignable } from './assignability.ts';
import type { CatalogContext } from './context.ts';
import { TypeScope, typeOfExpr } from './expression/index.ts';

/** The types of `env` and `secrets`. What is read by name is there, or else the call fails before anything is sent. */
export function envAndSecretsTypes(expressions: (Expr | undefined)[], secrets: string[]): { env: Type; secrets: Type } {
  const texts = (names: string[]): Map<string, Type> => new Map(names.map((name) => [name, STRING]));
  return {
    env: { kind: 'object', fields: texts(fieldsRead('env', expressions)), rest: STRING },
    secrets: objectOf(texts(secrets)),
  };
}

export const STRING_MAP: Type = { kind: 'object', fields: new Map(), rest: STRING };

/** Checks the keys of one model or server, which between them hold these expressions. */
export function settingChecker(
  catalog: CatalogContext,
  expressions: (Expr | undefined)[],
  secrets: string[],
): (key: string, expr: Expr | undefined, expected: Type) => void {
  const scope = TypeScope.of({ vars: catalog.vars, ...envAndSecretsTypes(expressions, secrets) });
  return (key, expr, expected) => {
    if (!expr) return;
    checkAssignable(catalog, { expr, type: typeOfExpr(expr, scope, catalog) }, expected, {
      role: 'value',
      owner: `\`${key}\``,
    });
  };
}

export function checkSettingName(
  { plan, origins, report }: CatalogContext,
  kind: 'model' | 'server',
  name: string,
  user: object,
): void {
  const section = plan.settings[`${kind}s`];
  if (Object.hasOwn(section, name) || origins.isBroken(section)) return;
  report({
    code: 'unknown-reference',
    at: childPlace(origins.of(user), kind),
    message: `There is no ${kind} \`${name}\`.`,
    hint: `Name it under \`${kind}s\` in tenon.yaml.`,
    ...didYouMean(name, Object.keys(section)),
  });
}
