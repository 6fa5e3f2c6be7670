import type { Plan } from '../../plan/plan.ts';
import { DEFAULT_LIMITS } from '../../plan/settings.ts';
import { UserError } from '../../plan/user-error.ts';

/** A rate's desk remembers the time of each call in its stretch. */
const MAX_RATE_CALLS = 100_000;

/** Refuses a release that asks for what Temporal cannot give. */
export function requireTemporalLimits(plan: Plan): void {
  const problems = plan.definitions().flatMap((each) => {
    const calls = (each.kind === 'tool' && each.rate?.calls) || 0;
    return calls > MAX_RATE_CALLS
      ? `The rate of tool ${each.name} counts ${calls} calls, and the most is ${MAX_RATE_CALLS}. Give it for a shorter time.`
      : [];
  });
  if (plan.settings.limits.valueBytes > DEFAULT_LIMITS.valueBytes) {
    problems.push(
      'tenon.yaml raises limits.value_bytes, and no input or result can pass 2 MB. Pass references to large data.',
    );
  }
  if (problems.length > 0) throw new UserError(['This release cannot work on Temporal:', ...problems].join('\n  '));
}
