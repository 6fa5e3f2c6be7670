import type { JsonObject } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Ref } from '../../plan/reference.ts';
import { findMark } from '../../sensitive/schema-marks.ts';
import type { TaintSummary } from '../../sensitive/summary.ts';
import { hopsOf, type ProvenanceHop, type Taint } from '../../sensitive/taint.ts';

/** A path that data can take from an `x-sensitive` mark to a public tool. */
export interface Leak {
  /** The schema that has the mark. */
  mark: JsonObject;
  hops: ProvenanceHop[];
  /** The hop at which the diagnostic is shown. It passes the data to the definition that exposes it. */
  blamed: ProvenanceHop;
}

/**
 * Finds one leak for each call that passes sensitive data to a public tool, or to a definition that passes it on to
 * one.
 */
export function findLeaks(definitions: Definition[], summaryOf: (ref: Ref) => TaintSummary): Leak[] {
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
  for (const definition of definitions) {
    const summary = summaryOf(definition);
    if (definition.kind === 'tool') examine(definition, summary.exposed);
    else for (const { step, exposed } of summary.steps.values()) examine(step, exposed);
  }
  return mergeByRootLeak(leaks);
}

/** Returns the call step or the public tool that a hop can be blamed on. */
function siteOf(hop: ProvenanceHop): object | undefined {
  if (hop.type === 'exposed') return hop.definition;
  if (hop.type === 'chosen' || hop.type === 'handoff' || hop.type === 'history') return hop.step;
  return hop.type === 'read' && hop.use === 'with' ? hop.step : undefined;
}

/**
 * Merges the leaks that have one cause. A definition that leaks its own marked data is reported once, however many
 * others call it. The callers only make the reported path longer.
 */
function mergeByRootLeak(leaks: Map<object, Leak>): Leak[] {
  const byRoot = new Map<Leak, Leak>();
  for (const leak of leaks.values()) {
    const onward = leak.hops.slice(leak.hops.indexOf(leak.blamed));
    const root = onward.flatMap((hop) => leaks.get(siteOf(hop) ?? hop) ?? []).at(-1) ?? leak;
    if (leak.hops.length > (byRoot.get(root)?.hops.length ?? 0)) byRoot.set(root, { ...leak, blamed: root.blamed });
  }
  return [...byRoot.values()];
}
