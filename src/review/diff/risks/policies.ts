import { fieldsRead } from '../../../expr/reads.ts';
import { type Expr, visitExpr } from '../../../expr/tree.ts';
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

/** A policy as it bears on one tool. */
interface Rule {
  policy: Policy;
  conditions: Term[];
}

/** A policy that denies or asks is a guard on every call. One that allows spares a destructive call its approval. */
export function policyRisks(context: RiskContext): RiskyChange[] {
  const { old, now, base, head, uses } = context;
  const [oldPolicies, newPolicies] = [base.plan.settings.policies, head.plan.settings.policies];
  if (oldPolicies.length + newPolicies.length === 0) return [];
  const terms = new TermComparer(() => true);
  const names = new Map(
    context.renames.all().flatMap(([was, is]) => (was.kind === 'tool' ? [] : [[was.name, is.name]])),
  );
  const findings: RiskyChange[] = [];
  /** The tools of which one thing is to be said. */
  const listed = new Map<string, { finding: RiskyChange; tools: string[] }>();

  /** Whether `strong` holds whenever `weak` does, and then asks no less. */
  const subsumes = (strong: Rule, weak: Rule): boolean =>
    strengthOf(strong.policy) >= strengthOf(weak.policy) &&
    (strong.policy.decision !== 'approve' || !widenedRoles(weak.policy.approvers, strong.policy.approvers)) &&
    terms.unmatched(weak.conditions, strong.conditions)[1].length === 0;
  const about = ({ name }: Policy, code: RiskCode, what: string): RiskyChange => ({
    code,
    message: `The policy \`${name}\` ${what}`,
    cause: `policy ${name}`,
  });
  const list = (finding: RiskyChange, { name }: Tool): void => {
    const entry = listed.get(finding.message) ?? { finding, tools: [] };
    listed.set(finding.message, entry);
    entry.tools.push(name);
  };

  for (const after of head.plan.definitions().filter((one) => one.kind === 'tool')) {
    const before = now.counterpartOf(after) as Tool | undefined;
    const [was, is] = [before ? rulesOver(before, old, names) : [], rulesOver(after, now)];
    const ownEdits = ['effect', 'name'].map((part) => ({ kind: 'part' as const, definition: after, part }));
    const renamed = new Set(is.filter(({ policy }) => !oldPolicies.some(({ name }) => name === policy.name)));
    for (const rule of was.filter(({ policy }) => policy.decision !== 'allow')) {
      const { policy } = rule;
      const heir = is.find((other) => other.policy.name === policy.name);
      // Each policy needs an approval of its own, so a new name stands for only one that is gone.
      const kept = (heir ? [heir] : [...renamed]).find((other) => subsumes(other, rule));
      if (kept) renamed.delete(kept);
      if (kept) continue;
      if (heir)
        findings.push(
          ...weakenings(rule, heir, terms).map(([what, sources]) => ({
            ...about(policy, 'guard-weakened', what),
            sources,
          })),
        );
      else if (!newPolicies.some(({ name }) => name === policy.name))
        findings.push(about(policy, 'guard-removed', 'is removed'));
      else list({ ...about(policy, 'guard-bypassed', 'no longer covers TOOLS'), sources: ownEdits }, after);
    }
    for (const rule of is) {
      const sources = [...sourcesIn([rule, ...was].flatMap(({ conditions }) => conditions)), ...ownEdits];
      if (
        was.some(
          (other) =>
            (other.policy.decision === 'allow') === (rule.policy.decision === 'allow') && subsumes(other, rule),
        )
      )
        continue;
      if (rule.policy.decision === 'allow') {
        if (after.effect !== 'destructive') continue;
        list(
          { ...about(rule.policy, 'guard-bypassed', 'newly lets an agent call TOOLS without approval'), sources },
          after,
        );
      } else if (before && catchesAny(uses.of(after), rule.policy.decision === 'deny' ? 'denied' : 'rejected')) {
        const what = 'may refuse more calls of TOOLS, and a caller then goes on in another way';
        list({ ...about(rule.policy, 'write-changed', what), sources }, after);
      }
    }
  }
  for (const { finding, tools } of listed.values()) {
    findings.push({ ...finding, message: finding.message.replace(/TOOLS(?=[^`]*$)/, () => `\`${setText(tools)}\``) });
  }
  return [...findings, ...callersRenamed(context)];
}

function strengthOf({ decision }: Policy): number {
  return -DECISIONS.indexOf(decision);
}

/** `names` has the new name of each renamed workflow and agent, for a condition that asks who calls. */
function rulesOver(tool: Tool, version: CatalogVersion, names = new Map<string, string>()): Rule[] {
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

function weakenings(before: Rule, after: Rule, terms: TermComparer): [string, RiskyChange['sources']][] {
  const [was, is] = [before.policy, after.policy];
  if (strengthOf(is) < strengthOf(was)) return [[`went from \`${was.decision}\` to \`${is.decision}\``, []]];
  const roles = is.decision === 'approve' && widenedRoles(was.approvers, is.approvers);
  if (roles) return [[`may now be decided by ${roles}`, []]];
  if (exprText(was.if) !== exprText(is.if)) return [[`now holds if \`${exprText(is.if)}\``, []]];
  const mismatches = terms.mismatches(term('list', before.conditions), term('list', after.conditions));
  return mismatches.map((one) => [
    `holds for other calls under its condition \`${exprText(is.if)}\``,
    sourcesOfMismatch(one),
  ]);
}

/** A condition may know a caller by a part of its name, such as `caller.workflow.startsWith('hr_')`. */
function callersRenamed({ renames, now }: RiskContext): RiskyChange[] {
  return renames.all().flatMap(([was, is]): RiskyChange | [] => {
    if (is.kind !== 'workflow' && is.kind !== 'agent') return [];
    const text = now
      .callerNames(is.kind)
      .find((one) => one !== is.name && one !== was.name && was.name.includes(one) !== is.name.includes(one));
    if (text === undefined) return [];
    const message = `A policy that looks for \`${text}\` in a caller's name may judge \`${is.name}\` otherwise than \`${was.name}\``;
    return { code: 'guard-bypassed', message, subject: is, cause: partKey(is, 'name') };
  });
}
