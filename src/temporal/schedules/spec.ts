import type { CalendarSpec, ScheduleSpec } from '@temporalio/client';
import { patternOf } from '../../plan/schedule.ts';
import type { CronTrigger } from '../../plan/trigger.ts';
import { loadSdk } from '../sdk.ts';

/**
 * A trigger's times as Temporal's calendars. Its own cron dialect will not do: there the sixth field is a year, and a
 * day and a weekday must both match. A day that no calendar can name, such as the last of a month, becomes any day.
 */
export function toScheduleSpec({ cron, timezone }: Pick<CronTrigger, 'cron' | 'timezone'>): ScheduleSpec {
  const { DAYS_OF_WEEK, MONTHS } = loadSdk('client');
  const pattern = patternOf(cron);
  const shared: CalendarSpec = {
    second: rangesOf(pattern.second, 0),
    minute: rangesOf(pattern.minute, 0),
    hour: rangesOf(pattern.hour, 0),
    month: MONTHS.filter((_, place) => pattern.month[place]),
    comment: cron,
  };
  const isMovable = pattern.lastDayOfMonth || pattern.lastWeekday || pattern.nearestWeekdays.some(Boolean);
  const dayOfMonth = isMovable ? '*' : rangesOf(pattern.day, 1);
  const dayOfWeek = DAYS_OF_WEEK.filter((_, place) => pattern.dayOfWeek[place]);
  const needsBoth = pattern.starDOM || pattern.starDOW || pattern.useAndLogic;
  const days: CalendarSpec[] = needsBoth ? [{ dayOfMonth, dayOfWeek }] : [{ dayOfMonth }, { dayOfWeek }];
  return {
    calendars: days.map((day) => ({ ...shared, ...day })),
    // Temporal knows a zone only by its exact spelling.
    timezone: new Intl.DateTimeFormat('en', { timeZone: timezone }).resolvedOptions().timeZone,
  };
}

function rangesOf(flags: number[], first: number): { start: number; end: number }[] {
  const ranges: { start: number; end: number }[] = [];
  for (const [place, isSet] of flags.entries()) {
    const [last, value] = [ranges.at(-1), first + place];
    if (isSet && last?.end === value - 1) last.end = value;
    else if (isSet) ranges.push({ start: value, end: value });
  }
  return ranges;
}
