import type { JsonObject } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { findMark } from '../../sensitive/schema-marks.ts';
import { TaintSummaries } from '../../sensitive/summaries.ts';
import { hopsOf, type ProvenanceHop, type Taint } from '../../sensitive/taint.ts';

/** One way from a mark to a public tool. */
export interface Leak {
  /** The schema with the mark. */
  mark: JsonObject;
  hops: ProvenanceHop[];
  /** The hop that hands the data to what exposes it. */
  blamed: ProvenanceHop;
}

/** One leak for each call that hands sensitive data to a public tool, or to something that passes it on to one. */
export function findLeaks(plan: Plan, publicTools: Definition[], callers: Definition[]): Leak[] {
  const summaries = new TaintSummaries(plan);
  const leaks = new Map<object, Leak>();
  const examine = (site: object, exposed: Taint): void => {
    const source = findMark(exposed);
    if (!source) return;
    const hops = hopsOf(source.provenance);
    leaks.set(site, {
      mark: source.origin.schema,
      hops,
      blamed: hops.findLast((hop) => siteOf(hop) === site) as ProvenanceHop,
    });
  };
  for (const tool of publicTools) examine(tool, summaries.of(tool).exposed);
  for (const caller of callers) {
    for (const { step, exposed } of summaries.of(caller).steps.values()) examine(step, exposed);
  }
  return byCause(leaks);
}

/** The call or the public tool where a hop could be blamed. */
function siteOf(hop: ProvenanceHop): object | undefined {
  if (hop.type === 'exposed') return hop.definition;
  if (hop.type === 'chosen') return hop.step;
  return hop.type === 'read' && hop.use === 'with' ? hop.step : undefined;
}

/** What leaks by its own marks is one cause, whoever calls it. The callers only make its path more complete. */
function byCause(leaks: Map<object, Leak>): Leak[] {
  const causes = new Map<Leak, Leak>();
  for (const leak of leaks.values()) {
    const onward = leak.hops.slice(leak.hops.indexOf(leak.blamed));
    const cause = onward.flatMap((hop) => leaks.get(siteOf(hop) ?? hop) ?? []).at(-1) ?? leak;
    if (leak.hops.length > (causes.get(cause)?.hops.length ?? 0)) causes.set(cause, { ...leak, blamed: cause.blamed });
  }
  return [...causes.values()];
}
