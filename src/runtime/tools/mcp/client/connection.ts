import { type CallToolResult, Client, SdkHttpError, type Tool } from '@modelcontextprotocol/client';
import { version } from '../../../../../package.json';
import { MAX_TIMER_MS } from '../../../calls/context.ts';
import { CallError } from '../../../calls/failure.ts';
import type { HandlerContext } from '../../../workers/handler-context.ts';
import { IDEMPOTENCY_KEY, type McpCall, type McpEndpoint } from '../protocol.ts';
import { callFailure, openingFailure } from './failure.ts';
import { HttpTransport } from './http.ts';
import { StdioTransport } from './stdio.ts';
import type { McpTransport } from './transport.ts';

/** How long a server may take to say which revision it speaks, or that it is still there. */
const PATIENCE_MS = 10_000;
const MOST_PAGES = 10_000;

/** The server no longer knows the session, and did nothing. The call can be made on a new connection. */
export class SessionExpiredError extends CallError {}

/** One session with a server. Its methods throw `CallError`. */
export class McpConnection {
  private wire: McpTransport | undefined;
  private readonly opening: Promise<Client>;
  private closing: Promise<void> | undefined;
  private isRetired = false;
  private calls = 0;

  constructor(
    private readonly endpoint: McpEndpoint,
    private readonly onClosed?: () => void,
  ) {
    this.opening = this.open('auto');
    this.opening.catch(() => this.retire());
  }

  get takesCalls(): boolean {
    return !this.isRetired;
  }

  opened(signal: AbortSignal): Promise<Client> {
    const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    return Promise.race([this.opening, aborted]);
  }

  async call(
    { tool: name, input }: McpCall,
    { signal, idempotencyKey }: Pick<HandlerContext, 'signal' | 'idempotencyKey'>,
  ): Promise<CallToolResult> {
    const client = await this.opened(signal);
    const wire = this.wire as McpTransport;
    wire.onCallStart?.(this.calls++ === 0);
    try {
      const request = { name, arguments: input, _meta: { [IDEMPOTENCY_KEY]: idempotencyKey } };
      // The engine keeps the deadline.
      return await client.callTool(request, { signal, timeout: MAX_TIMER_MS });
    } catch (error) {
      if (signal.reason?.name === 'TimeoutError') this.retireIfSilent(client);
      const { code, message, ...more } = callFailure(this.endpoint, wire, error);
      // The specification asks for 404, but servers that follow the SDK's examples give 400.
      const isForgotten = wire.sessionId && error instanceof SdkHttpError && [400, 404].includes(error.status);
      if (isForgotten) this.retire();
      throw new (isForgotten ? SessionExpiredError : CallError)(code, message, more);
    } finally {
      if (--this.calls === 0 && this.isRetired) void this.close();
    }
  }

  /** From every page. */
  async listTools(): Promise<Tool[]> {
    const client = await this.opening;
    try {
      return (await client.listTools()).tools;
    } catch (error) {
      const { code, message } = callFailure(this.endpoint, this.wire as McpTransport, error);
      throw new CallError(code, message);
    }
  }

  close(): Promise<void> {
    this.isRetired = true;
    this.closing ??= Promise.resolve()
      .then(() => this.wire?.close())
      .finally(this.onClosed);
    return this.closing;
  }

  private async open(mode: 'auto' | 'legacy'): Promise<Client> {
    const { endpoint } = this;
    const client = new Client(
      { name: 'tenon', version },
      {
        versionNegotiation: { mode, probe: endpoint.argv && { timeoutMs: PATIENCE_MS } },
        listMaxPages: MOST_PAGES,
        // The engine checks a result against the schema in the catalog, which is the one that was reviewed.
        jsonSchemaValidator: {
          getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
        },
        logger: {},
      },
    );
    const wire: McpTransport = endpoint.argv ? new StdioTransport(endpoint) : new HttpTransport(endpoint);
    this.wire = wire;
    try {
      await client.connect(wire);
    } catch (error) {
      await wire.close();
      // Some servers of an older revision exit on any request that comes before their handshake.
      if (mode === 'auto' && wire.exit && !wire.closeReason && !this.isRetired) return this.open('legacy');
      throw openingFailure(endpoint, wire, error);
    }
    client.onclose = () => void this.close();
    return client;
  }

  /** It takes no more calls, and is closed when the last one ends. */
  private retire(): void {
    this.isRetired = true;
    if (this.calls === 0) void this.close();
  }

  /** A server that hangs would otherwise time out every call from now on. */
  private retireIfSilent(client: Client): void {
    client.request({ method: 'tools/list' }, { timeout: PATIENCE_MS }).catch(() => this.retire());
  }
}
