// The compiled form of the four kinds of definition: tools, skills, workflows and agents.
import type { Expr } from '../expr/tree.ts';
import { isObject } from '../expr/value.ts';
import type { Ref, Schema } from './reference.ts';
import type { Block, Retry } from './step.ts';
import type { Trigger } from './trigger.ts';

/** A compiled definition. It is plain JSON, and does not depend on its YAML file's location, comments or layout. */
export type Definition = Tool | Routine;
/** A definition that is made of steps. */
export type Routine = Skill | Workflow | Agent;

interface DefinitionBase extends Ref {
  description?: string;
  category?: string;
  owner?: string;
  deprecated?: Deprecation;
  input?: Schema;
  output?: Schema;
}

export interface Deprecation {
  /** The name of the replacement, which is a definition of the same kind. */
  use?: string;
  reason?: string;
  /** The callers that have not been migrated yet. They get a warning instead of an error. */
  allow?: Ref[];
}

/** What calling a tool does to the outside world. */
export type Effect = 'read' | 'write' | 'destructive';

export interface Tool extends DefinitionBase {
  kind: 'tool';
  effect: Effect;
  idempotent: boolean;
  /** Sensitive data must not reach a public tool. The field is absent for an internal tool. */
  audience?: 'public';
  implementation: Implementation;
  /** The secrets that the author listed, and those that the `http` expressions read. */
  secrets: string[];
  /** The extra files that the tool needs. Paths are relative to the catalog's root and use `/`. */
  files: string[];
  timeout: number;
  retry?: Retry;
  /** The name of the lock that each call holds. It can read `input`, `vars` and `run`. */
  lock?: Expr;
  rate?: Rate;
}

export interface Rate {
  calls: number;
  /** The length of the window, in milliseconds. */
  per: number;
}

/** How a tool is run. Paths are relative to the catalog's root and use `/`. */
export type Implementation =
  | { via: 'handler'; path: string }
  | { via: 'command'; argv: (string | { file: string })[] }
  | HttpImplementation
  | McpImplementation;

export type ToolKind = Implementation['via'];

export interface McpImplementation {
  via: 'mcp';
  /** A name under `servers`. */
  server: string;
  tool: string;
}

/** An HTTP request. Its expressions can read `input`, `vars`, `run`, `env` and `secrets`. */
export interface HttpImplementation {
  via: 'http';
  method: string;
  url: Expr;
  query?: Expr;
  headers?: Expr;
  json?: Expr;
  form?: Expr;
}

export interface Skill extends DefinitionBase {
  kind: 'skill';
  /** Text that tells an agent's model when to use the skill. */
  when?: string;
  limitations?: string;
  /** Text that an agent's model receives when it calls the skill. */
  instructions?: string;
  /** The base skill. The compiler has already merged the inherited parts into this skill. */
  extends?: Ref;
  /** The skill has neither steps nor instructions of its own, and exists only to be extended. */
  abstract?: true;
  body: Block;
}

/** What workflows and agents have in common, as the definitions that people start or talk to. */
interface EntryPoint extends DefinitionBase {
  /** The roles that may start it. If this is absent and another definition calls it, only administrators may. */
  starters?: string[];
  chat?: ChatSettings;
}

/** Makes a definition conversational. The compiler has already added `message` and `attachments` to its input. */
export interface ChatSettings {
  /** The schema of the conversation's state, which is an object. A new conversation has its defaults. */
  state?: Schema;
  /** Evaluates to the fields of the state that a completed run replaces. It can read `steps` and `result`. */
  remember?: Expr;
}

export interface Workflow extends EntryPoint {
  kind: 'workflow';
  triggers?: Trigger[];
  body: Block;
}

export interface Agent extends EntryPoint {
  kind: 'agent';
  /** A single step, whose action is an `AgentAction`. */
  body: Block;
}

export function chatOf(definition: Definition): ChatSettings | undefined {
  return 'chat' in definition ? definition.chat : undefined;
}

export function isChat(plan: { find(ref: Ref): Definition | undefined }, ref: Ref): boolean {
  const definition = plan.find(ref);
  return definition !== undefined && chatOf(definition) !== undefined;
}

/** Whether a call with an unknown outcome may be made again. */
export function isRepeatable(tool: Tool): boolean {
  return tool.effect === 'read' || tool.idempotent;
}

export function expressionsOfRequest({ url, query, headers, json, form }: HttpImplementation): (Expr | undefined)[] {
  return [url, query, headers, json, form];
}

/** Whether a tool's output is an object or a list. Many MCP servers return JSON as plain text, which is then parsed. */
export function hasStructuredOutput({ output }: Tool): boolean {
  return isObject(output) && (output.type === 'object' || output.type === 'array');
}

export function hasInferredOutput(definition: Definition): boolean {
  return definition.kind !== 'tool' && definition.output === undefined;
}
