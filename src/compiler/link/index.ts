import { CallGraph, type StepCall } from '../../plan/call-graph.ts';
import { refKey } from '../../plan/reference.ts';
import { findCycles } from '../cycles.ts';
import type { Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import type { Pack } from '../packs/pack.ts';
import type { Discovery } from '../parse/discover.ts';
import { checkBases } from './bases.ts';
import { checkDeprecations } from './deprecation.ts';
import { checkNames } from './names.ts';
import { linkPolicies } from './policies.ts';
import { ReferenceChecker } from './references.ts';
import { checkVariables } from './variables.ts';

/** Checks how the definitions refer to each other. */
export function checkLinks(draft: DraftPlan, discovery: Discovery, packs: Pack[], report: Reporter): void {
  const { plan, origins } = draft;
  checkNames(discovery.definitions, packs, report);

  const graph = new CallGraph(plan.definitions());
  const calls = new Map<string, StepCall[]>(plan.definitions().map((one) => [refKey(one), graph.callsFrom(one)]));
  const references = new ReferenceChecker(plan, discovery.unlisted, report);
  for (const { target } of [...calls.values()].flat()) references.check(target, origins.of(target));

  for (const { edge, route } of findCycles(
    calls.keys(),
    (key) => calls.get(key) ?? [],
    ({ target }) => refKey(target),
  )) {
    const hint = 'To do something again, use `repeat` or `states`, which have a bound.';
    report({ code: 'call-cycle', at: origins.of(edge.target), message: `These calls form a cycle: ${route}.`, hint });
  }
  checkBases(draft, [...calls.values()].flat(), references, report);
  checkDeprecations(draft, graph, references, report);
  checkVariables(draft, report);
  if (!discovery.unlisted.has('tool')) linkPolicies(draft, report);
}
