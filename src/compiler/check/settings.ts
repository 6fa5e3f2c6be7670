// Type-checks the expressions in `tenon.yaml`: those of models, MCP servers and policies.
import { type Expr, fieldsRead } from '../../expr/tree.ts';
import type { Tool } from '../../plan/definition.ts';
import { variantsOf } from '../../plan/model.ts';
import { expressionsOfServer, type Policy } from '../../plan/settings.ts';
import { NULL, objectOf, STRING, type Type, unionOf } from '../../types/index.ts';
import { childPlace, didYouMean, type RawDiagnostic } from '../diagnostics/diagnostic.ts';
import { checkAssignable } from './assignability.ts';
import type { CatalogContext } from './context.ts';
import { checkCondition, TypeScope, typeOfExpr } from './expression/index.ts';
import { rootTypesOf } from './root-names.ts';

export function checkModels(catalog: CatalogContext): void {
  const variants = Object.values(catalog.plan.settings.models).flatMap(variantsOf);
  for (const { model, url, apiKey, headers, secrets } of variants) {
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

/** Added to a message when a policy covers a tool only because the tool replaces one that the policy names. */
export const AS_REPLACEMENT = ', which succeeds a tool that it names';
const STRING_OR_NULL = unionOf([STRING, NULL]);
const CALLER = objectOf({ workflow: STRING_OR_NULL, agent: STRING_OR_NULL, rationale: STRING_OR_NULL });

/** Checks a policy's condition against the input of one tool that the policy covers, and returns the diagnostics. */
export function checkPolicy(catalog: CatalogContext, policy: Policy, tool: Tool): RawDiagnostic[] {
  const diagnostics: RawDiagnostic[] = [];
  const scope = TypeScope.of({ ...rootTypesOf(catalog, tool), caller: CALLER });
  // `successors` is the stored name for the replacements of the deprecated tools that the policy names.
  const suffix = policy.successors.includes(tool.name) ? AS_REPLACEMENT : '';
  const related = [
    { at: catalog.origins.of(tool), message: `The policy is checked against \`${tool.name}\`${suffix}.` },
  ];
  const report = (diagnostic: RawDiagnostic): void => void diagnostics.push({ ...diagnostic, related });
  if (policy.if) checkCondition(policy.if, scope, { ...catalog, report });
  return diagnostics;
}

/**
 * Returns the types of `env` and `secrets`. A field that is read by name counts as present, because the call fails
 * before anything is sent if it is missing.
 */
export function envAndSecretsTypes(expressions: (Expr | undefined)[], secrets: string[]): { env: Type; secrets: Type } {
  const stringFields = (names: string[]): Map<string, Type> => new Map(names.map((name) => [name, STRING]));
  return {
    env: { kind: 'object', fields: stringFields(fieldsRead('env', expressions)), rest: STRING },
    secrets: objectOf(stringFields(secrets)),
  };
}

const STRING_MAP: Type = { kind: 'object', fields: new Map(), rest: STRING };

/** Makes a function that checks one key of a model or a server. `expressions` are those of all its keys. */
function settingChecker(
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

/** Reports a reference to a model or a server that `tenon.yaml` does not define. */
export function checkSettingName(
  { plan, origins, report }: CatalogContext,
  kind: 'model' | 'server',
  name: string,
  referringNode: object,
): void {
  const section = plan.settings[`${kind}s`];
  if (Object.hasOwn(section, name) || origins.isBroken(section)) return;
  report({
    code: 'unknown-reference',
    at: childPlace(origins.of(referringNode), kind),
    message: `There is no ${kind} \`${name}\`.`,
    hint: `Name it under \`${kind}s\` in tenon.yaml.`,
    ...didYouMean(name, Object.keys(section)),
  });
}
