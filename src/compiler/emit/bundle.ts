import { readFileSync } from 'node:fs';
import { reachable } from '../../plan/collections.ts';
import { type ModelSettings, variantsOf } from '../../plan/model.ts';
import type { Plan } from '../../plan/plan.ts';
import { SOURCE_MAP_PREFIX } from '../../plan/release.ts';
import { clientPath, MCP_CLIENT } from '../../plan/settings.ts';
import { allSteps } from '../../plan/walk.ts';
import type { CatalogCode } from '../code/catalog-code.ts';

/**
 * The prebuilt engine, which defines `require` and `__engine`. scripts/build.ts writes it beside the command's code.
 */
const ENGINE = new URL('./engine.txt', import.meta.url);

const START = 'const __release=await __engine.boot(import.meta.url,__handlers);export const open=__release.open;\n';

/**
 * Returns the text of a release's runtime.mjs: the prebuilt engine, followed by the handlers in a scope of their own.
 */
export async function bundleText(plan: Plan, code: CatalogCode, directory: string): Promise<string> {
  const engine = `${readFileSync(ENGINE, 'utf8')}let __handlers={};\n`;
  const end = clientsText(plan) + START;
  if (code.handlers.length === 0) return engine + end;
  const { bundleHandlers } = await import('./handler-bundle.ts');
  const { text, sources, mappings } = await bundleHandlers(code, directory);
  // CommonJS packages expect these two names.
  const before = `${engine}{const __filename=import.meta.filename,__dirname=import.meta.dirname;(function(){\n`;
  const map = { version: 3, sources, names: [], mappings: ';'.repeat(before.split('\n').length - 1) + mappings };
  return `${before}${text}})()}\n${end}${SOURCE_MAP_PREFIX}${Buffer.from(JSON.stringify(map)).toString('base64')}\n`;
}

/**
 * Returns statements that add the prebuilt model and MCP clients that the plan uses to `__handlers`. A client is
 * evaluated when it is first called.
 */
export function clientsText(plan: Plan): string {
  const loaders = [...providersUsed(plan), ...(usesServers(plan) ? [MCP_CLIENT] : [])].map((name) => {
    const text = readFileSync(new URL(`./client-${name}.txt`, import.meta.url), 'utf8');
    return `__handlers[${JSON.stringify(clientPath(name))}]=async()=>{${text}return __client};\n`;
  });
  return loaders.join('');
}

function usesServers(plan: Plan): boolean {
  return plan.definitions().some((tool) => tool.kind === 'tool' && tool.implementation.via === 'mcp');
}

function providersUsed(plan: Plan): string[] {
  const { models } = plan.settings;
  if (Object.keys(models).length === 0) return [];
  const actions = plan.definitions().flatMap((definition) => allSteps(definition).map(({ action }) => action));
  const named = actions.flatMap((action) => (action.kind === 'agent' ? action.model : []));
  const variants = (name: string): ModelSettings[] => (models[name] ? variantsOf(models[name]) : []);
  const used = reachable(named, (name) => variants(name).flatMap(({ fallback }) => fallback ?? []));
  return [...new Set([...used].flatMap(variants).map(({ provider }) => provider))].sort();
}
