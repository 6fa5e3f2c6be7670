// Validates cron expressions and computes their times.
import { Cron, CronPattern } from 'croner';
import type { CronTrigger } from './trigger.ts';

/** With `no-wildcard`, `30 2,14 * * *` fires twice on every day, also when the clocks change. */
const DIALECT = { mode: '5-or-6-parts', fixedTimeRule: 'no-wildcard' } as const;
const SECOND = 1_000;

/** The times of a cron trigger, in milliseconds since 1970. */
export class Schedule {
  readonly #cron: Cron;

  constructor({ cron, timezone }: Pick<CronTrigger, 'cron' | 'timezone'>) {
    this.#cron = new Cron(cron, { ...DIALECT, timezone });
  }

  /** The first scheduled time after `time`. */
  after(time: number): number {
    return this.#cron.nextRun(new Date(time))?.getTime() ?? Infinity;
  }

  /** The latest scheduled time that is not after `time`. */
  latest(time: number): number {
    const [last] = this.#cron.previousRuns(1, new Date(time - (time % SECOND) + SECOND));
    return last?.getTime() ?? -Infinity;
  }
}

export function patternOf(cron: string): CronPattern {
  return new CronPattern(cron, undefined, DIALECT);
}

/** Why a cron expression, with single spaces between its fields, is invalid. Returns undefined if it is valid. */
export function cronProblem(cron: string): string | undefined {
  const fields = cron.split(' ').length;
  if (!cron.startsWith('@') && fields !== 5 && fields !== 6) return `it needs 5 or 6 fields, and has ${fields}`;
  try {
    // `Cron` alone would accept any text with a colon as a single date.
    patternOf(cron);
    return new Schedule({ cron, timezone: 'UTC' }).after(0) === Infinity ? 'no day has such a date' : undefined;
  } catch (error) {
    return (error as Error).message.replace(/^CronPattern: |\.$/g, '');
  }
}

/**
 * Whether a name is `UTC` or an IANA zone such as `Europe/Berlin`. Abbreviations are rejected, because `BST` would be
 * read as Bangladesh, and `EST` has no daylight saving time.
 */
export function isTimeZone(name: string): boolean {
  if (name === 'UTC') return true;
  try {
    return name.includes('/') && Boolean(new Intl.DateTimeFormat('en', { timeZone: name }));
  } catch {
    return false;
  }
}
