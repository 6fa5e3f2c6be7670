import { SCHEDULE_RETRY_DELAY } from '../../plan/trigger.ts';
import type { ServerContext } from '../context.ts';
import type { ActiveCron, ActiveTriggers } from './active.ts';
import { fireCron } from './fire.ts';

interface CronState {
  cron: ActiveCron;
  /** The latest scheduled time that has been fired or skipped. */
  lastHandled: number;
  /** The first scheduled time that has not been fired or skipped. */
  nextDue: number;
  /** When to try again after a transient failure. */
  retryAt: number;
}

type SchedulerContext = Required<Pick<ServerContext, 'runtime' | 'schedules' | 'log'>>;

/** Fires the cron triggers of the active release. If several times were missed, only the latest of them fires. */
export class CronScheduler {
  readonly #server: SchedulerContext;
  #triggers: ActiveTriggers | undefined;
  #entries: CronState[] = [];
  #lastTick = Number.POSITIVE_INFINITY;

  constructor(server: SchedulerContext) {
    this.#server = server;
  }

  /** Fires the triggers that are due, and returns the time at which the next one will be. */
  async tick(triggers: ActiveTriggers, now: number): Promise<number> {
    if (triggers !== this.#triggers) this.#switchTriggers(triggers);
    const hasClockGoneBack = now < this.#lastTick;
    this.#lastTick = now;
    for (const entry of this.#entries) adjustToClock(entry, now, hasClockGoneBack);
    const readyAt = ({ nextDue, retryAt }: CronState): number => Math.max(nextDue, retryAt);
    await Promise.all(this.#entries.filter((entry) => readyAt(entry) <= now).map((entry) => this.#fire(entry, now)));
    return this.#entries.reduce((soonest, entry) => Math.min(soonest, readyAt(entry)), Infinity);
  }

  /** Switches to another release's triggers. One that the last release had too continues from where it was. */
  #switchTriggers(triggers: ActiveTriggers): void {
    const { crons } = triggers;
    const lastHandledById = this.#server.schedules.adopt(crons.map(({ id }) => id));
    this.#entries = crons.map((cron) => {
      const time = lastHandledById.get(cron.id) as number;
      return { cron, lastHandled: time, nextDue: cron.schedule.after(time), retryAt: 0 };
    });
    this.#lastTick = Number.POSITIVE_INFINITY;
    this.#triggers = triggers;
  }

  async #fire(entry: CronState, now: number): Promise<void> {
    const { cron, nextDue } = entry;
    const { id, schedule } = cron;
    const next = schedule.after(nextDue);
    const time = next > now ? nextDue : schedule.latest(now);
    if (await fireCron(this.#server, cron, nextDue, time)) {
      entry.nextDue = time > nextDue ? schedule.after(time) : next;
      entry.lastHandled = time;
      this.#server.schedules.advance(id, time);
    } else entry.retryAt = now + SCHEDULE_RETRY_DELAY;
  }
}

/**
 * Handles a clock that was set back. There is no telling whether the clock was wrong before or is wrong now. So the
 * schedule fires each time that the clock reaches from here on, and a time that fired before is recognized by its
 * idempotency key and starts no second run. If the clock jumps forward past `lastHandled` again before anything has
 * fired, the schedule continues from `lastHandled`, and does not catch up on earlier times.
 */
function adjustToClock(entry: CronState, now: number, hasClockGoneBack: boolean): void {
  const { cron, lastHandled, nextDue } = entry;
  if (hasClockGoneBack) entry.retryAt = 0;
  if (hasClockGoneBack && now < lastHandled) entry.nextDue = cron.schedule.after(now);
  else if (nextDue <= lastHandled && lastHandled <= now) entry.nextDue = cron.schedule.after(lastHandled);
}
