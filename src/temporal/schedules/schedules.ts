import type { CalendarSpec, ScheduleDescription, ScheduleSpec } from '@temporalio/client';
import { patternOf } from '../../plan/schedule.ts';
import type { CronTrigger } from '../../plan/trigger.ts';
import { UserError } from '../../plan/user-error.ts';
import type { ActiveCron } from '../../server/triggers/active.ts';
import { type NamespaceConnection, rootCauseMessage } from '../cluster/connection.ts';
import { CRON_WORKFLOW, type CronWorkflowInput, TASK_QUEUE } from '../protocol.ts';
import { loadSdk } from '../sdk.ts';
import { hashForId } from '../workflow-ids.ts';

const PREFIX = 'tenon/cron/';

export interface ScheduleState {
  state: Pick<ScheduleDescription['state'], 'paused'>;
  info: Pick<ScheduleDescription['info'], 'nextActionTimes'>;
}

/** The id is derived from the trigger's times, so a schedule never has to be changed in place. */
export function scheduleIdOf({ workflow, id }: ActiveCron): string {
  return `${PREFIX}${workflow}/${hashForId(id).slice(0, 12)}`;
}

/**
 * Tenon's cron triggers as Temporal schedules. A schedule only starts a small workflow, whose activity works out what
 * is due.
 */
export class CronSchedules {
  readonly #connection: NamespaceConnection;

  constructor(connection: NamespaceConnection) {
    this.#connection = connection;
  }

  /** Lists the schedules from Temporal's index, which lags a little. */
  async list(): Promise<Map<string, ScheduleState>> {
    const listed = new Map<string, ScheduleState>();
    for await (const each of this.#connection.client.schedule.list()) {
      if (each.scheduleId.startsWith(PREFIX)) listed.set(each.scheduleId, each);
    }
    return listed;
  }

  describe(id: string): Promise<ScheduleDescription | undefined> {
    return unlessScheduleMissing(this.#connection.client.schedule.getHandle(id).describe());
  }

  /** Creates a schedule, unless it exists. */
  async create(cron: ActiveCron): Promise<void> {
    const scheduleId = scheduleIdOf(cron);
    const input: CronWorkflowInput = { cron: cron.id };
    try {
      await this.#connection.client.schedule.create({
        scheduleId,
        spec: toScheduleSpec(cron.trigger),
        action: {
          type: 'startWorkflow',
          workflowType: CRON_WORKFLOW,
          workflowId: scheduleId,
          taskQueue: TASK_QUEUE,
          args: [input],
        },
        // After an outage of any length, one workflow remains to fire the latest time, and no more than two pile up.
        policies: { overlap: 'BUFFER_ONE', catchupWindow: '3650 days' },
      });
    } catch (error) {
      if (error instanceof loadSdk('client').ScheduleAlreadyRunning) return;
      const subject = `the schedule "${cron.trigger.cron}" of ${cron.workflow}`;
      throw new UserError(`Temporal did not take ${subject}: ${rootCauseMessage(error as Error)}`);
    }
  }

  async remove(id: string): Promise<void> {
    await unlessScheduleMissing(this.#connection.client.schedule.getHandle(id).delete());
  }

  /**
   * Temporal skips some times when the clocks change. If the next time is one of them, this starts a delayed workflow
   * for it.
   */
  async ensureNextFiring(cron: ActiveCron, { state, info }: ScheduleState, now: number): Promise<void> {
    const time = cron.schedule.after(now);
    if (state.paused || time === Infinity || info.nextActionTimes.some((next) => next.getTime() === time)) return;
    const input: CronWorkflowInput = { cron: cron.id, time };
    await this.#connection.startOnce(CRON_WORKFLOW, {
      workflowId: `${scheduleIdOf(cron)}/${new Date(time).toISOString()}`,
      args: [input],
      startDelay: Math.max(0, time - Date.now()),
    });
  }
}

function unlessScheduleMissing<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) => {
    if (error instanceof loadSdk('client').ScheduleNotFoundError) return undefined;
    throw error;
  });
}

/**
 * Converts a trigger's times to Temporal's calendars. Temporal's own cron dialect differs: its sixth field is a year,
 * and a day and a weekday must both match. A day that no calendar can express, such as the last of a month, becomes
 * every day.
 */
export function toScheduleSpec({ cron, timezone }: Pick<CronTrigger, 'cron' | 'timezone'>): ScheduleSpec {
  const { DAYS_OF_WEEK, MONTHS } = loadSdk('client');
  const pattern = patternOf(cron);
  const shared: CalendarSpec = {
    second: rangesOf(pattern.second, 0),
    minute: rangesOf(pattern.minute, 0),
    hour: rangesOf(pattern.hour, 0),
    month: MONTHS.filter((_, index) => pattern.month[index]),
    comment: cron,
  };
  const hasRelativeDay = pattern.lastDayOfMonth || pattern.lastWeekday || pattern.nearestWeekdays.some(Boolean);
  const dayOfMonth = hasRelativeDay ? '*' : rangesOf(pattern.day, 1);
  const dayOfWeek = DAYS_OF_WEEK.filter((_, index) => pattern.dayOfWeek[index]);
  const mustMatchBothDays = pattern.starDOM || pattern.starDOW || pattern.useAndLogic;
  const days: CalendarSpec[] = mustMatchBothDays ? [{ dayOfMonth, dayOfWeek }] : [{ dayOfMonth }, { dayOfWeek }];
  return {
    calendars: days.map((day) => ({ ...shared, ...day })),
    // Temporal knows a zone only by its exact spelling.
    timezone: new Intl.DateTimeFormat('en', { timeZone: timezone }).resolvedOptions().timeZone,
  };
}

function rangesOf(flags: number[], first: number): { start: number; end: number }[] {
  const ranges: { start: number; end: number }[] = [];
  for (const [index, isSet] of flags.entries()) {
    const [last, value] = [ranges.at(-1), first + index];
    if (isSet && last?.end === value - 1) last.end = value;
    else if (isSet) ranges.push({ start: value, end: value });
  }
  return ranges;
}
