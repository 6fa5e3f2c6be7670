// Parses and prints the durations and rates that catalogs write, such as `30s` and `10/s`.
import type { Rate } from './definition.ts';

const UNITS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
export const DURATION_PATTERN = /^(\d{1,12}(?:\.\d{1,6})?) ?(ms|[smhd])$/;

/** Converts text such as `30s` or `1.5h` to whole milliseconds. Returns undefined if the text is not a duration. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ''] = DURATION_PATTERN.exec(text) ?? [];
  const size = UNITS[unit];
  return size === undefined ? undefined : Math.round(Number(amount) * size);
}

/** Prints a duration in the largest unit that represents it exactly: 90000 is `90s`, and 120000 is `2m`. */
export function showDuration(milliseconds: number): string {
  const fits = ([, size]: [string, number]): boolean => milliseconds >= size && milliseconds % size === 0;
  const [unit, size] = Object.entries(UNITS).find(fits) ?? ['ms', 1];
  return `${milliseconds / size}${unit}`;
}

export const RATE_PATTERN = /^([1-9]\d{0,8}) ?\/ ?([1-9]\d{0,3})?(ms|[smhd])$/;

/** Parses text such as `10/s` or `100/5m`. Returns undefined if the text is not a rate. */
export function parseRate(text: string): Rate | undefined {
  const [, calls, amount = '1', unit = ''] = RATE_PATTERN.exec(text) ?? [];
  const per = parseDuration(amount + unit);
  return per === undefined ? undefined : { calls: Number(calls), per };
}
