import { policyCovers } from '../../plan/settings.ts';
import { NULL, objectOf, STRING, unionOf } from '../../types/index.ts';
import type { RawDiagnostic } from '../diagnostics/finding.ts';
import type { CatalogContext } from './context.ts';
import { checkCondition, TypeScope } from './expression/index.ts';
import { rootTypesOf } from './root-names.ts';

export const AS_REPLACEMENT = ', which succeeds a tool that it names';
const STRING_OR_NULL = unionOf([STRING, NULL]);
const CALLER = objectOf({ workflow: STRING_OR_NULL, agent: STRING_OR_NULL, rationale: STRING_OR_NULL });

/** Checks each condition against every tool that it judges, and reports the first tool that it does not fit. */
export function checkPolicies(catalog: CatalogContext): void {
  const { plan, origins } = catalog;
  for (const policy of plan.settings.policies) {
    if (!policy.if || origins.isBroken(policy)) continue;
    for (const tool of plan.definitions()) {
      if (tool.kind !== 'tool' || origins.isBroken(tool) || !policyCovers(policy, tool)) continue;
      const findings: RawDiagnostic[] = [];
      const scope = TypeScope.of({ ...rootTypesOf(catalog, tool), caller: CALLER });
      checkCondition(policy.if, scope, { ...catalog, report: (finding) => findings.push(finding) });
      const how = policy.successors.includes(tool.name) ? AS_REPLACEMENT : '';
      const related = [{ at: origins.of(tool), message: `The policy is checked against \`${tool.name}\`${how}.` }];
      for (const finding of findings) catalog.report({ ...finding, related });
      if (findings.length > 0) break;
    }
  }
}
