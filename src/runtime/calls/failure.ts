import type { Failure } from '../../engine/outcome.ts';
import { ExpressionError } from '../../expr/error.ts';
import { isObject } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { showDuration } from '../../plan/duration.ts';

/** A failure as a caller reports it. Where it does not say whether it is `uncertain`, its code decides. */
export type CallFailure = Omit<Failure, 'uncertain'> & { uncertain?: boolean };

/** The codes of calls that did not start or made no connection, and of requests that the server refused. */
const WITHOUT_EFFECT = /^(missing_(secret|env|program)|invalid_(input|request)|unreachable|http_4\d\d)$/;
/** JSON-RPC's codes for a request that cannot be read, or that has an unknown method or bad parameters. */
const REFUSED_BY_MCP: unknown[] = [-32700, -32600, -32601, -32602];
/** The MCP SDKs also give those codes when the result of a tool that has run does not fit its schema. */
const ABOUT_RESULT = /output|structured content/i;

/** Marks a failure as uncertain, unless it proves that the call had no effect. */
export function markUncertain(tool: Tool, { uncertain, ...failure }: CallFailure): Failure {
  return (uncertain ?? !provesNoEffect(tool, failure)) ? { ...failure, uncertain: true } : failure;
}

function provesNoEffect(tool: Tool, { code, message, data }: Failure): boolean {
  // A handler may throw any code, at any point in its work.
  if (tool.implementation.via === 'handler') return false;
  if (code === 'mcp_error') return isObject(data) && REFUSED_BY_MCP.includes(data.code) && !ABOUT_RESULT.test(message);
  return WITHOUT_EFFECT.test(code);
}

/** Whether a reply says that the server did not act on the request. */
export function isRefusal({ status, headers }: Response): boolean {
  return (status >= 400 && status < 500) || (status === 503 && headers.has('retry-after'));
}

/** A call's failure, on its way to becoming the outcome. */
export class CallError extends Error {
  readonly failure: CallFailure;

  constructor(code: string, message: string, more?: Pick<CallFailure, 'data' | 'uncertain'>) {
    super(message);
    this.failure = { code, message, ...more };
  }
}

export function toCallFailure(error: unknown): CallFailure {
  if (error instanceof CallError) return error.failure;
  if (error instanceof ExpressionError) return { code: error.code, message: error.message };
  return { code: 'error', message: error instanceof Error ? error.message : String(error) };
}

export function timeoutFailure(tool: Tool): Failure {
  const limit = showDuration(tool.timeout);
  return { code: 'timeout', message: `The tool ${tool.name} did not finish within ${limit}.`, uncertain: true };
}

export function sizeLimitError(what: string, maxBytes: number): CallError {
  const limit = maxBytes % 2 ** 20 === 0 ? `${maxBytes / 2 ** 20} MiB` : `${maxBytes} bytes`;
  return new CallError('limit', `${what} is larger than the limit of ${limit}.`);
}

export function checkSize(what: string, text: string, maxBytes: number): string {
  // A character takes at most three bytes, so most texts need not be measured.
  if (text.length * 3 > maxBytes && Buffer.byteLength(text) > maxBytes) throw sizeLimitError(what, maxBytes);
  return text;
}
