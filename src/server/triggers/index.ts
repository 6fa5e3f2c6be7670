import { setTimeout as sleep } from 'node:timers/promises';
import type { ServerContext, ServerExtension } from '../context.ts';
import { type ActiveTriggers, activeTriggers } from './active.ts';
import { CronScheduler } from './cron-scheduler.ts';
import { webhookRoute } from './webhooks.ts';

/** How soon a new release, a change of the clock or the end of a suspension is noticed. */
const MAX_SLEEP_MS = 500;

/** The schedules and the webhooks of whichever release is active. */
export const triggersExtension: ServerExtension = (server) => {
  const triggers = activeTriggers(server);
  const ticking = runCronLoop(server, triggers);
  return { routes: [webhookRoute(triggers)], stop: () => ticking };
};

async function runCronLoop(server: ServerContext, triggers: () => ActiveTriggers): Promise<void> {
  const { schedules } = server;
  const timetable = schedules && new CronScheduler({ ...server, schedules });
  let trouble: string | undefined;
  while (!server.stopping.aborted) {
    let next = Infinity;
    try {
      // Arming them also reports a webhook's missing secret, before any request comes.
      const armed = triggers();
      if (timetable) next = await timetable.tick(armed, Date.now());
      trouble = undefined;
    } catch (error) {
      const { message } = error as Error;
      if (message !== trouble) server.log(`The schedules cannot be kept: ${message}`);
      trouble = message;
    }
    const pause = Math.max(1, Math.min(next - Date.now(), MAX_SLEEP_MS));
    await sleep(pause, undefined, { signal: server.stopping }).catch(() => {});
  }
}
