import type { RawRetry } from '../../plan/format/parts.ts';
import type { Retry } from '../../plan/step.ts';
import { childPlace, type Place } from '../diagnostics/finding.ts';
import { type Lowering, omitUndefined } from './lowering.ts';

export function lowerRetry(raw: RawRetry | undefined, place: Place, lowering: Lowering): Retry | undefined {
  // What the step reads as `error` must not become a second finding.
  if (!raw && !lowering.isCut(place)) return undefined;
  const retry = omitUndefined({
    attempts: raw?.attempts ?? 3,
    delay: lowering.duration(raw?.delay, childPlace(place, 'delay'), 0) ?? 500,
    backoff: raw?.backoff ?? 2,
    errors: lowering.literalText(raw?.errors, childPlace(place, 'errors')),
  });
  return lowering.origins.set(retry, place);
}
