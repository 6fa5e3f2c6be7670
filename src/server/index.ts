// Starts and stops the HTTP server: the API, the console, webhooks, cron triggers and the MCP endpoint.
import { setMaxListeners } from 'node:events';
import { getRequestListener } from '@hono/node-server';
import { createApp } from './app.ts';
import type { ServerBackend, ServerContext } from './context.ts';
import { allowOrigins } from './cors.ts';
import { HttpListener } from './listener.ts';
import type { RunningExtension, ServerExtension } from './route.ts';
import { allRoutes } from './routes/index.ts';
import { triggersExtension } from './triggers/index.ts';

export interface ServerOptions {
  host: string;
  port: number;
  administratorToken?: string;
  /** The origins of the web pages that may call the API. */
  origins?: string[];
  /** Opens the backend. It is called once the port is bound. The server closes the backend's runtime when it stops. */
  open(): Promise<ServerBackend>;
  extensions?: ServerExtension[];
  log(text: string): void;
}

export interface RunningServer {
  url: string;
  context: ServerContext;
  /** Stops taking requests, and gives calls with an effect `grace` milliseconds to finish. */
  stop(grace: number): Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const listener = new HttpListener();
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const running: RunningExtension[] = [];
  let backend: ServerBackend | undefined;

  const stop = (grace: number): Promise<void> =>
    listener.close(async () => {
      controller.abort();
      try {
        await Promise.all(running.map((extension) => extension.stop?.()));
      } finally {
        await backend?.runtime.close({ grace });
      }
    });

  await listener.bind(options.host, options.port);
  try {
    backend = await options.open();
    const context: ServerContext = { ...backend, stopping: controller.signal, log: options.log };
    for (const start of [triggersExtension, ...(options.extensions ?? [])]) running.push(await start(context));
    const app = createApp(context, allRoutes(running), options.administratorToken);
    const handle = getRequestListener(app.fetch, { hostname: 'localhost' });
    listener.setHandler(options.origins ? allowOrigins(options.origins, handle) : handle);
    return { url: listener.url, context, stop };
  } catch (error) {
    await stop(0);
    throw error;
  }
}
