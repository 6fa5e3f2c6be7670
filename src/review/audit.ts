// `tenon audit`: finds deprecated definitions that are still in use, and definitions that nothing uses.
import type { Compilation } from '../compiler/index.ts';
import { originOf } from '../compiler/index.ts';
import { CallGraph, callsOf } from '../plan/call-graph.ts';
import type { Definition } from '../plan/definition.ts';
import { type Kind, type Ref, refKey } from '../plan/reference.ts';
import { triggersOf } from '../plan/trigger.ts';

export interface DeprecatedUse extends Ref {
  file: string;
  line: number;
  step: string;
  /**
   * `allowed` means that the caller is listed under `deprecated.allow`, `retired` that the caller is deprecated too,
   * and `error` that the use fails `validate`.
   */
  status: 'error' | 'allowed' | 'retired';
}

export interface DeprecatedDefinition extends Ref {
  file: string;
  use: string | null;
  reason: string | null;
  callers: DeprecatedUse[];
}

export interface UnusedDefinition extends Ref {
  file: string;
  deprecated: boolean;
  /** The definitions that call this one. All of them are unused too. */
  callers: Ref[];
}

/** Whether a definition of each kind is meant to be started from outside, so that it needs no caller. */
const IS_ENTRY_POINT: Record<Kind, boolean> = { tool: false, skill: false, workflow: true, agent: true };

/** Lists the deprecated definitions that are still called or triggered. */
export function auditDeprecated({ plan, origins, locations }: Compilation): DeprecatedDefinition[] {
  const graph = new CallGraph(plan.definitions());
  return plan.definitions().flatMap((definition) => {
    const { kind, name, deprecated } = definition;
    if (!deprecated) return [];
    const allowed = new Set(deprecated.allow?.map(refKey));
    const callers = graph.usesOf(definition).map(({ caller, step, target }): DeprecatedUse => {
      const { file, line } = locations.of(origins.of(target)).location;
      const status = caller.deprecated ? 'retired' : allowed.has(refKey(caller)) ? 'allowed' : 'error';
      return { kind: caller.kind, name: caller.name, file, line, step: step?.id ?? 'extends', status };
    });
    for (const [index, trigger] of triggersOf(definition).entries()) {
      const { file, line } = locations.of(origins.of(trigger)).location;
      callers.push({ kind, name, file, line, step: `triggers[${index}]`, status: 'error' });
    }
    const { use = null, reason = null } = deprecated;
    return callers.length > 0 ? [{ kind, name, file: origins.of(definition).file, use, reason, callers }] : [];
  });
}

/**
 * Lists the definitions that cannot be reached from a trigger, a score, or a workflow or an agent that is not
 * deprecated.
 */
export function auditUnused({ plan, origins, packs, evaluations }: Compilation): UnusedDefinition[] {
  const all = plan.definitions();
  const graph = new CallGraph(all);
  const entryPoints = all.filter(
    (definition) => (IS_ENTRY_POINT[definition.kind] && !definition.deprecated) || triggersOf(definition).length > 0,
  );
  const graders = evaluations.flatMap(({ scoring }) => callsOf(scoring).map(({ target }) => target));
  const starts = [...entryPoints, ...graders];
  const reached = new Set([...starts, ...graph.calleesOf(...starts)].map((ref) => plan.find(ref)));
  // A set's iterator also visits the items that are added during the loop, so this follows whole chains of `extends`.
  for (const definition of reached)
    if (definition?.kind === 'skill' && definition.extends) reached.add(plan.find(definition.extends));
  const callersOf = (definition: Definition): Ref[] =>
    [...new Set(graph.usesOf(definition).map(({ caller }) => caller))].map(({ kind, name }) => ({ kind, name }));
  return all
    .filter((definition) => !reached.has(definition) && !originOf(definition, { origins, packs }).pack)
    .map((definition) => ({
      kind: definition.kind,
      name: definition.name,
      file: origins.of(definition).file,
      deprecated: definition.deprecated !== undefined,
      callers: callersOf(definition),
    }));
}
