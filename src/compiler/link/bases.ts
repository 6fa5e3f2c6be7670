import type { StepCall } from '../../plan/call-graph.ts';
import type { Definition } from '../../plan/definition.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { findCycles } from '../cycles.ts';
import type { Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import type { ReferenceChecker } from './references.ts';

/** Checks what skills extend, and that no step calls a skill that is only there to be extended. */
export function checkBases(
  { plan, origins }: DraftPlan,
  calls: StepCall[],
  references: ReferenceChecker,
  report: Reporter,
): void {
  const baseOf = (definition: Definition | undefined): Ref[] =>
    definition?.kind === 'skill' && definition.extends ? [definition.extends] : [];
  const bases = new Map(plan.definitions().flatMap((one) => baseOf(one).map((base) => [refKey(one), base] as const)));
  for (const base of bases.values()) references.check(base, origins.of(base));
  for (const { edge, route } of findCycles(bases.keys(), (key) => [bases.get(key) ?? []].flat(), refKey)) {
    report({ code: 'call-cycle', at: origins.of(edge), message: `\`extends\` leads in a circle: ${route}.` });
  }
  for (const { target } of calls) {
    const callee = plan.find(target);
    if (callee?.kind !== 'skill' || !callee.abstract || origins.isBroken(callee)) continue;
    const message = `The skill \`${target.name}\` has no steps, so it can only be extended.`;
    report({ code: 'invalid-value', at: origins.of(target), message });
  }
}
