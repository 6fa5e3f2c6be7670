import type { Json, JsonObject, Value } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import type { Ref } from '../../plan/reference.ts';
import type { Limits } from '../../plan/settings.ts';
import type { WithReferences } from '../secrets/references.ts';
import type { ProcessEnvironment } from './environment.ts';
import type { CallFailure } from './failure.ts';

/** With `references`, its `input` has markers in the place of secrets. */
export interface ToolRequest extends WithReferences {
  tool: Tool;
  input: Json;
  vars: JsonObject;
  /** What an expression sees as `run`. */
  run: { id: string; key: string | null; started_at: string; actor: string };
  attempt: number;
  identity: string;
  site?: CallSite;
  /** A handler gets a process of its own. */
  isolated?: boolean;
}

/** The definition that a run began on, and the address of the step that makes a call. */
export interface CallSite {
  target: Ref;
  step: string;
}

export interface PreparedCall extends ToolRequest {
  idempotencyKey: string;
  /** The tool's own. */
  secrets: Record<string, string>;
}

export interface ReleaseLocation {
  directory: string;
  /** Of its `runtime.mjs`. */
  url: string | URL;
}

/** Something that a tool printed. */
export interface LogEntry {
  run?: string;
  tool?: string;
  site?: CallSite;
  text: string;
}

/** What all calls on one release share. */
export interface CallContext {
  release: ReleaseLocation;
  /** The folder of the tools' files. */
  files: string;
  limits: Limits;
  environment: ProcessEnvironment;
  log(entry: LogEntry): void;
}

export type CallOutcome = { value: Value; error?: undefined } | { error: CallFailure };
export type CallCallback = (outcome: CallOutcome) => void;

/** A call that has been handed to its caller. Only a caller with a queue of its own has the last two. */
export interface CallHandle {
  abort(): void;
  isQueued?(): boolean;
  /** Takes the call back if it has not begun, and says whether it did. The call is then never answered. */
  dequeue?(): boolean;
}

/** One way to run a tool. `call` may throw a `ToolError` before anything has happened. */
export interface ToolCaller {
  call(call: PreparedCall, done: CallCallback): CallHandle;
  close(): Promise<void> | void;
}

/** Node fires a timer at once if it is set further ahead than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export function startDeadline(tool: Tool, expire: () => void): NodeJS.Timeout {
  return setTimeout(expire, Math.min(tool.timeout, MAX_TIMER_MS));
}
