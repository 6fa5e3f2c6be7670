import { Budget } from '../../expr/budget.ts';
import { ExpressionError } from '../../expr/error.ts';
import { evaluateWithin, type Scope } from '../../expr/evaluate.ts';
import type { RoundingTest } from '../../expr/number.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import type { Settings } from '../../plan/plan.ts';
import { covers, DECISIONS, type Policy } from '../../plan/policy.ts';
import type { Caller, Ruling } from './ruling.ts';

/** What a policy's condition reads. */
export interface Case {
  input: Json;
  vars: JsonObject;
  run: JsonObject;
  caller: Caller;
}

const coverage = new WeakMap<Policy[], WeakMap<Tool, Policy[]>>();

export function policiesOver(tool: Tool, policies: Policy[]): Policy[] {
  if (policies.length === 0) return policies;
  const byTool = coverage.get(policies) ?? new WeakMap<Tool, Policy[]>();
  const found = byTool.get(tool) ?? policies.filter((policy) => covers(policy, tool));
  coverage.set(policies, byTool.set(tool, found));
  return found;
}

/** The rulings of the policies that apply to a call, those with the strongest decision alone. */
export function rule({ policies, limits }: Settings, tool: Tool, facts: Case, rounding?: RoundingTest): Ruling[] {
  const scope: Scope = { name: (name) => facts[name as keyof Case], step: () => undefined };
  const rulings = policiesOver(tool, policies).flatMap((policy): Ruling | [] => {
    const { name, decision, approvers, reason } = policy;
    try {
      const applies =
        !policy.if || evaluateWithin(policy.if, scope, new Budget(limits.expressionWork, limits.valueBytes, rounding));
      if (typeof applies !== 'boolean') throw new ExpressionError('It gave neither true nor false.');
      return applies ? { policy: name, decision, approvers, reason } : [];
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return { policy: name, decision: 'deny', reason: `Its condition failed: ${error.message}` };
    }
  });
  const strongest = DECISIONS.find((decision) => rulings.some((ruling) => ruling.decision === decision));
  return rulings.filter(({ decision }) => decision === strongest);
}
