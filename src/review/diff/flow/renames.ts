import { canonical } from '../../../expr/value.ts';
import { groupBy } from '../../../plan/collections.ts';
import type { Definition } from '../../../plan/definition.ts';
import { KINDS, type Ref, refKey } from '../../../plan/reference.ts';
import { allSteps } from '../../../plan/walk.ts';
import { definitionFacets } from '../definition-facets.ts';
import type { Facets } from '../facets.ts';
import type { DiffSide, DiffSides } from '../sides.ts';
import { stepFacets } from '../step-facets.ts';

/** How much two definitions must share to be taken for one, and the most pairs that are tried. */
const [LEAST_LIKENESS, MOST_PAIRS] = [0.6, 10_000];

/**
 * What the new version calls by another name. A wrong guess hides nothing, since the two are then compared in full.
 */
export class Renames {
  /** The base's name for each name of the new version. */
  readonly environments: Map<string, string>;
  readonly models: Map<string, string>;
  readonly servers: Map<string, string>;
  readonly #formers = new Map<string, Definition>();
  readonly #heirs = new Map<string, Definition>();

  constructor(private readonly sides: DiffSides) {
    const [old, now] = [sides.base.plan, sides.head.plan];
    this.environments = formerNames(old.settings.environments, now.settings.environments);
    this.models = formerNames(old.settings.models, now.settings.models);
    this.servers = formerNames(old.settings.servers, now.settings.servers);
    const removed = old.definitions().filter((one) => !now.find(one));
    const added = now.definitions().filter((one) => !old.find(one));
    // Tools come first, since the others are known by what they call.
    for (const kind of KINDS)
      this.#pair(
        ...([removed, added].map((all) => all.filter((one) => one.kind === kind)) as [Definition[], Definition[]]),
      );
  }

  formerOf(ref: Ref): Definition | undefined {
    return this.sides.base.plan.find(ref) ?? this.#formers.get(refKey(ref));
  }

  heirOf(ref: Ref): Definition | undefined {
    return this.sides.head.plan.find(ref) ?? this.#heirs.get(refKey(ref));
  }

  /** Each as [before, after]. */
  all(): [Definition, Definition][] {
    return [...this.#heirs.values()].map((heir) => [this.formerOf(heir) as Definition, heir]);
  }

  #pair(removed: Definition[], added: Definition[]): void {
    if (removed.length === 0 || added.length === 0) return;
    const old = new Map(removed.map((one) => [one, this.#featuresOf(one, this.sides.base)]));
    const now = new Map(added.map((one) => [one, this.#featuresOf(one, this.sides.head)]));
    const pair = (before: Definition | undefined, after: Definition): void => {
      if (!before || !old.has(before) || !now.has(after)) return;
      this.#formers.set(refKey(after), before);
      this.#heirs.set(refKey(before), after);
      old.delete(before);
      now.delete(after);
    };
    const textOf = (features: Set<string> | undefined): string => canonical([...(features ?? [])].sort());
    const twins = groupBy(removed, (one) => textOf(old.get(one)));
    for (const after of added) pair(twins.get(textOf(now.get(after)))?.shift(), after);
    if (old.size * now.size > MOST_PAIRS) return;
    const candidates = [...old].flatMap(([before, was]) =>
      [...now].map(([after, is]) => {
        const shared = [...was].filter((feature) => is.has(feature)).length;
        return { before, after, likeness: shared / Math.max(was.size, is.size) };
      }),
    );
    for (const { before, after, likeness } of candidates.sort((a, b) => b.likeness - a.likeness)) {
      if (likeness >= LEAST_LIKENESS) pair(before, after);
    }
  }

  #featuresOf(definition: Definition, { code }: DiffSide): Set<string> {
    const listed = (facets: Facets): string[] =>
      Object.entries(facets).flatMap((facet) => (facet[1] === undefined ? [] : canonical(facet)));
    const ofSteps = allSteps(definition).flatMap((step) => {
      const target = step.action.kind === 'call' ? step.action.target : undefined;
      const former = target && { [target.kind]: (this.formerOf(target) ?? target).name };
      return [`step ${step.id}`, ...listed({ kind: step.action.kind, ...stepFacets(step), ...former })];
    });
    const { handler = '', files = [] } = (definition.kind === 'tool' && code.tools.get(definition.name)) || {};
    const hashes = [code.modules.get(handler)?.hash ?? [], ...files.map((path) => code.files.get(path) ?? [])].flat();
    return new Set([...listed(definitionFacets(definition)), ...ofSteps, ...hashes]);
  }
}

/** A new name stands for a name that is gone if both hold the same. */
function formerNames(old: Record<string, unknown>, now: Record<string, unknown>): Map<string, string> {
  const gone = Object.keys(old).filter((name) => !Object.hasOwn(now, name));
  return new Map(
    Object.keys(now).map((name) => {
      const twin = Object.hasOwn(old, name) ? name : gone.find((one) => canonical(old[one]) === canonical(now[name]));
      return [name, twin ?? name];
    }),
  );
}
