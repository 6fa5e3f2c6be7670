// Sends one HTTP request, through a proxy if the environment names one. HTTP tools, models and MCP all send with this.
// Node's `fetch` would not do: it takes no proxy in Node 20, and gives up after five minutes whatever `timeout` is.
import { setMaxListeners } from 'node:events';
import type { Agent, ClientRequest, IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import type { SecureContextOptions } from 'node:tls';
import { ConnectError, networkCause } from '../calls/failure.ts';
import { ACCEPTED_ENCODINGS, decompressed } from './decompress.ts';
import { type ProxyServer, proxyFor } from './proxy.ts';

export interface SendOptions {
  method: string;
  headers: Record<string, string>;
  body?: string;
  /** Aborting it ends the request, and also the reading of the reply. */
  signal?: AbortSignal;
  /** The request changes nothing, so it may be sent again if it meets a connection that the server has closed. */
  isRepeatable?: boolean;
}

export interface Reply {
  status: number;
  statusText: string;
  headers: IncomingHttpHeaders;
  /** The body, decompressed as it is read. Read it to its end or destroy it, since it holds a connection. */
  body: Readable;
}

const CONNECT_TIMEOUT_MS = 10_000;
/** Many servers close an idle connection after five seconds, and a request that is sent just then is lost. */
const IDLE_TIMEOUT_MS = 4_000;
/** A connection that is reset later than this was open when the request arrived. */
const ROUND_TRIP_MS = 1_000;
/** These follow from the URL and the body. A proxy would take another `host` for the target. */
const DERIVED_HEADERS = ['host', 'content-length', 'transfer-encoding'];

const agents = new Map<string, Agent>();
/** Node's modules by protocol, since even an `import` of a loaded module goes through the loader. */
const clients = new Map<string, Pick<typeof import('node:http'), 'Agent' | 'request'>>();

/**
 * Resolves when the reply's headers have come, and follows no redirect. It rejects with a `ConnectError` if nothing was
 * sent, with a `CallError` if a proxy variable is malformed, and with the signal's reason if that is aborted.
 */
export async function send(url: URL, options: SendOptions): Promise<Reply> {
  const { method, headers, body, signal, isRepeatable } = options;
  const proxy = proxyFor(url);
  const client =
    clients.get(url.protocol) ?? (await (url.protocol === 'https:' ? import('node:https') : import('node:http')));
  clients.set(url.protocol, client);
  const key = `${url.protocol}${proxy?.url ?? ''}`;
  // These are not Node's global agents, which Node 24 may send through a proxy by rules of its own.
  const agent =
    agents.get(key) ??
    (proxy ? await proxyAgent(proxy, url) : new client.Agent({ keepAlive: true, timeout: IDLE_TIMEOUT_MS }));
  agents.set(key, agent);
  signal?.throwIfAborted();

  const given = Object.entries(headers).filter(([name]) => !DERIVED_HEADERS.includes(name.toLowerCase()));
  const all = { 'user-agent': 'tenon', 'accept-encoding': ACCEPTED_ENCODINGS, ...Object.fromEntries(given) };
  // Node would write the headers in the encoding of a string body, and would not give the length of a DELETE's.
  const bytes = body === undefined ? undefined : Buffer.from(body);
  const request = client.request(url, {
    method,
    agent,
    headers: bytes ? { ...all, 'content-length': bytes.length } : all,
  });
  const sentAt = performance.now();
  const message = await replyTo(request.end(bytes), proxy, signal).catch((error) => {
    const wasClosed = request.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(error?.code);
    if (!isRepeatable || !wasClosed || performance.now() - sentAt > ROUND_TRIP_MS) throw error;
  });
  // llama.cpp closes a connection after each stream without saying so. A new connection ends this recursion.
  if (!message) return send(url, options);
  const { statusCode: status = 0, statusMessage: statusText = '' } = message;
  return { status, statusText, headers: message.headers, body: decompressed(message) };
}

/** Makes an agent that reaches `target`, or any host with its protocol, through the proxy. */
export async function proxyAgent(proxy: ProxyServer, target: URL, tls?: SecureContextOptions): Promise<Agent> {
  const { createProxyAgent } = await import('./proxy-agent.ts');
  return createProxyAgent(proxy.url, target.protocol, { timeout: IDLE_TIMEOUT_MS, ...tls });
}

function replyTo(
  request: ClientRequest,
  proxy: ProxyServer | undefined,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let message: IncomingMessage | undefined;
    let isConnected = false;
    // A request that has no socket yet does not report that it is destroyed, so this rejects by itself.
    const stop = (error: Error): void => {
      release();
      reject(error);
      if (!isConnected) request.emit('abandon');
      (message ?? request).destroy(error);
    };
    const fail = (error: Error): void => {
      if (message) return;
      const route = proxy ? ` (${proxy.variable} is ${proxy.url.origin})` : '';
      stop(isConnected ? error : new ConnectError(networkCause(error).message.trim() + route));
    };
    const abort = (): void => stop(signal?.reason);
    const timer = setTimeout(
      () => fail(new Error(`no connection within ${CONNECT_TIMEOUT_MS / 1_000}s`)),
      CONNECT_TIMEOUT_MS,
    );
    const release = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    };
    const onConnect = (): void => {
      isConnected = true;
      clearTimeout(timer);
    };
    // All the calls to an MCP server share one signal, and Node warns of more than ten listeners.
    if (signal) setMaxListeners(0, signal);
    signal?.addEventListener('abort', abort);
    request.on('socket', (socket) => {
      if (request.reusedSocket) onConnect();
      else if ('encrypted' in socket) socket.once('secureConnect', onConnect);
      else if (socket.connecting) socket.once('connect', onConnect);
      else onConnect();
    });
    request.on('response', (response) => {
      message = response.once('close', release);
      resolve(response);
    });
    request.on('error', fail).on('close', () => message ?? fail(new Error('the connection closed without a reply')));
  });
}
