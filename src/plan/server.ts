import { ownField } from '../expr/fields.ts';
import type { Expr } from '../expr/tree.ts';
import type { Tool } from './definition.ts';
import type { Settings } from './plan.ts';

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

export function serverOf(settings: Settings, { implementation }: Tool): McpServerSettings | undefined {
  return implementation.via === 'mcp' ? serverNamed(settings, implementation.server) : undefined;
}

/** The command line of the process that does a tool's work, its own or its server's, with only the files named. */
export function commandFiles(settings: Settings, tool: Tool): ({ file: string } | undefined)[] {
  const { implementation } = tool;
  const words = implementation.via === 'command' ? implementation.argv : (serverOf(settings, tool)?.command ?? []);
  return words.map((word) => (typeof word === 'object' && 'file' in word ? word : undefined));
}
