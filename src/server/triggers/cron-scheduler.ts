import { SCHEDULE_RETRY_DELAY } from '../../plan/trigger.ts';
import type { ServerContext } from '../context.ts';
import type { ActiveCron, ActiveTriggers } from './active.ts';
import { fireCron } from './fire.ts';

interface CronState {
  cron: ActiveCron;
  /** The latest time that has been dealt with. */
  done: number;
  /** The first time that has not been dealt with. */
  due: number;
  /** After a failure that may pass, when to try again. */
  notBefore: number;
}

type SchedulerContext = Required<Pick<ServerContext, 'runtime' | 'schedules' | 'log'>>;

/** Fires the cron triggers of the active release. Of the times that have passed unfired, only the latest fires. */
export class CronScheduler {
  readonly #server: SchedulerContext;
  #triggers: ActiveTriggers | undefined;
  #entries: CronState[] = [];
  #lastTick = Number.POSITIVE_INFINITY;

  constructor(server: SchedulerContext) {
    this.#server = server;
  }

  /** Fires what is due, and tells when something next will be. */
  async tick(triggers: ActiveTriggers, now: number): Promise<number> {
    if (triggers !== this.#triggers) this.#adopt(triggers);
    const wentBack = now < this.#lastTick;
    this.#lastTick = now;
    for (const entry of this.#entries) adjustToClock(entry, now, wentBack);
    const readyAt = ({ due, notBefore }: CronState): number => Math.max(due, notBefore);
    await Promise.all(this.#entries.filter((entry) => readyAt(entry) <= now).map((entry) => this.#fire(entry, now)));
    return this.#entries.reduce((soonest, entry) => Math.min(soonest, readyAt(entry)), Infinity);
  }

  #adopt(triggers: ActiveTriggers): void {
    const { crons } = triggers;
    const done = this.#server.schedules.adopt(crons.map(({ id }) => id));
    this.#entries = crons.map((cron) => {
      const time = done.get(cron.id) as number;
      return { cron, done: time, due: cron.schedule.after(time), notBefore: 0 };
    });
    this.#lastTick = Number.POSITIVE_INFINITY;
    this.#triggers = triggers;
  }

  async #fire(entry: CronState, now: number): Promise<void> {
    const { cron, due } = entry;
    const { id, schedule } = cron;
    const next = schedule.after(due);
    const time = next > now ? due : schedule.latest(now);
    if (await fireCron(this.#server, cron, due, time)) {
      entry.due = time > due ? schedule.after(time) : next;
      entry.done = time;
      this.#server.schedules.advance(id, time);
    } else entry.notBefore = now + SCHEDULE_RETRY_DELAY;
  }
}

/**
 * When the clock has gone back, nothing tells whether it was wrong before or is wrong now. So the schedule fires the
 * times that the clock reaches from here, and their receipts keep any from starting a second run. If the clock jumps
 * past `done` again before one has fired, the schedule goes on from there, and catches up on nothing earlier.
 */
function adjustToClock(entry: CronState, now: number, wentBack: boolean): void {
  const { cron, done, due } = entry;
  if (wentBack) entry.notBefore = 0;
  if (wentBack && now < done) entry.due = cron.schedule.after(now);
  else if (due <= done && done <= now) entry.due = cron.schedule.after(done);
}
