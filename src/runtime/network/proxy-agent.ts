// The agents that connect through a proxy. This file is imported only when a request needs one.
import type { Agent, AgentOptions } from 'node:http';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';

/**
 * An https request goes through a CONNECT tunnel, and an http request is handed to the proxy whole. A request that
 * emits `abandon` closes the connection that is being opened for it, which would otherwise keep the process alive.
 */
export function createProxyAgent(proxy: URL, protocol: string, options: AgentOptions): Agent {
  const ProxyAgent = protocol === 'https:' ? HttpsProxyAgent : HttpProxyAgent;
  const agent = new ProxyAgent(proxy, { keepAlive: true }) as HttpProxyAgent<string>;
  // The constructor would apply these to reaching the proxy, but they are for the connection to the target.
  Object.assign(agent.options, options);
  const connect = agent.connect.bind(agent);
  agent.connect = async (request, target) => {
    const opening = new AbortController();
    request.once('abandon', () => opening.abort());
    // The library reads this before its first `await`, so requests do not get each other's signals.
    agent.connectOpts.signal = opening.signal;
    let status = 200;
    request.once('proxyConnect', ({ statusCode = 200 }) => {
      status = statusCode;
    });
    const socket = await connect(request, target);
    if (status === 200) return socket;
    // By itself, the library passes off the proxy's refusal as the reply of the target.
    socket.destroy();
    throw new Error(`the proxy refused the tunnel with status ${status}`);
  };
  return agent;
}
