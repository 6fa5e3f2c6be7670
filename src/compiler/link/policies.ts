import { byCodeUnit } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { type Policy, policyCovers } from '../../plan/settings.ts';
import { childPlace, type Reporter } from '../diagnostics/finding.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { DraftPlan } from '../draft.ts';
import { globToPattern } from '../lower/policies.ts';

/** Carries each policy over to the successors of its tools, and reports what matches no tool. */
export function linkPolicies(draft: DraftPlan, report: Reporter): void {
  const { plan, origins } = draft;
  if (plan.settings.policies.length === 0) return;
  const tools = plan.definitions().filter((definition) => definition.kind === 'tool');
  for (const policy of plan.settings.policies.filter((one) => !origins.isBroken(one))) {
    const covered = new Set(tools.filter((tool) => policyCovers(policy, tool)));
    const successors: string[] = [];
    // A set's iterator also yields what is added meanwhile.
    for (const { deprecated } of covered) {
      const next = deprecated?.use === undefined ? undefined : plan.find({ kind: 'tool', name: deprecated.use });
      if (next?.kind !== 'tool' || covered.has(next)) continue;
      covered.add(next);
      successors.push(next.name);
    }
    policy.successors = successors.sort(byCodeUnit);
    const isReported = reportUnmatchedGlobs(policy, tools, draft, report);
    if (covered.size > 0 || isReported || tools.some((tool) => origins.isBroken(tool))) continue;
    const message = `The policy \`${policy.name}\` matches no tool: none${policy.tools ? ' of these' : ''} has that effect.`;
    report({ code: 'unknown-reference', at: childPlace(origins.of(policy), 'effect'), message });
  }
}

/** A misspelt name would leave its tool unguarded, even if the other names match. */
function reportUnmatchedGlobs(policy: Policy, tools: Tool[], { origins }: DraftPlan, report: Reporter): boolean {
  const names = tools.map(({ name }) => name);
  const strays = (policy.tools?.written ?? []).filter((glob) => {
    const pattern = new RegExp(globToPattern(glob));
    return !names.some((name) => pattern.test(name));
  });
  for (const glob of strays) {
    report({
      code: 'unknown-reference',
      at: childPlace(origins.of(policy), 'tools', policy.tools?.written.indexOf(glob) ?? 0),
      message: `\`${glob}\` in the policy \`${policy.name}\` matches no tool.`,
      ...didYouMean(glob, names),
    });
  }
  return strays.length > 0;
}
