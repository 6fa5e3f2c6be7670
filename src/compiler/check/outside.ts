import { fieldsRead } from '../../expr/reads.ts';
import type { Expr } from '../../expr/tree.ts';
import { objectOf, STRING, type Type } from '../../types/index.ts';
import { childPlace } from '../diagnostics/finding.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { Catalog } from './context.ts';
import { TypeScope, typeOf } from './expression/index.ts';
import { checkFit } from './fit.ts';

/** The types of `env` and `secrets`. What is read by name is there, or else the call fails before anything is sent. */
export function outsideRoots(expressions: (Expr | undefined)[], secrets: string[]): { env: Type; secrets: Type } {
  const texts = (names: string[]): Map<string, Type> => new Map(names.map((name) => [name, STRING]));
  return {
    env: { kind: 'object', fields: texts(fieldsRead('env', expressions)), rest: STRING },
    secrets: objectOf(texts(secrets)),
  };
}

export const TEXTS: Type = { kind: 'object', fields: new Map(), rest: STRING };

/** Checks the keys of one model or server, which between them hold these expressions. */
export function settingChecker(
  catalog: Catalog,
  expressions: (Expr | undefined)[],
  secrets: string[],
): (key: string, expr: Expr | undefined, expected: Type) => void {
  const scope = TypeScope.of({ vars: catalog.vars, ...outsideRoots(expressions, secrets) });
  return (key, expr, expected) => {
    if (!expr) return;
    checkFit(catalog, { expr, type: typeOf(expr, scope, catalog) }, expected, { role: 'value', owner: `\`${key}\`` });
  };
}

export function checkSettingName(
  { plan, origins, report }: Catalog,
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
