import { SIZE_LIMIT, WORK_LIMIT } from '../expr/budget.ts';
import type { Expr } from '../expr/tree.ts';
import { assertNever, type JsonObject, ownField } from '../expr/value.ts';
import type { Effect, Implementation, Tool } from './definition.ts';

export interface Settings {
  vars: JsonObject;
  /** Each environment's complete variables: the compiler has laid it over `vars`. */
  environments: Record<string, JsonObject>;
  limits: Limits;
  models: Record<string, ModelSettings>;
  servers: Record<string, McpServerSettings>;
  policies: Policy[];
}

export interface Limits {
  /** Steps in a run, `undo` aside. */
  steps: number;
  /** An input, one call's result, a request or response body. */
  valueBytes: number;
  /** The work that one expression may do. */
  expressionWork: number;
}

export const DEFAULT_LIMITS: Limits = { steps: 1_000_000, valueBytes: SIZE_LIMIT, expressionWork: WORK_LIMIT };

export function varsOf({ vars, environments }: Settings, environment: string | null): JsonObject {
  return (environment !== null && environments[environment]) || vars;
}

/** The secrets that tenon.yaml reads. */
export function secretsOfSettings({ models, servers }: Settings): string[] {
  return [...Object.values(models), ...Object.values(servers)].flatMap(({ secrets }) => secrets);
}

export const PROVIDERS = ['openai-compatible', 'anthropic'] as const;
export type Provider = (typeof PROVIDERS)[number];

/** An entry of `models`. Its expressions read `vars`, `env` and `secrets`. */
export interface ModelSettings {
  provider: Provider;
  model: Expr;
  url?: Expr;
  apiKey?: Expr;
  headers?: Expr;
  options?: JsonObject;
  timeout: number;
  /** How often a request is tried while its failure is one that may pass. */
  attempts: number;
  secrets: string[];
}

/** The name among a bundle's handlers of a client that Tenon brings. No path in a catalog looks like it. */
export function clientPath(name: string): string {
  return `/${name}`;
}

export function expressionsOfModel({ model, url, apiKey, headers }: ModelSettings): (Expr | undefined)[] {
  return [model, url, apiKey, headers];
}

/** An entry of `servers`. It has a `command` or a `url`. Its expressions read `vars`, `env` and `secrets`. */
export interface McpServerSettings {
  command?: (Expr | { file: string })[];
  env?: Expr;
  url?: Expr;
  headers?: Expr;
  /** Paths from the catalog's root, with `/`. */
  files: string[];
  secrets: string[];
}

/** What a server says of one of its tools. */
export type AdvertisedTool = Partial<Pick<Tool, 'description' | 'effect' | 'idempotent' | 'input' | 'output'>>;

export const MCP_CLIENT = 'mcp';

export function expressionsOfServer({
  command = [],
  env,
  url,
  headers,
}: Omit<McpServerSettings, 'secrets'>): (Expr | undefined)[] {
  return [...command.flatMap((word) => ('file' in word ? [] : word)), env, url, headers];
}

export function serverNamed({ servers }: Settings, name: string): McpServerSettings | undefined {
  return ownField(servers, name);
}

export function serverOf(
  settings: Settings,
  { implementation }: Pick<Tool, 'implementation'>,
): McpServerSettings | undefined {
  return implementation.via === 'mcp' ? serverNamed(settings, implementation.server) : undefined;
}

/**
 * The command line of the process that runs a tool, which is the tool's own or its MCP server's. Arguments that are
 * files of the catalog are kept, and the others become undefined.
 */
export function commandFiles(settings: Settings, tool: Pick<Tool, 'implementation'>): ({ file: string } | undefined)[] {
  const words = commandLineOf(settings, tool.implementation);
  return words.map((word) => (typeof word === 'object' && 'file' in word ? word : undefined));
}

function commandLineOf(settings: Settings, implementation: Implementation): (string | Expr | { file: string })[] {
  switch (implementation.via) {
    case 'command':
      return implementation.argv;
    case 'mcp':
      return serverNamed(settings, implementation.server)?.command ?? [];
    case 'handler':
    case 'http':
      return [];
    default:
      return assertNever(implementation);
  }
}

/** From the strongest to the weakest. */
export const DECISIONS = ['deny', 'approve', 'allow'] as const;
export type Decision = (typeof DECISIONS)[number];

export interface Policy {
  name: string;
  /** The names and globs as written, and one regular expression for them all. */
  tools?: { written: string[]; pattern: string };
  effects?: Effect[];
  /** The tools that it covers only because they succeed one that it names. */
  successors: string[];
  /** Reads `input`, `vars`, `run` and `caller`. */
  if?: Expr;
  decision: Decision;
  approvers?: string[];
  reason?: string;
}

/** Whether a policy judges the calls of a tool, which may be of another release. */
export function policyCovers(
  { tools, effects, successors }: Policy,
  { name, effect }: Pick<Tool, 'name' | 'effect'>,
): boolean {
  const isNamed = !tools || new RegExp(tools.pattern).test(name);
  return (isNamed && (!effects || effects.includes(effect))) || successors.includes(name);
}
