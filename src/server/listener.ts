import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../plan/user-error.ts';

/** How long a client gets to take its last reply. */
const DRAIN_TIMEOUT_MS = 1_000;
/** Longer than that of the common load balancers, which otherwise send on a connection that is closing. */
const KEEP_ALIVE_MS = 65_000;

const BIND_ERROR_MESSAGES: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Stop what uses it, or choose another with --port',
  EACCES: 'this user may not open that port. Choose another with --port',
  EADDRNOTAVAIL: 'this machine has no such address. See --host',
  ENOTFOUND: 'no address has that name. See --host',
};

/** The socket. It is bound before anything else is done, so that a port in use leaves everything as it was. */
export class HttpListener {
  readonly #server: Server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  readonly #open = new Set<ServerResponse>();
  readonly #early: Parameters<RequestListener>[] = [];
  #handle: RequestListener = (...exchange) => this.#early.push(exchange);

  async bind(host: string, port: number): Promise<void> {
    const receive: RequestListener = (request, response) => {
      response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
      this.#open.add(response.on('close', () => this.#open.delete(response)));
      this.#handle(request, response);
    };
    // A client that asks before it sends its body is told to go on only by whoever reads that body.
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

  /** Requests that came before this have waited for it. */
  setHandler(handle: RequestListener): void {
    this.#handle = handle;
    for (const exchange of this.#early.splice(0)) handle(...exchange);
  }

  /** Frees the port at once, and ends the connections when `work` is done and the replies to it are sent. */
  async close(work: () => Promise<void>): Promise<void> {
    this.#server.close();
    for (const response of this.#open) response.shouldKeepAlive = false;
    try {
      await work();
    } finally {
      const sent = [...this.#open].map((response) => once(response, 'close'));
      await Promise.race([Promise.allSettled(sent), sleep(DRAIN_TIMEOUT_MS, undefined, { ref: false })]);
      this.#server.closeAllConnections();
    }
  }
}
