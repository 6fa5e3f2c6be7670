// Calls the tools of one release, whatever their kind, and decides whether a failed call may have had an effect.
import { hash } from 'node:crypto';
import type { Failure } from '../../engine/outcome.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { isRepeatable, type Tool, type ToolKind } from '../../plan/definition.ts';
import type { McpServerSettings } from '../../plan/settings.ts';
import type { CallCallback, CallContext, CallHandle, OutcomeCallback } from '../calls/context.ts';
import { CallError, type CallFailure, toCallFailure } from '../calls/failure.ts';
import { describeMissingSecret, findSecret, referencedText, resolveReferences } from '../secrets/references.ts';
import type { WorkerPool } from '../workers/pool.ts';
import type { PreparedCall, ToolCaller, ToolRequest } from './caller.ts';
import { CommandCaller } from './command.ts';
import { HttpCaller } from './http/caller.ts';
import { McpCaller } from './mcp/caller.ts';

/** Secrets leave the runner only as references. While it is idle, it does not keep the process alive. */
export class ToolRunner {
  readonly #context: CallContext;
  readonly #callers: Record<ToolKind, ToolCaller>;
  #isClosed = false;

  constructor(context: CallContext, workers: WorkerPool, servers: Record<string, McpServerSettings>) {
    this.#context = context;
    this.#callers = {
      handler: handlerCaller(workers),
      command: new CommandCaller(context),
      http: new HttpCaller(context),
      mcp: new McpCaller(context, servers),
    };
  }

  /** `done` is called once, asynchronously, unless the call is aborted or the runner is closed first. */
  call(request: ToolRequest, done: OutcomeCallback): CallHandle {
    const { tool } = request;
    const { scrubber } = this.#context.environment;
    let isPending = !this.#isClosed;
    let handle: CallHandle | undefined;
    const finish: CallCallback = (outcome) => {
      if (!isPending || this.#isClosed) return;
      isPending = false;
      done(scrubber.outcomeWithReferences(outcome.error ? { error: markUncertain(tool, outcome.error) } : outcome));
    };
    try {
      if (isPending) handle = this.#callers[tool.implementation.via].call(this.#prepare(request), finish);
    } catch (error) {
      queueMicrotask(() => finish({ error: { ...toCallFailure(error), uncertain: false } }));
    }
    return {
      abort(): void {
        if (isPending) handle?.abort();
        isPending = false;
      },
      isQueued: handle?.isQueued,
      dequeue: handle?.dequeue,
    };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(Object.values(this.#callers).map((caller) => caller.close()));
  }

  #prepare(request: ToolRequest): PreparedCall {
    const { tool, vars, run, attempt, identity, site, isolated } = request;
    const { environment } = this.#context;
    const input = restoreInput(request);
    return {
      tool,
      input: tool.audience === 'public' ? environment.scrubber.json(input) : input,
      vars,
      run,
      attempt,
      identity,
      site,
      isolated,
      idempotencyKey: hash('sha256', `${run.id}\n${identity}`).slice(0, 32),
      secrets: environment.secretsOf(tool),
    };
  }
}

/** Calls tools with `handler`, which are modules of the release's bundle. */
function handlerCaller(workers: WorkerPool): ToolCaller {
  return {
    call: ({ tool, input, run, site, attempt, idempotencyKey, secrets, isolated }, done) =>
      workers.run(
        {
          path: (tool.implementation as { path: string }).path,
          name: tool.name,
          input,
          timeout: tool.timeout,
          isRepeatable: isRepeatable(tool),
          run: run.id,
          site,
          attempt,
          idempotencyKey,
          secrets: tool.secrets.length > 0 ? secrets : undefined,
          files: tool.files.length > 0 ? tool.files : undefined,
          isolated,
        },
        done,
      ),
    // Models use the same workers, so whoever made the pool closes it.
    close() {},
  };
}

/** Puts the values of secrets back into a call's input. Throws `CallError` if this process lacks one. */
export function restoreInput({ input, references, tool }: ToolRequest): Json {
  if (!references) return input;
  return resolveReferences(input, references, (reference) => {
    const secret = reference.spelling !== undefined && findSecret(reference);
    if (secret) return referencedText(secret, reference);
    throw new CallError('missing_secret', `The input of ${tool.name} holds ${describeMissingSecret(reference)}`);
  });
}

/** The codes of calls that did not start or made no connection, and of requests that the server refused. */
const WITHOUT_EFFECT = /^(missing_(secret|env|program)|invalid_(input|request)|unreachable|http_4\d\d)$/;
/** JSON-RPC's codes for a request that cannot be read, or that has an unknown method or bad parameters. */
const REFUSED_BY_MCP: unknown[] = [-32700, -32600, -32601, -32602];
/** The MCP SDKs also give those codes when the result of a tool that has run does not fit its schema. */
const MENTIONS_RESULT = /output|structured content/i;

/** Whether Tenon itself chooses the error codes. A handler may throw any code, at any point in its work. */
const HAS_RELIABLE_CODES: Record<ToolKind, boolean> = { handler: false, command: true, http: true, mcp: true };

/** Marks a failure as uncertain, unless it proves that the call had no effect. */
export function markUncertain(tool: Tool, { uncertain, ...failure }: CallFailure): Failure {
  return (uncertain ?? !provesNoEffect(tool, failure)) ? { ...failure, uncertain: true } : failure;
}

function provesNoEffect(tool: Tool, { code, message, data }: Failure): boolean {
  if (!HAS_RELIABLE_CODES[tool.implementation.via]) return false;
  if (code === 'mcp_error')
    return isObject(data) && REFUSED_BY_MCP.includes(data.code) && !MENTIONS_RESULT.test(message);
  return WITHOUT_EFFECT.test(code);
}
