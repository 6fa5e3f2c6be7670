import type { Rate } from '../definition.ts';
import { parseDuration } from '../duration.ts';

export const RATE_PATTERN = /^([1-9]\d{0,8}) ?\/ ?([1-9]\d{0,3})?(ms|[smhd])$/;

/** `10/s` or `100/5m`; undefined if it is no rate. */
export function parseRate(text: string): Rate | undefined {
  const [, calls, amount = '1', unit = ''] = RATE_PATTERN.exec(text) ?? [];
  const per = parseDuration(amount + unit);
  return per === undefined ? undefined : { calls: Number(calls), per };
}
