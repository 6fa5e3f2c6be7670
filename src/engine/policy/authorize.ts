import type { Json } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { commonRoles } from '../branch-state.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { Failed } from '../exits.ts';
import { awaitPerson, createRequest } from '../requests.ts';
import type { Task } from '../scheduler.ts';
import { evaluatePolicies, policiesForTool } from './evaluate.ts';
import { approvalKey, approversOfKey, type PolicyResult } from './ruling.ts';

const ALLOWED: PolicyResult = { policy: null, decision: 'allow' };
const APPROVED: PolicyResult = { policy: null, decision: 'allow', reason: 'An approval step came before it.' };
const DESTRUCTIVE: PolicyResult = { policy: null, decision: 'approve', reason: 'An agent chose a destructive call.' };

export interface CallToAuthorize {
  tool: Tool;
  input: Json;
  /** The keys of the approvals that this very call has had. */
  approved: string[];
}

/** Whether anything has a say in a call. Most calls have no policy, and pay nothing for them. */
export function needsAuthorization({ machine, caller }: StepContext, tool: Tool): boolean {
  return caller.agent !== null || policiesForTool(tool, machine.plan.settings.policies).length > 0;
}

/** Returns once the run's own policies let the call go ahead. */
export function* authorize(context: StepContext, subject: CallToAuthorize): Task<void> {
  const { machine, caller } = context;
  const { tool, input } = subject;
  const rulings = evaluatePolicies(
    machine.plan.settings,
    tool,
    { input, vars: machine.vars, run: machine.run, caller },
    machine.rounding,
  );
  if (rulings.length === 0 && caller.agent !== null) rulings.push(defaultForAgent(context, tool));
  for (const ruling of rulings) yield* enforcePolicyResult(context, subject, ruling);
}

function defaultForAgent({ branch, machine }: StepContext, { effect }: Tool): PolicyResult {
  if (effect !== 'destructive') return ALLOWED;
  return branch.preceding.isApproved && !machine.isFormat1 ? APPROVED : DESTRUCTIVE;
}

/** The roles that could have approved a call: those of its policies, or else those of the approval steps before it. */
export function approversOf({ branch }: StepContext, { approved }: CallToAuthorize): string[] | undefined {
  const roles = approved.map(approversOfKey).reduce(commonRoles, undefined) ?? branch.preceding.approvers;
  return roles?.length ? [...roles] : undefined;
}

export function* enforcePolicyResult(
  context: StepContext,
  { tool, input, approved }: CallToAuthorize,
  ruling: PolicyResult,
): Task<void> {
  const { policy, decision, approvers, reason } = ruling;
  if (decision === 'approve' && approved.includes(approvalKey(ruling))) return;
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
  approved.push(approvalKey(ruling));
}
