import { join } from 'node:path';
import type { JsonObject } from '../../../expr/value.ts';
import { isObject } from '../../../expr/value.ts';
import { hasStructuredOutput, isRepeatable, type McpImplementation } from '../../../plan/definition.ts';
import { clientPath, MCP_CLIENT, type McpServerSettings } from '../../../plan/settings.ts';
import type { CallCallback, CallContext, CallHandle, CallOutcome } from '../../calls/context.ts';
import { settingReader } from '../../calls/environment.ts';
import { CallError } from '../../calls/failure.ts';
import { WorkerPool } from '../../workers/pool.ts';
import type { PreparedCall, ToolCaller } from '../caller.ts';
import type { McpClientRequest, McpEndpoint } from './protocol.ts';

const CLOSE_TIMEOUT_MS = 5_000;

/**
 * Calls the tools of a release's servers through the release's own client. The client has a worker thread to itself, so that
 * a handler that hangs or exits does not break the connections.
 */
export class McpCaller implements ToolCaller {
  private readonly workers: WorkerPool;
  private lastCall: PreparedCall | undefined;

  constructor(
    private readonly context: CallContext,
    private readonly servers: Record<string, McpServerSettings>,
  ) {
    this.workers = new WorkerPool(context);
  }

  /** A server may be slow to start. The call is sent only after connecting, so that it can be dequeued until then. */
  call(call: PreparedCall, done: CallCallback): CallHandle {
    const { tool, input, vars } = call;
    const { server, tool: name } = tool.implementation as McpImplementation;
    if (!isObject(input)) throw new CallError('invalid_input', `The input of ${tool.name} must be an object.`);
    const endpoint = resolveMcpEndpoint(server, this.servers[server] as McpServerSettings, vars, this.context);
    this.lastCall = { ...call, input: null };
    let isConnecting = true;
    let handle = this.send(call, { connect: endpoint }, ({ error }) => {
      isConnecting = false;
      // The client of an older release fails the `connect` request with the code `error`, and connects when it gets the call.
      if (error && error.code !== 'error' && error.code !== 'interrupted')
        done({ error: { ...error, uncertain: false } });
      else handle = this.send(call, { endpoint, tool: name, input, structured: hasStructuredOutput(tool) }, done);
    });
    return {
      abort: () => handle.abort(),
      isQueued: () => isConnecting || handle.isQueued?.() === true,
      dequeue(): boolean {
        if (isConnecting) handle.abort();
        return isConnecting || handle.dequeue?.() === true;
      },
    };
  }

  /** The worker stops its servers before it is terminated, since no other thread can reap their processes. */
  async close(): Promise<void> {
    const { lastCall } = this;
    this.lastCall = undefined;
    if (lastCall) {
      const tool = { ...lastCall.tool, timeout: CLOSE_TIMEOUT_MS };
      await new Promise((done) => this.send({ ...lastCall, tool }, 'close', done));
    }
    await this.workers.close();
  }

  private send(
    { tool, run, site, attempt, idempotencyKey }: PreparedCall,
    input: McpClientRequest,
    done: CallCallback,
  ): CallHandle {
    const { name, timeout } = tool;
    return this.workers.run(
      {
        path: clientPath(MCP_CLIENT),
        name,
        input,
        timeout,
        isRepeatable: isRepeatable(tool),
        run: run.id,
        site,
        attempt,
        idempotencyKey,
      },
      (outcome) => done(outcome.error ? outcome : (outcome.value as unknown as CallOutcome)),
    );
  }
}

/** Evaluates a server's settings. Throws `CallError` if a variable that they read is not set. */
export function resolveMcpEndpoint(
  name: string,
  server: McpServerSettings,
  vars: JsonObject,
  { environment, files, limits }: Pick<CallContext, 'environment' | 'files' | 'limits'>,
): McpEndpoint {
  const { value, url } = settingReader(`servers.${name}`, vars, environment);
  return {
    name,
    argv: server.command?.map((word) => ('file' in word ? join(files, word.file) : value('command', word))),
    env: value('env', server.env),
    url: url(server.url),
    headers: value('headers', server.headers),
    valueBytes: limits.valueBytes,
  };
}
