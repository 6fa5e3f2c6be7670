import { readFileSync } from 'node:fs';
import type { Plan } from '../../plan/plan.ts';
import { clientPath, MCP_CLIENT } from '../../plan/settings.ts';
import { allSteps } from '../../plan/walk.ts';

/** Statements that add to `__handlers` the prebuilt clients that the plan uses. Each runs only when first called. */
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
  const providers = actions.flatMap((action) => (action.kind === 'agent' && models[action.model]?.provider) || []);
  return [...new Set(providers)].sort();
}
