import { isObject, type Json } from '../../../expr/value.ts';
import { hasStructuredOutput, type McpImplementation } from '../../../plan/definition.ts';
import { clientPath, MCP_CLIENT, type McpServerSettings } from '../../../plan/settings.ts';
import type {
  CallCallback,
  CallContext,
  CallHandle,
  CallOutcome,
  PreparedCall,
  ToolCaller,
} from '../../calls/context.ts';
import { CallError } from '../../calls/failure.ts';
import { HandlerCaller } from '../../workers/pool.ts';
import { resolveMcpEndpoint } from './endpoint.ts';
import type { McpClientRequest } from './protocol.ts';

const CLOSING_MS = 5_000;

/**
 * Calls the tools of a release's servers through the release's own client. The client has a worker to itself, so that
 * a handler that spins or exits takes no connection with it.
 */
export class McpCaller implements ToolCaller {
  private readonly worker: HandlerCaller;
  private latest: PreparedCall | undefined;

  constructor(
    private readonly surroundings: CallContext,
    private readonly servers: Record<string, McpServerSettings>,
  ) {
    this.worker = new HandlerCaller(surroundings);
  }

  /** A server may take long to start. The call is sent only once it has, so that it can be taken back until then. */
  call(call: PreparedCall, done: CallCallback): CallHandle {
    const { tool, input, vars } = call;
    const { server, tool: name } = tool.implementation as McpImplementation;
    if (!isObject(input)) throw new CallError('invalid_input', `The input of ${tool.name} must be an object.`);
    const endpoint = resolveMcpEndpoint(server, this.servers[server] as McpServerSettings, vars, this.surroundings);
    this.latest = { ...call, input: null };
    let isConnecting = true;
    let sent = this.send(call, { connect: endpoint }, ({ error }) => {
      isConnecting = false;
      // The client of an older release fails this errand with the code `error`, and connects when it gets the call.
      if (error && error.code !== 'error' && error.code !== 'interrupted')
        done({ error: { ...error, uncertain: false } });
      else sent = this.send(call, { endpoint, tool: name, input, structured: hasStructuredOutput(tool) }, done);
    });
    return {
      abort: () => sent.abort(),
      isQueued: () => isConnecting || sent.isQueued?.() === true,
      dequeue(): boolean {
        if (isConnecting) sent.abort();
        return isConnecting || sent.dequeue?.() === true;
      },
    };
  }

  /** The worker ends its servers before it is ended itself, since no other thread can collect their processes. */
  async close(): Promise<void> {
    const { latest } = this;
    this.latest = undefined;
    if (latest) {
      const tool = { ...latest.tool, timeout: CLOSING_MS };
      await new Promise((done) => this.send({ ...latest, tool }, 'close', done));
    }
    await this.worker.close();
  }

  private send(call: PreparedCall, errand: McpClientRequest, done: CallCallback): CallHandle {
    const tool = { ...call.tool, implementation: { via: 'handler', path: clientPath(MCP_CLIENT) } as const };
    return this.worker.call({ ...call, tool, input: errand as Json, isolated: false }, (outcome) =>
      done(outcome.error ? outcome : (outcome.value as unknown as CallOutcome)),
    );
  }
}
