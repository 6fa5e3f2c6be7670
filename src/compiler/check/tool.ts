import type { Expr } from '../../expr/tree.ts';
import { expressionsOfRequest, type HttpImplementation, type Tool } from '../../plan/definition.ts';
import { ABSENT, BOOLEAN, listOf, NULL, NUMBER, STRING, type Type, unionOf } from '../../types/index.ts';
import type { Catalog } from './context.ts';
import { checkText, TypeScope, typeOf } from './expression/index.ts';
import { checkFit } from './fit.ts';
import { checkSettingName, outsideRoots } from './outside.ts';
import { rootsOf } from './roots.ts';

const SCALAR = unionOf([STRING, NUMBER, BOOLEAN, NULL]);
/** Null and absent values are left out of a request, and a list repeats its name. */
const PAIRS = unionOf([{ kind: 'object', fields: new Map(), rest: unionOf([SCALAR, listOf(SCALAR)]) }, NULL, ABSENT]);

export function checkTool(catalog: Catalog, tool: Tool): void {
  const { implementation, lock } = tool;
  if (lock) checkText(typeOf(lock, TypeScope.of(rootsOf(catalog, tool)), catalog), lock, catalog);
  if (implementation.via === 'mcp') checkSettingName(catalog, 'server', implementation.server, implementation);
  if (implementation.via === 'http' && !catalog.origins.isBroken(implementation))
    checkRequest(catalog, tool, implementation);
}

function checkRequest(catalog: Catalog, tool: Tool, http: HttpImplementation): void {
  const { url, query, headers, json, form } = http;
  const scope = TypeScope.of({ ...rootsOf(catalog, tool), ...outsideRoots(expressionsOfRequest(http), tool.secrets) });
  const checkKey = (expr: Expr, expected: Type, key: string): void =>
    checkFit(catalog, { expr, type: typeOf(expr, scope, catalog) }, expected, { role: 'value', owner: `\`${key}\`` });
  checkKey(url, STRING, 'url');
  for (const [key, pairs] of Object.entries({ query, headers, form })) if (pairs) checkKey(pairs, PAIRS, key);
  if (json) typeOf(json, scope, catalog);
}
