import { parseDuration } from '../../../plan/duration.ts';
import { Refusal } from '../../core/refusal.ts';
import type { StatsWindow } from './types.ts';

export type StatsFilter = Partial<Record<keyof StatsWindow, string>>;

export const TIME_FORMAT_HINT = 'a time ago such as 7d, a day such as 2027-01-31, or a time such as 2027-01-31T09:00Z';

const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/i;

/**
 * Parses the filters of `stats`. The window ends now at the latest, so runs that start during the computation are left
 * out.
 */
export function parseStatsWindow({ name, release, since, until }: StatsFilter, now = Date.now()): StatsWindow {
  const from = since === undefined ? undefined : parseTime('since', since, now);
  const to = Math.min(now + 1, until === undefined ? Number.POSITIVE_INFINITY : parseTime('until', until, now));
  const window = {
    name: name?.normalize('NFC') ?? null,
    release: release?.toLowerCase() ?? null,
    since: from === undefined ? null : new Date(from).toISOString(),
    until: new Date(to).toISOString(),
  };
  if (from === undefined || from <= to) return window;
  throw new Refusal('invalid', `The window would begin at ${window.since}, after its end at ${window.until}.`);
}

function parseTime(name: string, text: string, now: number): number {
  const ago = parseDuration(text);
  if (ago !== undefined) return Math.max(0, now - ago);
  const [, day, time = '00:00', zone = 'Z'] = DATE_AND_TIME.exec(text) ?? [];
  const moment = Date.parse(`${day}T${time}${zone.toUpperCase()}`);
  // `Date` would read a day past the end of its month, such as February 30, as a day of the next month.
  if (day && !Number.isNaN(moment) && new Date(day).toISOString().startsWith(day)) return moment;
  throw new Refusal('invalid', `Invalid ${name}: ${JSON.stringify(text)}. Expected ${TIME_FORMAT_HINT}.`);
}
