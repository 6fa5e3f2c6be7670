import { canonicalJson, ownField } from '../../../expr/value.ts';
import { groupBy } from '../../../plan/collections.ts';
import type { Definition } from '../../../plan/definition.ts';
import { type ModelSettings, variantsOf } from '../../../plan/model.ts';
import { KINDS, type Ref, refKey } from '../../../plan/reference.ts';
import type { Settings } from '../../../plan/settings.ts';
import { allSteps } from '../../../plan/walk.ts';
import { definitionFacets } from '../definition-facets.ts';
import type { Facets } from '../facets.ts';
import type { DiffSide, DiffSides } from '../sides.ts';
import { stepFacets } from '../step-facets.ts';

/**
 * `MIN_SIMILARITY` is the share of features that two definitions need in common to count as a rename. With more than
 * `MAX_PAIRS` candidate pairs, only exact matches are found.
 */
const [MIN_SIMILARITY, MAX_PAIRS] = [0.6, 10_000];

/**
 * Guesses which definitions and settings were renamed, by comparing what was removed with what was added. A wrong guess
 * hides nothing, because the two are then compared in full.
 */
export class Renames {
  /** These map each name in the head to its name in the base. */
  readonly environments: Map<string, string>;
  readonly models: Map<string, string>;
  readonly servers: Map<string, string>;
  readonly #baseByHeadKey = new Map<string, Definition>();
  readonly #headByBaseKey = new Map<string, Definition>();

  constructor(private readonly sides: DiffSides) {
    const [oldPlan, newPlan] = [sides.base.plan, sides.head.plan];
    this.environments = baseNames(
      sides,
      'environments',
      (settings, name) => [settings.environments[name], variantsIn(settings, name)],
      ({ environments }, name) => environments[name],
    );
    this.models = baseNames(
      sides,
      'models',
      ({ models }, name) => models[name],
      ({ models }, name) =>
        variantsOf(models[name] as ModelSettings)
          .map(withoutNames)
          .sort(),
    );
    this.servers = baseNames(sides, 'servers', ({ servers }, name) => servers[name]);
    const removed = oldPlan.definitions().filter((definition) => !newPlan.find(definition));
    const added = newPlan.definitions().filter((definition) => !oldPlan.find(definition));
    // Tools are paired first, because the other kinds are recognized by what they call.
    for (const kind of KINDS)
      this.#pair(
        ...([removed, added].map((all) => all.filter((definition) => definition.kind === kind)) as [
          Definition[],
          Definition[],
        ]),
      );
  }

  inBase(ref: Ref): Definition | undefined {
    return this.sides.base.plan.find(ref) ?? this.#baseByHeadKey.get(refKey(ref));
  }

  inHead(ref: Ref): Definition | undefined {
    return this.sides.head.plan.find(ref) ?? this.#headByBaseKey.get(refKey(ref));
  }

  /** Returns each renamed definition as `[before, after]`. */
  all(): [Definition, Definition][] {
    return [...this.#headByBaseKey.values()].map((renamed) => [this.inBase(renamed) as Definition, renamed]);
  }

  #pair(removed: Definition[], added: Definition[]): void {
    if (removed.length === 0 || added.length === 0) return;
    const unpairedOld = new Map(
      removed.map((definition) => [definition, this.#featuresOf(definition, this.sides.base)]),
    );
    const unpairedNew = new Map(added.map((definition) => [definition, this.#featuresOf(definition, this.sides.head)]));
    const pair = (before: Definition | undefined, after: Definition): void => {
      if (!before || !unpairedOld.has(before) || !unpairedNew.has(after)) return;
      this.#baseByHeadKey.set(refKey(after), before);
      this.#headByBaseKey.set(refKey(before), after);
      unpairedOld.delete(before);
      unpairedNew.delete(after);
    };
    const textOf = (features: Set<string> | undefined): string => canonicalJson([...(features ?? [])].sort());
    const byFeatures = groupBy(removed, (definition) => textOf(unpairedOld.get(definition)));
    for (const after of added) pair(byFeatures.get(textOf(unpairedNew.get(after)))?.shift(), after);
    if (unpairedOld.size * unpairedNew.size > MAX_PAIRS) return;
    const candidates = [...unpairedOld].flatMap(([before, oldFeatures]) =>
      [...unpairedNew].map(([after, newFeatures]) => {
        const sharedCount = [...oldFeatures].filter((feature) => newFeatures.has(feature)).length;
        return { before, after, similarity: sharedCount / Math.max(oldFeatures.size, newFeatures.size) };
      }),
    );
    for (const { before, after, similarity } of candidates.sort((a, b) => b.similarity - a.similarity)) {
      if (similarity >= MIN_SIMILARITY) pair(before, after);
    }
  }

  #featuresOf(definition: Definition, { code }: DiffSide): Set<string> {
    const listed = (facets: Facets): string[] =>
      Object.entries(facets).flatMap((facet) => (facet[1] === undefined ? [] : canonicalJson(facet)));
    const ofSteps = allSteps(definition).flatMap((step) => {
      const target = step.action.kind === 'call' ? step.action.target : undefined;
      const baseTarget = target && { [target.kind]: (this.inBase(target) ?? target).name };
      return [`step ${step.id}`, ...listed({ kind: step.action.kind, ...stepFacets(step), ...baseTarget })];
    });
    const { handler = '', files = [] } = (definition.kind === 'tool' && code.tools.get(definition.name)) || {};
    const hashes = [code.modules.get(handler)?.hash ?? [], ...files.map((path) => code.files.get(path) ?? [])].flat();
    return new Set([...listed(definitionFacets(definition)), ...ofSteps, ...hashes]);
  }
}

/**
 * Maps each name in the head to its name in the base. A new name counts as a rename if a removed name had the same
 * value. Each of `views` says what to compare, and the first that finds a match decides.
 */
function baseNames(
  sides: DiffSides,
  section: 'environments' | 'models' | 'servers',
  ...views: ((settings: Settings, name: string) => unknown)[]
): Map<string, string> {
  const [before, after] = [sides.base.plan.settings, sides.head.plan.settings];
  const removed = Object.keys(before[section]).filter((name) => !Object.hasOwn(after[section], name));
  const renamedFrom = (name: string): string[] =>
    views.flatMap((view) =>
      removed.filter((old) => canonicalJson(view(before, old)) === canonicalJson(view(after, name))),
    );
  return new Map(
    Object.keys(after[section]).map((name) => [
      name,
      Object.hasOwn(before[section], name) ? name : (renamedFrom(name)[0] ?? name),
    ]),
  );
}

/** A model without the names of other settings, which may have been renamed along with it. */
function withoutNames({ fallback: _, environments: __, ...model }: ModelSettings): string {
  return canonicalJson(model);
}

/** The models that an environment replaces. They tell apart environments that have the same variables. */
function variantsIn({ models }: Settings, environment: string): string[] {
  const variants = Object.values(models).flatMap(({ environments = {} }) => ownField(environments, environment) ?? []);
  return variants.map(withoutNames).sort();
}
