import { setMaxListeners } from 'node:events';
import { getRequestListener } from '@hono/node-server';
import { createApp } from './app.ts';
import type { RunningExtension, ServerBackend, ServerContext, ServerExtension } from './context.ts';
import { HttpListener } from './listener.ts';
import { allRoutes } from './routes/index.ts';
import { triggersExtension } from './triggers/index.ts';

export interface ServerOptions {
  host: string;
  port: number;
  administratorToken?: string;
  /** Called once the port is bound. The server closes the runtime when it stops. */
  open(): Promise<ServerBackend>;
  extensions?: ServerExtension[];
  log(text: string): void;
}

export interface RunningServer {
  url: string;
  context: ServerContext;
  /** Takes no more requests, and gives calls with an effect so many milliseconds to finish. */
  stop(grace: number): Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const listener = new HttpListener();
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const services: RunningExtension[] = [];
  let backend: ServerBackend | undefined;

  const stop = (grace: number): Promise<void> =>
    listener.close(async () => {
      stopper.abort();
      try {
        await Promise.all(services.map((service) => service.stop?.()));
      } finally {
        await backend?.runtime.close({ grace });
      }
    });

  await listener.bind(options.host, options.port);
  try {
    backend = await options.open();
    const context: ServerContext = { ...backend, stopping: stopper.signal, log: options.log };
    for (const extension of [triggersExtension, ...(options.extensions ?? [])]) services.push(await extension(context));
    const app = createApp(context, allRoutes(services), options.administratorToken);
    listener.setHandler(getRequestListener(app.fetch, { hostname: 'localhost' }));
    return { url: listener.url, context, stop };
  } catch (error) {
    await stop(0);
    throw error;
  }
}
