// Evaluates the policies of tenon.yaml for one tool call.
import { EvaluationBudget } from '../../expr/budget.ts';
import { ExpressionError } from '../../expr/error.ts';
import { type EvaluationScope, evaluateWithin } from '../../expr/evaluate.ts';
import type { RoundingTest } from '../../expr/number.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import type { Settings } from '../../plan/settings.ts';
import { DECISIONS, type Decision, type Policy, policyCovers } from '../../plan/settings.ts';

/** On whose behalf a tool is called: the innermost workflow, and the agent that chose this call or an enclosing one. */
export type CallOrigin = { workflow: string | null; agent: string | null; rationale: string | null };

/** One policy's decision on one call. `policy` is null if none applies and the default decides. */
export interface PolicyResult {
  policy: string | null;
  decision: Decision;
  approvers?: string[];
  reason?: string;
}

/** Identifies the approval that a result asks for. One approval satisfies all the results with the same key. */
export function approvalKey({ policy, approvers }: PolicyResult): string {
  return JSON.stringify([policy, approvers]);
}

export function approversOfKey(key: string): readonly string[] | undefined {
  return JSON.parse(key)[1] ?? undefined;
}

/** What a policy's condition reads. */
export interface PolicyInput {
  input: Json;
  vars: JsonObject;
  run: JsonObject;
  caller: CallOrigin;
}

const policiesByTool = new WeakMap<Policy[], WeakMap<Tool, Policy[]>>();

export function policiesForTool(tool: Tool, policies: Policy[]): Policy[] {
  if (policies.length === 0) return policies;
  const byTool = policiesByTool.get(policies) ?? new WeakMap<Tool, Policy[]>();
  const found = byTool.get(tool) ?? policies.filter((policy) => policyCovers(policy, tool));
  policiesByTool.set(policies, byTool.set(tool, found));
  return found;
}

/**
 * Evaluates the policies that apply to a call, and returns only the results that have the strongest decision. A
 * condition that fails to evaluate denies the call.
 */
export function evaluatePolicies(
  { policies, limits }: Settings,
  tool: Tool,
  policyInput: PolicyInput,
  rounding?: RoundingTest,
): PolicyResult[] {
  const scope: EvaluationScope = { name: (name) => policyInput[name as keyof PolicyInput], step: () => undefined };
  const results = policiesForTool(tool, policies).flatMap((policy): PolicyResult | [] => {
    const { name, decision, approvers, reason } = policy;
    try {
      const applies =
        !policy.if ||
        evaluateWithin(policy.if, scope, new EvaluationBudget(limits.expressionWork, limits.valueBytes, rounding));
      if (typeof applies !== 'boolean') throw new ExpressionError('It gave neither true nor false.');
      return applies ? { policy: name, decision, approvers, reason } : [];
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return { policy: name, decision: 'deny', reason: `Its condition failed: ${error.message}` };
    }
  });
  const strongest = DECISIONS.find((decision) => results.some((result) => result.decision === decision));
  return results.filter(({ decision }) => decision === strongest);
}
