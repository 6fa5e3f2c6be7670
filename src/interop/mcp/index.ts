// Turns the tools that an MCP server lists into tool definitions, either new ones or updates to earlier imports.
import { parse } from 'yaml';
import type { DraftPlan } from '../../compiler/index.ts';
import { byCodeUnit, isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { caseFoldName, type Schema } from '../../plan/reference.ts';
import type { AdvertisedTool } from '../../plan/settings.ts';
import { UserError } from '../../plan/user-error.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { ImportedDefinition } from '../definitions.ts';
import { safeNames } from '../names.ts';
import type { ServerTool } from './list-tools.ts';

/** A tool that the catalog already has for the server, paired with what the server now says about it. */
export interface ExistingMcpTool {
  tool: Tool;
  /** The server's name for it. */
  remoteName: string;
  file: string;
  written: JsonObject;
  /** The tool as the server lists it. It is absent if the server no longer has the tool. */
  serverTool?: ServerTool;
  /** The keys as the server now advertises them, without those that the catalog decides. */
  advertised: AdvertisedTool;
}

export function existingMcpTools(
  tree: SourceTree,
  draft: DraftPlan,
  server: string,
  serverTools: ServerTool[],
): ExistingMcpTool[] {
  const byName = new Map(serverTools.map((one) => [one.name, one]));
  return draft.plan.definitions().flatMap((tool): ExistingMcpTool | [] => {
    if (tool.kind !== 'tool' || tool.implementation.via !== 'mcp' || tool.implementation.server !== server) return [];
    const { file } = draft.origins.of(tool);
    const written: JsonObject = parse(String(tree.read(file)), { merge: true, maxAliasCount: -1 });
    const remoteName = tool.implementation.tool;
    const serverTool = byName.get(remoteName);
    const advertised = serverTool ? toAdvertisedTool(serverTool) : {};
    for (const key of serverTool ? unstatedKeysOf(serverTool) : [])
      if ([written[UNSTATED_KEY]].flat().includes(key)) delete advertised[key];
    return { tool, remoteName, file, written, serverTool, advertised };
  });
}

/** Returns a function that gives the catalog's name for each of a server's tools. */
export function localNames(serverTools: ServerTool[], prefix: string): (tool: ServerTool) => string {
  const names = safeNames(serverTools.map(({ name }) => prefix + name));
  return ({ name }) => names.get(prefix + name) as string;
}

export function newTools(
  draft: DraftPlan,
  server: string,
  tools: ServerTool[],
  nameOf: (tool: ServerTool) => string,
): ImportedDefinition[] {
  const taken = new Set(
    draft.plan.definitions().flatMap(({ kind, name }) => (kind === 'tool' ? caseFoldName(name) : [])),
  );
  const clashes = tools.map(nameOf).filter((name) => taken.has(caseFoldName(name)));
  if (clashes.length > 0) {
    const advice = `Give the new ones a prefix, such as --prefix ${server}_, or choose with --only.`;
    throw new UserError(`Nothing was written: the catalog has other tools named ${clashes.join(', ')}. ${advice}`);
  }
  return tools
    .map((tool): ImportedDefinition => {
      const { input, output, ...heading } = toAdvertisedTool(tool);
      const content = { ...heading, mcp: { server, tool: tool.name }, ...unstatedEntry(tool), input, output };
      return { kind: 'tool', name: nameOf(tool), group: server, content };
    })
    .sort((a, b) => byCodeUnit(a.name, b.name));
}

/** Updates these keys of a tool's file to what the server advertises. Other keys and `x-sensitive` marks are kept. */
export function updatedTool(
  { tool, written, serverTool, advertised }: ExistingMcpTool,
  keys: (keyof AdvertisedTool)[],
): ImportedDefinition {
  const updated = keys.map((key) => [
    key,
    keepSensitiveMarks(advertised[key], isObject(tool[key]) ? tool[key] : undefined),
  ]);
  const content = { ...written, ...Object.fromEntries(updated), ...unstatedEntry(serverTool as ServerTool) };
  return { kind: 'tool', name: tool.name, content };
}

function unstatedEntry(tool: ServerTool): { [UNSTATED_KEY]: string[] | undefined } {
  const keys = unstatedKeysOf(tool);
  return { [UNSTATED_KEY]: keys.length > 0 ? keys : undefined };
}

function keepSensitiveMarks(updated: Json | undefined, old: Json | undefined): Json | undefined {
  if (Array.isArray(updated) && Array.isArray(old))
    return updated.map((item, at) => keepSensitiveMarks(item, old[at]) as Json);
  if (!isObject(updated) || !isObject(old)) return updated;
  const entries = Object.entries(updated).map(([key, value]) => [key, keepSensitiveMarks(value, old[key])]);
  return { ...Object.fromEntries(entries), ...('x-sensitive' in old && { 'x-sensitive': old['x-sensitive'] }) };
}

/**
 * This key of a tool's file lists the keys that the server gave no value for when it was imported. The catalog decides
 * those.
 */
const UNSTATED_KEY = 'x-mcp-unstated';

const BOUND = /^(exclusiveM|m)(in|ax)(imum|Length|Items|Properties)$/;

/** Converts a server's description of a tool to the keys of a tool definition. */
function toAdvertisedTool({ description, title, annotations, inputSchema, outputSchema }: ServerTool): AdvertisedTool {
  const { readOnlyHint, destructiveHint, idempotentHint } = annotations ?? {};
  return {
    description: description?.replaceAll('\r\n', '\n').trim() || title || undefined,
    effect: readOnlyHint ? 'read' : destructiveHint === false ? 'write' : 'destructive',
    idempotent: (idempotentHint && !readOnlyHint) || undefined,
    input: importSchema(inputSchema),
    output: outputSchema && importSchema(outputSchema),
  };
}

function unstatedKeysOf({ annotations, outputSchema }: ServerTool): (keyof AdvertisedTool)[] {
  const { readOnlyHint, destructiveHint, idempotentHint } = annotations ?? {};
  const isSilent = [readOnlyHint, destructiveHint, idempotentHint].every((hint) => hint === undefined);
  return [...(isSilent ? (['effect', 'idempotent'] as const) : []), ...(outputSchema ? [] : (['output'] as const))];
}

function importSchema(schema: object): Schema {
  return JSON.parse(JSON.stringify(schema), (key, value: Json) => {
    // The bounds of a 64-bit integer arrive as text. They are dropped, since no number that can be sent exceeds them.
    if (BOUND.test(key) && typeof value === 'string' && /^-?\d{16}/.test(value)) return undefined;
    // A server must not be able to mark data as not sensitive.
    return key === 'x-sensitive' && value === false ? undefined : value;
  });
}
