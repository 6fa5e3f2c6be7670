// The rules of `limits.cost_per_day`, which both hosts follow. Each host keeps the day's total in its own way.
import type { Outcome } from '../../engine/outcome.ts';
import type { ModelSettings } from '../../plan/model.ts';
import type { Settings } from '../../plan/settings.ts';

export const DAY = 86_400_000;

/** The date in UTC, such as `2026-01-31`. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** Whether requests to a model can cost anything. Those that cannot are never stopped. */
export function isPaid({ price }: ModelSettings): boolean {
  return price !== undefined && Object.values(price).some((each) => each > 0);
}

export interface DailyLimit {
  max: number;
  /** True if the limit is the active release's, and is lower than that of the run's own release. */
  isFromActive: boolean;
}

/** As with policies, the active release can tighten the limit of a run on another release, but not loosen it. */
export function dailyLimitOf(own: Settings, active: Settings | undefined): DailyLimit | undefined {
  const [ownMax, activeMax] = [own.limits.costPerDay, active?.limits.costPerDay];
  if (activeMax !== undefined && (ownMax === undefined || activeMax < ownMax))
    return { max: activeMax, isFromActive: true };
  return ownMax === undefined ? undefined : { max: ownMax, isFromActive: false };
}

/**
 * Returns the failure for a request once the day's total has reached the limit. The host answers the request with it,
 * so it is journalled, and a replay does not depend on the total. The message leaves the total out, because anyone who
 * can start a run can read it.
 */
export function checkDailyLimit({ max, isFromActive }: DailyLimit, spent: number, now: number): Outcome | undefined {
  if (spent < max) return undefined;
  const setting = `${isFromActive ? "the active release's " : ''}limits.cost_per_day`;
  const message = `Today's cost has reached ${setting}, which is ${max}. It resets at ${dayOf(now + DAY)}T00:00:00Z.`;
  return { error: { code: 'limit', message } };
}
