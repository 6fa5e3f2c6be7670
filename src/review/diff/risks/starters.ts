import type { Definition } from '../../../plan/definition.ts';
import { startersOf } from '../external-callers.ts';
import type { FlowSite } from '../flow/node.ts';
import { placeSteps } from '../placement.ts';
import { showRef } from '../report.ts';
import { widenedRoles } from './messages.ts';
import { type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

/**
 * Reports a routine that more people can start, because its `starters` changed or because nothing calls it any more.
 */
export function starterRisks(after: Definition, { base, head, headVersion }: RiskContext): RiskyChange[] {
  const before = headVersion.counterpartOf(after);
  const roles = before && widenedRoles(startersOf(before, base), startersOf(after, head));
  if (!roles || (after.kind !== 'workflow' && !headVersion.capabilitiesOf(after).writes)) return [];
  const isListed = [before, after].some((one) => one.kind === 'workflow' && one.starters);
  const isUncalled = !isListed && head.calls.callsTo(after).length === 0;
  const message = `${showRef(after)} may now be started by ${roles}${isUncalled ? ', since nothing calls it any more' : ''}`;
  const change = riskInPart(after, 'starters', 'starters-widened', message);
  if (!isUncalled) return [change];
  const calls = base.calls.callsTo(before).flatMap(({ caller: definition, step }) => {
    const { lineage = [] } = placeSteps(definition).get(step.id) ?? {};
    let site: FlowSite | undefined;
    for (const one of lineage) site = { kind: 'step', definition, step: one.step, parent: site, isBase: true };
    return site ?? [];
  });
  return [{ ...change, sources: calls, about: calls[0] }];
}
