import { Refusal } from '../../runtime/refusal.ts';
import type { ServerContext } from '../context.ts';
import type { ActiveCron } from './active.ts';
import { conditionHolds, fireTrigger } from './fire.ts';

/**
 * Fires for `time`, and drops the times from `due` to before it. Says whether that is settled, or should be tried again.
 */
export async function fireCron(
  { runtime, log }: Pick<ServerContext, 'runtime' | 'log'>,
  cron: ActiveCron,
  due: number,
  time: number,
): Promise<boolean> {
  const event = { time: new Date(time).toISOString() };
  const subject = `The schedule "${cron.trigger.cron}" of ${cron.workflow}`;
  try {
    const fired = conditionHolds(cron, event)
      ? await fireTrigger(runtime, cron, event, `${cron.id} ${time}`)
      : undefined;
    if (fired?.outcome === 'duplicate') return true;
  } catch (error) {
    // A refusal would come again. Anything else, such as a full disk, may pass.
    const isFinal = error instanceof Refusal;
    log(`${subject} did not fire for ${event.time}${isFinal ? '' : ' yet'}: ${(error as Error).message}`);
    if (!isFinal) return false;
  }
  if (time > due) log(`${subject} missed its times from ${new Date(due).toISOString()} to before ${event.time}.`);
  return true;
}
