import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../plan/user-error.ts';

/** How long clients get to receive their last responses when the server stops. */
const DRAIN_TIMEOUT_MS = 1_000;
/**
 * This is longer than the idle timeout of common load balancers. Otherwise they could send a request on a connection
 * that the server is just closing.
 */
const KEEP_ALIVE_MS = 65_000;

const BIND_ERROR_MESSAGES: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Stop what uses it, or choose another with --port',
  EACCES: 'this user may not open that port. Choose another with --port',
  EADDRNOTAVAIL: 'this machine has no such address. See --host',
  ENOTFOUND: 'no address has that name. See --host',
};

/**
 * The server's listening socket. It is bound before anything else starts, so that a port in use changes nothing.
 * Requests are queued until `setHandler` is called.
 */
export class HttpListener {
  readonly #server: Server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  readonly #openResponses = new Set<ServerResponse>();
  readonly #queued: Parameters<RequestListener>[] = [];
  #handle: RequestListener = (...args) => this.#queued.push(args);

  async bind(host: string, port: number): Promise<void> {
    const receive: RequestListener = (request, response) => {
      response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
      this.#openResponses.add(response.on('close', () => this.#openResponses.delete(response)));
      this.#handle(request, response);
    };
    // With this listener, Node does not answer `Expect: 100-continue` itself. `readBody` does, once the request has
    // passed its checks.
    this.#server.on('request', receive).on('checkContinue', receive);
    try {
      await once(this.#server.listen({ host, port, backlog: 4096 }), 'listening');
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      throw new UserError(`Cannot listen on ${host} port ${port}: ${BIND_ERROR_MESSAGES[code] ?? message}.`);
    }
  }

  get url(): string {
    const { address, family, port } = this.#server.address() as AddressInfo;
    return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  }

  /** Sets the request handler, and passes it the requests that have been queued so far. */
  setHandler(handle: RequestListener): void {
    this.#handle = handle;
    for (const args of this.#queued.splice(0)) handle(...args);
  }

  /** Frees the port at once. The connections are closed after `shutDown` is done and the last responses are sent. */
  async close(shutDown: () => Promise<void>): Promise<void> {
    this.#server.close();
    for (const response of this.#openResponses) response.shouldKeepAlive = false;
    try {
      await shutDown();
    } finally {
      const sent = [...this.#openResponses].map((response) => once(response, 'close'));
      await Promise.race([Promise.allSettled(sent), sleep(DRAIN_TIMEOUT_MS, undefined, { ref: false })]);
      this.#server.closeAllConnections();
    }
  }
}
