import type { Expr } from '../expr/tree.ts';
import { isObject } from '../expr/value.ts';
import type { Ref, Schema } from './reference.ts';
import type { Block, Retry } from './step.ts';
import type { Trigger } from './trigger.ts';

/** A compiled definition: plain JSON that says nothing of the YAML file's place, comments or layout. */
export type Definition = Tool | Routine;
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
  use?: string;
  reason?: string;
  /** The callers still to be moved. */
  allow?: Ref[];
}

export type Effect = 'read' | 'write' | 'destructive';

export interface Tool extends DefinitionBase {
  kind: 'tool';
  effect: Effect;
  idempotent: boolean;
  /** Sensitive data must not reach a public tool. Absent for an internal one. */
  audience?: 'public';
  implementation: Implementation;
  /** Those listed and those that `http` reads. */
  secrets: string[];
  /** Paths from the catalog's root, with `/`. */
  files: string[];
  timeout: number;
  retry?: Retry;
  /** Reads `input`, `vars` and `run`. */
  lock?: Expr;
  rate?: Rate;
}

export interface Rate {
  calls: number;
  /** In milliseconds. */
  per: number;
}

/** Paths are from the catalog's root, with `/`. */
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

/** Its expressions read `input`, `vars`, `run`, `env` and `secrets`. */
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
  /** In words, for an agent that may pick it. */
  when?: string;
  limitations?: string;
  /** What an agent loads on picking it. */
  instructions?: string;
  /** What it took from this base is already in it. */
  extends?: Ref;
  /** It has neither steps nor instructions of its own, and is there to be extended. */
  abstract?: true;
  body: Block;
}

export interface Workflow extends DefinitionBase {
  kind: 'workflow';
  triggers?: Trigger[];
  /** The roles that may start it. Without them, one that another definition calls is for administrators only. */
  starters?: string[];
  body: Block;
}

export interface Agent extends DefinitionBase {
  kind: 'agent';
  /** One step, whose action is the loop. */
  body: Block;
}

/** Whether a call with an unknown outcome may be made again. */
export function isRepeatable(tool: Tool): boolean {
  return tool.effect === 'read' || tool.idempotent;
}

export function expressionsOfRequest({ url, query, headers, json, form }: HttpImplementation): (Expr | undefined)[] {
  return [url, query, headers, json, form];
}

/** Many servers give JSON as plain text, which is then read as JSON. */
export function hasStructuredOutput({ output }: Tool): boolean {
  return isObject(output) && (output.type === 'object' || output.type === 'array');
}

export function hasInferredOutput(definition: Definition): boolean {
  return definition.kind !== 'tool' && definition.output === undefined;
}
