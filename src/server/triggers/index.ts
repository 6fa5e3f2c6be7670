import { setTimeout as sleep } from 'node:timers/promises';
import type { ServerContext } from '../context.ts';
import type { ServerExtension } from '../route.ts';
import { type ActiveTriggers, activeTriggers } from './active.ts';
import { CronScheduler } from './cron-scheduler.ts';
import { webhookRoute } from './webhooks.ts';

/** The loop wakes at least this often, to notice a new release, a clock change, or that the machine was suspended. */
const MAX_SLEEP_MS = 500;

/** The server extension that fires the cron triggers and receives the webhooks of whichever release is active. */
export const triggersExtension: ServerExtension = (server) => {
  const triggers = activeTriggers(server);
  const cronLoop = runCronLoop(server, triggers);
  return { routes: [webhookRoute(triggers)], stop: () => cronLoop };
};

async function runCronLoop(server: ServerContext, triggers: () => ActiveTriggers): Promise<void> {
  const { schedules } = server;
  const scheduler = schedules && new CronScheduler({ ...server, schedules });
  let lastError: string | undefined;
  while (!server.stopping.aborted) {
    let next = Infinity;
    try {
      // Loading the triggers also logs a webhook's missing secret, so that it is reported before any request comes.
      const current = triggers();
      if (scheduler) next = await scheduler.tick(current, Date.now());
      lastError = undefined;
    } catch (error) {
      const { message } = error as Error;
      if (message !== lastError) server.log(`The schedules cannot be kept: ${message}`);
      lastError = message;
    }
    const pause = Math.max(1, Math.min(next - Date.now(), MAX_SLEEP_MS));
    await sleep(pause, undefined, { signal: server.stopping }).catch(() => {});
  }
}
