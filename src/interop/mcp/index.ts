import { parse } from 'yaml';
import type { DraftPlan } from '../../compiler/index.ts';
import { byCodeUnit, isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { caseFoldName } from '../../plan/reference.ts';
import type { AdvertisedTool } from '../../plan/settings.ts';
import { UserError } from '../../plan/user-error.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { Imported } from '../imported.ts';
import { safeNames } from '../names.ts';
import type { ServerTool } from './live.ts';
import { statementOf, UNSTATED, unstatedOf } from './statement.ts';

/** A tool of the catalog that calls the server. */
export interface Standing {
  tool: Tool;
  /** The server's name for it. */
  remote: string;
  file: string;
  written: JsonObject;
  /** Absent if the server no longer has it. */
  live?: ServerTool;
  /** What the server says now, less the keys that are the catalog's to decide. */
  stated: AdvertisedTool;
}

export function standingTools(tree: SourceTree, draft: DraftPlan, server: string, offered: ServerTool[]): Standing[] {
  const byName = new Map(offered.map((one) => [one.name, one]));
  return draft.plan.definitions().flatMap((tool): Standing | [] => {
    if (tool.kind !== 'tool' || tool.implementation.via !== 'mcp' || tool.implementation.server !== server) return [];
    const { file } = draft.origins.of(tool);
    const written: JsonObject = parse(String(tree.read(file)), { merge: true, maxAliasCount: -1 });
    const remote = tool.implementation.tool;
    const live = byName.get(remote);
    const stated = live ? statementOf(live) : {};
    for (const key of live ? unstatedOf(live) : []) if ([written[UNSTATED]].flat().includes(key)) delete stated[key];
    return { tool, remote, file, written, live, stated };
  });
}

/** The catalog's name for each of a server's tools. */
export function localNames(offered: ServerTool[], prefix: string): (tool: ServerTool) => string {
  const names = safeNames(offered.map(({ name }) => prefix + name));
  return ({ name }) => names.get(prefix + name) as string;
}

export function newTools(
  draft: DraftPlan,
  server: string,
  tools: ServerTool[],
  nameOf: (tool: ServerTool) => string,
): Imported[] {
  const taken = new Set(
    draft.plan.definitions().flatMap(({ kind, name }) => (kind === 'tool' ? caseFoldName(name) : [])),
  );
  const clashes = tools.map(nameOf).filter((name) => taken.has(caseFoldName(name)));
  if (clashes.length > 0) {
    const advice = `Give the new ones a prefix, such as --prefix ${server}_, or choose with --only.`;
    throw new UserError(`Nothing was written: the catalog has other tools named ${clashes.join(', ')}. ${advice}`);
  }
  return tools
    .map((tool): Imported => {
      const { input, output, ...heading } = statementOf(tool);
      const content = { ...heading, mcp: { server, tool: tool.name }, ...unstatedKey(tool), input, output };
      return { kind: 'tool', name: nameOf(tool), group: server, content };
    })
    .sort((a, b) => byCodeUnit(a.name, b.name));
}

/** The file with these keys as the server states them. Its other keys and its marks of sensitive data stay. */
export function updatedTool({ tool, written, live, stated }: Standing, keys: (keyof AdvertisedTool)[]): Imported {
  const fresh = keys.map((key) => [key, withMarks(stated[key], isObject(tool[key]) ? tool[key] : undefined)]);
  const content = { ...written, ...Object.fromEntries(fresh), ...unstatedKey(live as ServerTool) };
  return { kind: 'tool', name: tool.name, content };
}

function unstatedKey(tool: ServerTool): { [UNSTATED]: string[] | undefined } {
  const keys = unstatedOf(tool);
  return { [UNSTATED]: keys.length > 0 ? keys : undefined };
}

function withMarks(fresh: Json | undefined, old: Json | undefined): Json | undefined {
  if (Array.isArray(fresh) && Array.isArray(old)) return fresh.map((item, at) => withMarks(item, old[at]) as Json);
  if (!isObject(fresh) || !isObject(old)) return fresh;
  const entries = Object.entries(fresh).map(([key, value]) => [key, withMarks(value, old[key])]);
  return { ...Object.fromEntries(entries), ...('x-sensitive' in old && { 'x-sensitive': old['x-sensitive'] }) };
}
