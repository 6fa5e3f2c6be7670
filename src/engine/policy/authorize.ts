// Enforces policies before a tool call: lets the call proceed, fails it, or waits for a person's approval.
import type { Json } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { type Settings, varsOf } from '../../plan/settings.ts';
import { commonRoles } from '../branch-state.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { Failed } from '../exits.ts';
import type { RequestOf } from '../host.ts';
import type { RunMetadata } from '../machine.ts';
import type { Outcome } from '../outcome.ts';
import { awaitPerson, createRequest } from '../requests.ts';
import type { Coroutine } from '../scheduler.ts';
import { approvalKey, approversOfKey, evaluatePolicies, type PolicyResult, policiesForTool } from './evaluate.ts';

const ALLOWED: PolicyResult = { policy: null, decision: 'allow' };
const APPROVED: PolicyResult = { policy: null, decision: 'allow', reason: 'An approval step came before it.' };
const DESTRUCTIVE: PolicyResult = { policy: null, decision: 'approve', reason: 'An agent chose a destructive call.' };

export interface CallToAuthorize {
  tool: Tool;
  input: Json;
  /** The keys of the approvals that this call has already received. See `approvalKey`. */
  approved: string[];
}

/** Whether a policy covers the tool or an agent chose the call. Most calls need no authorization and skip its cost. */
export function needsAuthorization({ machine, caller }: StepContext, tool: Tool): boolean {
  return caller.agent !== null || policiesForTool(tool, machine.plan.settings.policies).length > 0;
}

/** Returns once the policies of the run's own release allow the call, and throws if they deny it. */
export function* authorize(context: StepContext, call: CallToAuthorize): Coroutine<void> {
  const { machine, caller } = context;
  const { tool, input } = call;
  const results = evaluatePolicies(
    machine.plan.settings,
    tool,
    { input, vars: machine.vars, run: machine.run, caller },
    machine.rounding,
  );
  if (results.length === 0 && caller.agent !== null) results.push(defaultForAgent(context, tool));
  for (const result of results) yield* enforcePolicyResult(context, call, result);
}

/** The decision for a call that an agent chose and no policy applies to: a destructive call needs an approval. */
function defaultForAgent({ branch, machine }: StepContext, { effect }: Tool): PolicyResult {
  if (effect !== 'destructive') return ALLOWED;
  return branch.state.isApproved && !machine.isFormat1 ? APPROVED : DESTRUCTIVE;
}

/** The roles that could have approved a call: those of its policies, or else those of the approval steps before it. */
export function approversOf({ branch }: StepContext, { approved }: CallToAuthorize): string[] | undefined {
  const roles = approved.map(approversOfKey).reduce(commonRoles, undefined) ?? branch.state.approvers;
  return roles?.length ? [...roles] : undefined;
}

/** Acts on one policy's decision: returns for `allow`, throws for `deny`, and waits for a person for `approve`. */
export function* enforcePolicyResult(
  context: StepContext,
  { tool, input, approved }: CallToAuthorize,
  result: PolicyResult,
): Coroutine<void> {
  const { policy, decision, approvers, reason } = result;
  if (decision === 'approve' && approved.includes(approvalKey(result))) return;
  emitEvent(context, { type: 'ruled', tool: tool.name, policy, decision, reason });
  if (decision === 'deny') {
    const message = `The policy ${policy} denies this call of ${tool.name}. ${reason ?? ''}`.trim();
    throw new Failed({ code: 'denied', message, data: { policy } });
  }
  if (decision === 'allow') return;
  const message = reason ?? `The policy ${policy} holds this call.`;
  const held = { tool: tool.name, input, policy, rationale: context.caller.rationale };
  const request = createRequest(context, 'policy', { kind: 'approval', message, approvers, held });
  yield* awaitPerson(context, request, context.machine.now);
  approved.push(approvalKey(result));
}

/**
 * Checks a call from a run on another release against the policies of the active release or a candidate. Returns an outcome if they deny
 * the call or need a further approval. The host settles the call with that outcome, so it is journalled, and a replay
 * does not depend on which release is active by then.
 */
export function checkActivePolicy(
  { tool, input, caller, approved }: Pick<RequestOf<'call'>, 'tool' | 'input' | 'caller' | 'approved'>,
  active: Settings,
  run: RunMetadata,
  environment: string | null,
): Outcome | undefined {
  const vars = varsOf(active, environment);
  const objection = evaluatePolicies(active, tool, { input, vars, run: { user: run.actor, ...run }, caller }).find(
    (result) =>
      result.decision === 'deny' || (result.decision === 'approve' && !approved.includes(approvalKey(result))),
  );
  return objection && { error: { code: 'denied', message: 'A policy of the active release objects.', objection } };
}
