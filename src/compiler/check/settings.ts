import { type Expr, fieldsRead } from '../../expr/tree.ts';
import type { Tool } from '../../plan/definition.ts';
import { expressionsOfServer, type Policy } from '../../plan/settings.ts';
import { NULL, objectOf, STRING, type Type, unionOf } from '../../types/index.ts';
import { childPlace, didYouMean, type RawDiagnostic } from '../diagnostics/diagnostic.ts';
import { checkAssignable } from './assignability.ts';
import type { CatalogContext } from './context.ts';
import { checkCondition, TypeScope, typeOfExpr } from './expression/index.ts';
import { rootTypesOf } from './root-names.ts';

export function checkModels(catalog: CatalogContext): void {
  for (const { model, url, apiKey, headers, secrets } of Object.values(catalog.plan.settings.models)) {
    const check = settingChecker(catalog, [model, url, apiKey, headers], secrets);
    for (const [key, expr] of Object.entries({ model, url, api_key: apiKey })) check(key, expr, STRING);
    check('headers', headers, STRING_MAP);
  }
}

export function checkServers(catalog: CatalogContext): void {
  for (const server of Object.values(catalog.plan.settings.servers)) {
    const check = settingChecker(catalog, expressionsOfServer(server), server.secrets);
    for (const word of server.command ?? []) if (!('file' in word)) check('command', word, STRING);
    check('env', server.env, STRING_MAP);
    check('url', server.url, STRING);
    check('headers', server.headers, STRING_MAP);
  }
}

export const AS_REPLACEMENT = ', which succeeds a tool that it names';
const STRING_OR_NULL = unionOf([STRING, NULL]);
const CALLER = objectOf({ workflow: STRING_OR_NULL, agent: STRING_OR_NULL, rationale: STRING_OR_NULL });

/** Checks a policy's condition against the input of one tool that the policy covers, and returns the diagnostics. */
export function checkPolicy(catalog: CatalogContext, policy: Policy, tool: Tool): RawDiagnostic[] {
  const diagnostics: RawDiagnostic[] = [];
  const scope = TypeScope.of({ ...rootTypesOf(catalog, tool), caller: CALLER });
  const how = policy.successors.includes(tool.name) ? AS_REPLACEMENT : '';
  const related = [{ at: catalog.origins.of(tool), message: `The policy is checked against \`${tool.name}\`${how}.` }];
  const report = (diagnostic: RawDiagnostic): void => void diagnostics.push({ ...diagnostic, related });
  if (policy.if) checkCondition(policy.if, scope, { ...catalog, report });
  return diagnostics;
}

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
