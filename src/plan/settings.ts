// The compiled form of tenon.yaml: variables, limits, models, MCP servers and policies.
import { SIZE_LIMIT, WORK_LIMIT } from '../expr/budget.ts';
import type { Expr } from '../expr/tree.ts';
import { assertNever, type JsonObject, ownField } from '../expr/value.ts';
import type { Effect, Implementation, Tool } from './definition.ts';
import { type ModelSettings, variantsOf } from './model.ts';

export interface Settings {
  vars: JsonObject;
  /** The complete variables of each environment. The compiler has already merged them with `vars`. */
  environments: Record<string, JsonObject>;
  limits: Limits;
  models: Record<string, ModelSettings>;
  servers: Record<string, McpServerSettings>;
  policies: Policy[];
  rollout?: RolloutSettings;
}

/** How a release is tried on a part of the new runs before it becomes active. */
export interface RolloutSettings {
  /** The percentage of new runs that start on it. */
  share: number;
  /** It is promoted once this many of its runs have ended, or after `duration` milliseconds. */
  runs: number;
  duration: number;
}

export const DEFAULT_ROLLOUT: RolloutSettings = { share: 5, runs: 200, duration: 86_400_000 };

export interface Limits {
  /** The maximum number of steps in a run, not counting those of an `undo`. */
  steps: number;
  /** The maximum size of an input, a call's result, or the body of a request or a response. */
  valueBytes: number;
  /** The work that one expression may do. */
  expressionWork: number;
  /** The most that the models of one run may cost, in the currency of their prices. */
  costPerRun?: number;
  /** The most that the models of all runs may cost in one day, which starts at midnight UTC. */
  costPerDay?: number;
}

export const DEFAULT_LIMITS: Limits = { steps: 1_000_000, valueBytes: SIZE_LIMIT, expressionWork: WORK_LIMIT };

export function varsOf({ vars, environments }: Settings, environment: string | null): JsonObject {
  return (environment !== null && environments[environment]) || vars;
}

/** The secrets that tenon.yaml reads. */
export function secretsOfSettings({ models, servers }: Settings): string[] {
  return [...Object.values(models).flatMap(variantsOf), ...Object.values(servers)].flatMap(({ secrets }) => secrets);
}

/**
 * The key of a built-in client in a bundle's table of handlers. It starts with `/`, so no catalog path can equal it.
 */
export function clientPath(name: string): string {
  return `/${name}`;
}

/**
 * An entry of `servers`. It has either a `command` or a `url`. Its expressions can read `vars`, `env` and `secrets`.
 */
export interface McpServerSettings {
  command?: (Expr | { file: string })[];
  env?: Expr;
  url?: Expr;
  headers?: Expr;
  /** The extra files that the command needs. Paths are relative to the catalog's root and use `/`. */
  files: string[];
  secrets: string[];
}

/** What an MCP server reports about one of its tools. */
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

/** The decisions of a policy, from the strongest to the weakest. */
export const DECISIONS = ['deny', 'approve', 'allow'] as const;
export type Decision = (typeof DECISIONS)[number];

export interface Policy {
  name: string;
  /** The tool names and globs as written, and one regular expression that matches them all. */
  tools?: { written: string[]; pattern: string };
  effects?: Effect[];
  /** The tools that the policy covers only because they are the replacements of deprecated tools that it names. */
  successors: string[];
  /** The condition can read `input`, `vars`, `run` and `caller`. */
  if?: Expr;
  decision: Decision;
  approvers?: string[];
  reason?: string;
}

/** Whether a policy applies to a tool's calls. The tool may come from another release. */
export function policyCovers(
  { tools, effects, successors }: Policy,
  { name, effect }: Pick<Tool, 'name' | 'effect'>,
): boolean {
  const isNamed = !tools || new RegExp(tools.pattern).test(name);
  return (isNamed && (!effects || effects.includes(effect))) || successors.includes(name);
}
