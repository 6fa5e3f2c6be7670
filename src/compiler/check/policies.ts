import { policyCovers } from '../../plan/settings.ts';
import { NULL, objectOf, STRING, unionOf } from '../../types/index.ts';
import type { RawDiagnostic } from '../diagnostics/finding.ts';
import type { Catalog } from './context.ts';
import { checkCondition, TypeScope } from './expression/index.ts';
import { rootsOf } from './roots.ts';

export const SUCCEEDS = ', which succeeds a tool that it names';
const TEXT_OR_NULL = unionOf([STRING, NULL]);
const CALLER = objectOf({ workflow: TEXT_OR_NULL, agent: TEXT_OR_NULL, rationale: TEXT_OR_NULL });

/** Checks each condition against every tool that it judges, and reports the first tool that it does not fit. */
export function checkPolicies(catalog: Catalog): void {
  const { plan, origins } = catalog;
  for (const policy of plan.settings.policies) {
    if (!policy.if || origins.isBroken(policy)) continue;
    for (const tool of plan.definitions()) {
      if (tool.kind !== 'tool' || origins.isBroken(tool) || !policyCovers(policy, tool)) continue;
      const findings: RawDiagnostic[] = [];
      const scope = TypeScope.of({ ...rootsOf(catalog, tool), caller: CALLER });
      checkCondition(policy.if, scope, { ...catalog, report: (finding) => findings.push(finding) });
      const how = policy.successors.includes(tool.name) ? SUCCEEDS : '';
      const related = [{ at: origins.of(tool), message: `The policy is checked against \`${tool.name}\`${how}.` }];
      for (const finding of findings) catalog.report({ ...finding, related });
      if (findings.length > 0) break;
    }
  }
}
