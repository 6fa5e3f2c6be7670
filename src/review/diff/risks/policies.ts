// The risks in a change to the policies, or to which tools a policy covers. Expressions are compared as terms, which
// are symbolic values (see `../flow/term.ts`).
import { type Expr, fieldsRead, visitExpr } from '../../../expr/tree.ts';
import type { Tool } from '../../../plan/definition.ts';
import { DECISIONS, type Policy, policyCovers } from '../../../plan/settings.ts';
import { exprText, setText } from '../facets.ts';
import { exprToTerm, withSchemaDefaults } from '../flow/expression.ts';
import { catchesAny } from '../flow/relevance.ts';
import { conjunctsOf, type Term, TermComparer, term } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import { widenedRoles } from './messages.ts';
import {
  partKey,
  type RiskCode,
  type RiskContext,
  type RiskyChange,
  sourcesIn,
  sourcesOfMismatch,
} from './risky-change.ts';

/** A policy as it applies to one tool, with its condition as terms. */
interface AppliedPolicy {
  policy: Policy;
  conditions: Term[];
}

/**
 * A policy that denies or asks for approval is a guard on every call, so weakening it is a risk. A policy that allows
 * lets a destructive call skip its approval, so widening it is a risk.
 */
export function policyRisks(context: RiskContext): RiskyChange[] {
  const { baseVersion, headVersion, base, head, usage } = context;
  const [oldPolicies, newPolicies] = [base.plan.settings.policies, head.plan.settings.policies];
  if (oldPolicies.length + newPolicies.length === 0) return [];
  const comparer = new TermComparer(() => true);
  const names = new Map(
    context.renames
      .all()
      .flatMap(([oldDefinition, newDefinition]) =>
        oldDefinition.kind === 'tool' ? [] : [[oldDefinition.name, newDefinition.name]],
      ),
  );
  const changes: RiskyChange[] = [];
  /** The tools that share a message, which replace the word TOOLS in it. */
  const byMessage = new Map<string, { change: RiskyChange; tools: string[] }>();

  /** Whether `strong` applies whenever `weak` does, and is at least as strict. */
  const subsumes = (strong: AppliedPolicy, weak: AppliedPolicy): boolean =>
    strengthOf(strong.policy) >= strengthOf(weak.policy) &&
    (strong.policy.decision !== 'approve' || !widenedRoles(weak.policy.approvers, strong.policy.approvers)) &&
    comparer.unmatched(weak.conditions, strong.conditions)[1].length === 0;
  const policyChange = ({ name }: Policy, code: RiskCode, what: string): RiskyChange => ({
    code,
    message: `The policy \`${name}\` ${what}`,
    groupKey: `policy ${name}`,
  });
  const addForTool = (change: RiskyChange, { name }: Tool): void => {
    const entry = byMessage.get(change.message) ?? { change, tools: [] };
    byMessage.set(change.message, entry);
    entry.tools.push(name);
  };

  for (const after of head.plan.definitions().filter((definition) => definition.kind === 'tool')) {
    const before = headVersion.counterpartOf(after) as Tool | undefined;
    const [oldRules, newRules] = [
      before ? appliedPolicies(before, baseVersion, names) : [],
      appliedPolicies(after, headVersion),
    ];
    const toolSources = ['effect', 'name'].map((part) => ({ kind: 'part' as const, definition: after, part }));
    const renamed = new Set(newRules.filter(({ policy }) => !oldPolicies.some(({ name }) => name === policy.name)));
    for (const rule of oldRules.filter(({ policy }) => policy.decision !== 'allow')) {
      const { policy } = rule;
      const sameName = newRules.find((other) => other.policy.name === policy.name);
      // Each policy needs its own approval, so a new policy can count as the rename of only one removed policy.
      const equivalent = (sameName ? [sameName] : [...renamed]).find((other) => subsumes(other, rule));
      if (equivalent) renamed.delete(equivalent);
      if (equivalent) continue;
      if (sameName)
        changes.push(
          ...weakenings(rule, sameName, comparer).map(([what, sources]) => ({
            ...policyChange(policy, 'guard-weakened', what),
            sources,
          })),
        );
      else if (!newPolicies.some(({ name }) => name === policy.name))
        changes.push(policyChange(policy, 'guard-removed', 'is removed'));
      else
        addForTool(
          { ...policyChange(policy, 'guard-bypassed', 'no longer covers TOOLS'), sources: toolSources },
          after,
        );
    }
    for (const rule of newRules) {
      const sources = [...sourcesIn([rule, ...oldRules].flatMap(({ conditions }) => conditions)), ...toolSources];
      if (
        oldRules.some(
          (other) =>
            (other.policy.decision === 'allow') === (rule.policy.decision === 'allow') && subsumes(other, rule),
        )
      )
        continue;
      if (rule.policy.decision === 'allow') {
        if (after.effect !== 'destructive') continue;
        addForTool(
          {
            ...policyChange(rule.policy, 'guard-bypassed', 'newly lets an agent call TOOLS without approval'),
            sources,
          },
          after,
        );
      } else if (before && catchesAny(usage.of(after), rule.policy.decision === 'deny' ? 'denied' : 'rejected')) {
        const what = 'may refuse more calls of TOOLS, and a caller then goes on in another way';
        addForTool({ ...policyChange(rule.policy, 'write-changed', what), sources }, after);
      }
    }
  }
  for (const { change, tools } of byMessage.values()) {
    changes.push({ ...change, message: change.message.replace(/TOOLS(?=[^`]*$)/, () => `\`${setText(tools)}\``) });
  }
  return [...changes, ...renamedCallerRisks(context)];
}

function strengthOf({ decision }: Policy): number {
  return -DECISIONS.indexOf(decision);
}

/**
 * Returns the policies that cover a tool. `names` maps renamed workflows and agents to their new names, for conditions
 * that read `caller`.
 */
function appliedPolicies(tool: Tool, version: CatalogVersion, names = new Map<string, string>()): AppliedPolicy[] {
  return version.side.plan.settings.policies
    .filter((policy) => policyCovers(policy, tool))
    .map((policy) => {
      const input = withSchemaDefaults(term('input'), tool.input, { kind: 'part', definition: tool, part: 'input' });
      const written = policy.if && readsCaller(policy) ? withNames(policy.if, names) : policy.if;
      return {
        policy,
        conditions: written ? conjunctsOf(exprToTerm(written, { names: { input, vars: version.vars } })) : [],
      };
    });
}

function readsCaller(policy: Policy): boolean {
  return fieldsRead('caller', [policy.if]).some((field) => field === 'workflow' || field === 'agent');
}

function withNames(condition: Expr, names: Map<string, string>): Expr {
  const copy = structuredClone(condition);
  visitExpr(copy, (node) => {
    if (node.t === 'literal' && typeof node.value === 'string') node.value = names.get(node.value) ?? node.value;
  });
  return copy;
}

function weakenings(
  before: AppliedPolicy,
  after: AppliedPolicy,
  comparer: TermComparer,
): [string, RiskyChange['sources']][] {
  const [oldPolicy, newPolicy] = [before.policy, after.policy];
  if (strengthOf(newPolicy) < strengthOf(oldPolicy))
    return [[`went from \`${oldPolicy.decision}\` to \`${newPolicy.decision}\``, []]];
  const roles = newPolicy.decision === 'approve' && widenedRoles(oldPolicy.approvers, newPolicy.approvers);
  if (roles) return [[`may now be decided by ${roles}`, []]];
  if (exprText(oldPolicy.if) !== exprText(newPolicy.if)) return [[`now holds if \`${exprText(newPolicy.if)}\``, []]];
  const mismatches = comparer.mismatches(term('list', before.conditions), term('list', after.conditions));
  return mismatches.map((mismatch) => [
    `holds for other calls under its condition \`${exprText(newPolicy.if)}\``,
    sourcesOfMismatch(mismatch),
  ]);
}

/**
 * A condition may match a part of a caller's name, as in `caller.workflow.startsWith('hr_')`, so a rename can change
 * its result.
 */
function renamedCallerRisks({ renames, headVersion }: RiskContext): RiskyChange[] {
  return renames.all().flatMap(([oldDefinition, newDefinition]): RiskyChange | [] => {
    if (newDefinition.kind !== 'workflow' && newDefinition.kind !== 'agent') return [];
    const text = headVersion
      .callerNames(newDefinition.kind)
      .find(
        (part) =>
          part !== newDefinition.name &&
          part !== oldDefinition.name &&
          oldDefinition.name.includes(part) !== newDefinition.name.includes(part),
      );
    if (text === undefined) return [];
    const message = `A policy that looks for \`${text}\` in a caller's name may judge \`${newDefinition.name}\` otherwise than \`${oldDefinition.name}\``;
    return { code: 'guard-bypassed', message, subject: newDefinition, groupKey: partKey(newDefinition, 'name') };
  });
}
