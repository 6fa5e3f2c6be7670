// The agents that connect through a proxy. This file is imported only when a request needs one.
import type { Agent, ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import type { SecureContextOptions } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';

export interface ProxyAgentOptions {
  connectTimeout: number;
  idleTimeout: number;
  /** The certificates for the connection to the target, not to the proxy. */
  tls?: SecureContextOptions;
}

/** By itself, the library passes off a proxy's refusal of CONNECT as the reply of the target. */
class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(
    request: ClientRequest,
    options: Parameters<HttpsProxyAgent<string>['connect']>[1],
  ): Promise<Socket> {
    let status: number | undefined;
    request.once('proxyConnect', ({ statusCode }) => {
      status = statusCode;
    });
    const socket = await super.connect(request, options);
    if (status === 200) return socket;
    socket.destroy();
    throw new Error(`the proxy refused the tunnel with status ${status}`);
  }
}

/** An https request goes through a CONNECT tunnel, and an http request is handed to the proxy whole. */
export function createProxyAgent(
  proxy: URL,
  protocol: string,
  { connectTimeout, idleTimeout, tls }: ProxyAgentOptions,
): Agent {
  const ProxyAgent = protocol === 'https:' ? TunnelAgent : HttpProxyAgent;
  const agent = new ProxyAgent(proxy, { keepAlive: true, timeout: connectTimeout });
  // The constructor's options are for reaching the proxy. These apply to the connection that results.
  Object.assign(agent.options, { timeout: idleTimeout, ...tls });
  return agent;
}
