import {
  isJSONRPCRequest,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { CallError, isRefusal } from '../../../calls/failure.ts';
import { type Reply, send } from '../../../network/send.ts';
import type { McpEndpoint } from '../protocol.ts';
import { asLimitError, linesOf, type McpTransport, parseExactJson } from './transport.ts';

type Send = StreamableHTTPClientTransport['send'];

/** How long to wait for a server to acknowledge the end of its session. */
const CLOSE_TIMEOUT_MS = 1_000;
/** `Response` refuses a body with these. */
const BODILESS_STATUSES = [204, 205, 304];

/** A 503 with `Retry-After`. The SDK's own error does not keep the header. */
export class RetryLaterError extends SdkHttpError {}

/** Connects to a server at a URL. The SDK follows no redirect to another origin, so the headers are sent nowhere else. */
export class HttpTransport extends StreamableHTTPClientTransport implements McpTransport {
  closeReason?: CallError;
  isRedirected = false;

  constructor(private readonly endpoint: McpEndpoint) {
    super(urlOf(endpoint), {
      requestInit: { headers: headersOf(endpoint) },
      fetch: (url, init) => this.request(url, init),
    });
  }

  /** By itself, the SDK waits out the timeout of a request whose stream has ended without a reply. */
  override send(...[message, options]: Parameters<Send>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    return new Promise((_, reject) => {
      // A reply that did come has settled the request by then.
      const onRequestStreamEnd = (): void =>
        void setImmediate(reject, new SdkError(SdkErrorCode.ConnectionClosed, 'the stream ended without a reply'));
      super.send(message, { ...options, onRequestStreamEnd }).catch(reject);
    });
  }

  override async close(): Promise<void> {
    const timer = setTimeout(() => super.close(), CLOSE_TIMEOUT_MS);
    // If the session cannot be ended, the server will expire it.
    await this.terminateSession().catch(() => {});
    clearTimeout(timer);
    await super.close();
  }

  private async request(url: string | URL, init: RequestInit | undefined): Promise<Response> {
    const { method = 'GET', headers, body, signal } = init ?? {};
    const reply = await send(new URL(url), {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      body: body?.toString(),
      signal: signal ?? undefined,
    });
    const { status, statusText } = reply;
    if (method !== 'POST') return this.withLimits(reply);
    this.isRedirected ||= status >= 300 && status < 400;
    if (status !== 503 || !isRefusal(reply)) return this.withLimits(reply);
    reply.body.destroy();
    throw new RetryLaterError(SdkErrorCode.ClientHttpNotImplemented, statusText, { status, statusText });
  }

  /** Makes a response whose messages are limited in size, and in which numbers that JavaScript would round are strings. */
  private withLimits(reply: Reply): Response {
    const init = { ...reply, headers: reply.headers as Record<string, string> };
    if (BODILESS_STATUSES.includes(reply.status)) {
      reply.body.resume();
      return new Response(null, init);
    }
    const isEventStream = /^text\/event-stream/i.test(reply.headers['content-type'] ?? '');
    const lines = linesOf(reply.body, this.endpoint, (line) => isEventStream && line === '');
    const texts = isEventStream ? eventsOf(lines) : wholeBody(lines);
    const body = new ReadableStream<Uint8Array>({
      pull: async (controller) => {
        const { value, done } = await texts.next().catch((error) => {
          this.closeReason ??= asLimitError(this.endpoint, error);
          if (this.closeReason) void this.close();
          throw error;
        });
        if (done) controller.close();
        else controller.enqueue(Buffer.from(value));
      },
      cancel: () => void texts.return(undefined),
    });
    return new Response(body, init);
  }
}

async function* wholeBody(lines: AsyncIterable<string>): AsyncGenerator<string> {
  const all: string[] = [];
  for await (const line of lines) all.push(line);
  yield exactText(all);
}

async function* eventsOf(lines: AsyncIterable<string>): AsyncGenerator<string> {
  let data: string[] = [];
  for await (const line of lines) {
    if (line.startsWith('data:')) data.push(line.slice('data:'.length));
    else if (line !== '' || data.length === 0) yield `${line}\n`;
    else {
      yield `data:${exactText(data).replaceAll('\n', '\ndata:')}\n\n`;
      data = [];
    }
  }
}

function exactText(lines: string[]): string {
  const text = lines.join('\n');
  return JSON.stringify(parseExactJson(text)) ?? text;
}

function urlOf({ name, url = '' }: McpEndpoint): URL {
  const parsed = new URL(url);
  if (!parsed.username && !parsed.password) return parsed;
  throw new CallError('invalid_request', `servers.${name}.url in tenon.yaml holds a login. Send it in \`headers\`.`);
}

function headersOf({ name, headers }: McpEndpoint): Headers {
  try {
    return new Headers(headers);
  } catch {
    const message = `servers.${name}.headers in tenon.yaml has a name or a value that HTTP does not allow.`;
    throw new CallError('invalid_request', message);
  }
}
