// Matches the policies in tenon.yaml with the catalog's tools.
import { byCodeUnit } from '../../expr/value.ts';
import type { Effect } from '../../plan/definition.ts';
import { type Policy, policyCovers } from '../../plan/settings.ts';
import { childPlace, didYouMean, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DefinitionSummary } from '../draft.ts';
import { globToPattern } from '../lower/policies.ts';
import type { Origins } from '../origins.ts';

export type ToolSummary = DefinitionSummary & { effect: Effect };

export const isToolSummary = (summary: DefinitionSummary): summary is ToolSummary => summary.kind === 'tool';

/**
 * Extends each policy to the replacements of the deprecated tools that it covers, and stores them as `successors`.
 * It also reports a policy that matches no tool.
 */
export function linkPolicies(
  policies: Policy[],
  summaries: DefinitionSummary[],
  origins: Origins,
  report: Reporter,
): void {
  if (policies.length === 0) return;
  const tools = summaries.filter(isToolSummary);
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  for (const policy of policies) {
    if (origins.isBroken(policy)) continue;
    const covered = new Set(tools.filter((tool) => policyCovers(policy, tool)));
    const replacements: string[] = [];
    // A set's iterator also yields what is added during the loop, so this follows chains of replacements.
    for (const { replacement } of covered) {
      const next = replacement === undefined ? undefined : byName.get(replacement);
      if (!next || covered.has(next)) continue;
      covered.add(next);
      replacements.push(next.name);
    }
    policy.successors = replacements.sort(byCodeUnit);
    const isReported = reportUnmatchedGlobs(policy, [...byName.keys()], origins, report);
    if (covered.size > 0 || isReported || tools.some(({ isBroken }) => isBroken)) continue;
    const message = `The policy \`${policy.name}\` matches no tool: none${policy.tools ? ' of these' : ''} has that effect.`;
    report({ code: 'unknown-reference', at: childPlace(origins.of(policy), 'effect'), message });
  }
}

/** Each glob must match a tool, because a misspelt name would leave its tool unguarded even if the others match. */
function reportUnmatchedGlobs(policy: Policy, names: string[], origins: Origins, report: Reporter): boolean {
  const unmatched = (policy.tools?.written ?? []).filter((glob) => {
    const pattern = new RegExp(globToPattern(glob));
    return !names.some((name) => pattern.test(name));
  });
  for (const glob of unmatched) {
    report({
      code: 'unknown-reference',
      at: childPlace(origins.of(policy), 'tools', policy.tools?.written.indexOf(glob) ?? 0),
      message: `\`${glob}\` in the policy \`${policy.name}\` matches no tool.`,
      ...didYouMean(glob, names),
    });
  }
  return unmatched.length > 0;
}
