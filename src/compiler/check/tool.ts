// Type-checks the expressions in a tool's definition: its lock and its HTTP request.
import type { Expr } from '../../expr/tree.ts';
import { assertNever } from '../../expr/value.ts';
import { expressionsOfRequest, type HttpImplementation, type Tool } from '../../plan/definition.ts';
import { ABSENT, BOOLEAN, listOf, NULL, NUMBER, STRING, type Type, unionOf } from '../../types/index.ts';
import { checkAssignable } from './assignability.ts';
import type { CatalogContext } from './context.ts';
import { checkText, TypeScope, typeOfExpr } from './expression/index.ts';
import { rootTypesOf } from './root-names.ts';
import { checkSettingName, envAndSecretsTypes } from './settings.ts';

const SCALAR = unionOf([STRING, NUMBER, BOOLEAN, NULL]);
/** The type of `query`, `headers` and `form`. A null or absent value is left out, and a list repeats its name. */
const NAME_VALUE_PAIRS = unionOf([
  { kind: 'object', fields: new Map(), rest: unionOf([SCALAR, listOf(SCALAR)]) },
  NULL,
  ABSENT,
]);

export function checkTool(catalog: CatalogContext, tool: Tool): void {
  const { implementation, lock } = tool;
  if (lock) checkText(typeOfExpr(lock, TypeScope.of(rootTypesOf(catalog, tool)), catalog), lock, catalog);
  switch (implementation.via) {
    case 'http':
      if (!catalog.origins.isBroken(implementation)) checkRequest(catalog, tool, implementation);
      break;
    case 'mcp':
      checkSettingName(catalog, 'server', implementation.server, implementation);
      break;
    case 'handler':
    case 'command':
      // These hold no expressions.
      break;
    default:
      assertNever(implementation);
  }
}

function checkRequest(catalog: CatalogContext, tool: Tool, http: HttpImplementation): void {
  const { url, query, headers, json, form } = http;
  const scope = TypeScope.of({
    ...rootTypesOf(catalog, tool),
    ...envAndSecretsTypes(expressionsOfRequest(http), tool.secrets),
  });
  const checkKey = (expr: Expr, expected: Type, key: string): void =>
    checkAssignable(catalog, { expr, type: typeOfExpr(expr, scope, catalog) }, expected, {
      role: 'value',
      owner: `\`${key}\``,
    });
  checkKey(url, STRING, 'url');
  for (const [key, pairs] of Object.entries({ query, headers, form }))
    if (pairs) checkKey(pairs, NAME_VALUE_PAIRS, key);
  if (json) typeOfExpr(json, scope, catalog);
}
