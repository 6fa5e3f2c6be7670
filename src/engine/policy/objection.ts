import { type Settings, varsOf } from '../../plan/plan.ts';
import type { RequestOf } from '../host.ts';
import type { RunMetadata } from '../machine.ts';
import type { Outcome } from '../outcome.ts';
import { evaluatePolicies } from './evaluate.ts';
import { approvalKey } from './ruling.ts';

/**
 * What the active release's policies have against a call of a run on another release. It is the call's answer, so it
 * is journalled, and a replay does not depend on what is active then.
 */
export function checkActivePolicy(
  { tool, input, caller, approved }: Pick<RequestOf<'call'>, 'tool' | 'input' | 'caller' | 'approved'>,
  active: Settings,
  run: RunMetadata,
  environment: string | null,
): Outcome | undefined {
  const vars = varsOf(active, environment);
  const objection = evaluatePolicies(active, tool, { input, vars, run, caller }).find(
    (ruling) =>
      ruling.decision === 'deny' || (ruling.decision === 'approve' && !approved.includes(approvalKey(ruling))),
  );
  return objection && { error: { code: 'denied', message: 'A policy of the active release objects.', objection } };
}
