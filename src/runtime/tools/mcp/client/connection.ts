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

/** How long a server may take to answer the request for its protocol version, or a check that it is alive. */
const PROBE_TIMEOUT_MS = 10_000;
const MAX_PAGES = 10_000;

/** The server no longer knows the session, so it did not run the call. The call can be made on a new connection. */
export class SessionExpiredError extends CallError {}

/** One session with a server. Its methods throw `CallError`. */
export class McpConnection {
  private transport: McpTransport | undefined;
  private readonly opening: Promise<Client>;
  private closing: Promise<void> | undefined;
  private isDraining = false;
  private callCount = 0;

  constructor(
    private readonly endpoint: McpEndpoint,
    private readonly onClosed?: () => void,
  ) {
    this.opening = this.open('auto');
    this.opening.catch(() => this.drain());
  }

  get acceptsCalls(): boolean {
    return !this.isDraining;
  }

  untilOpen(signal: AbortSignal): Promise<Client> {
    const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    return Promise.race([this.opening, aborted]);
  }

  async call(
    { tool: name, input }: McpCall,
    { signal, idempotencyKey }: Pick<HandlerContext, 'signal' | 'idempotencyKey'>,
  ): Promise<CallToolResult> {
    const client = await this.untilOpen(signal);
    const transport = this.transport as McpTransport;
    transport.onCallStart?.(this.callCount++ === 0);
    try {
      const request = { name, arguments: input, _meta: { [IDEMPOTENCY_KEY]: idempotencyKey } };
      // The engine enforces the tool's timeout, so the SDK's own is turned off.
      return await client.callTool(request, { signal, timeout: MAX_TIMER_MS });
    } catch (error) {
      if (signal.reason?.name === 'TimeoutError') this.drainIfUnresponsive(client);
      const { code, message, ...more } = callFailure(this.endpoint, transport, error);
      // The specification asks for 404, but servers that follow the SDK's examples give 400.
      const isExpired = transport.sessionId && error instanceof SdkHttpError && [400, 404].includes(error.status);
      if (isExpired) this.drain();
      throw new (isExpired ? SessionExpiredError : CallError)(code, message, more);
    } finally {
      if (--this.callCount === 0 && this.isDraining) void this.close();
    }
  }

  /** Lists the server's tools, from all pages. */
  async listTools(): Promise<Tool[]> {
    const client = await this.opening;
    try {
      return (await client.listTools()).tools;
    } catch (error) {
      const { code, message } = callFailure(this.endpoint, this.transport as McpTransport, error);
      throw new CallError(code, message);
    }
  }

  close(): Promise<void> {
    this.isDraining = true;
    this.closing ??= Promise.resolve()
      .then(() => this.transport?.close())
      .finally(this.onClosed);
    return this.closing;
  }

  private async open(mode: 'auto' | 'legacy'): Promise<Client> {
    const { endpoint } = this;
    const client = new Client(
      { name: 'tenon', version },
      {
        versionNegotiation: { mode, probe: endpoint.argv && { timeoutMs: PROBE_TIMEOUT_MS } },
        listMaxPages: MAX_PAGES,
        // The engine checks a result against the schema in the catalog, which is the one that was reviewed.
        jsonSchemaValidator: {
          getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
        },
        logger: {},
      },
    );
    const transport: McpTransport = endpoint.argv ? new StdioTransport(endpoint) : new HttpTransport(endpoint);
    this.transport = transport;
    try {
      await client.connect(transport);
    } catch (error) {
      await transport.close();
      // Some servers of an older protocol version exit on any request that comes before their handshake.
      if (mode === 'auto' && transport.exit && !transport.closeReason && !this.isDraining) return this.open('legacy');
      throw openingFailure(endpoint, transport, error);
    }
    client.onclose = () => void this.close();
    return client;
  }

  /** Stops accepting calls, and closes the connection when its last call ends. */
  private drain(): void {
    this.isDraining = true;
    if (this.callCount === 0) void this.close();
  }

  /** A server that hangs would otherwise time out every call from now on. */
  private drainIfUnresponsive(client: Client): void {
    client.request({ method: 'tools/list' }, { timeout: PROBE_TIMEOUT_MS }).catch(() => this.drain());
  }
}
