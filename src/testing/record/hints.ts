import { visitExpr } from '../../expr/tree.ts';
import type { Json } from '../../expr/value.ts';
import { CallGraph } from '../../plan/call-graph.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Ref } from '../../plan/reference.ts';
import { allSteps, expressionsOf } from '../../plan/walk.ts';
import { membersOf, type Type, typeOfSchema } from '../../types/index.ts';

/** What a run's route may turn on, as far as the catalog tells. */
export interface CatalogHints {
  strings: string[];
  /** In rising order. */
  numbers: number[];
  /** Those of the arguments that a value may be passed as. */
  types: Type[];
}

const MAX_HINTS = 100;

export function hintsFor(plan: Plan, target: Ref): CatalogHints {
  const reached = [target, ...new CallGraph(plan.definitions()).calleesOf(target)].flatMap(
    (ref) => plan.find(ref) ?? [],
  );
  const values = new Set<Json>();
  for (const expr of reached.flatMap(allSteps).flatMap(expressionsOf)) {
    visitExpr(expr, (node) => node.t === 'literal' && values.add(node.value));
  }
  // A set's iterator also yields what is added meanwhile.
  for (const value of values.add(plan.settings.vars).add(plan.settings.environments)) {
    if (typeof value === 'object' && value !== null) for (const part of Object.values(value)) values.add(part);
  }
  const types = new Set(reached.flatMap(({ input }) => (input === undefined ? [] : typeOfSchema(input))));
  for (const type of types) {
    if (types.size > 10 * MAX_HINTS) break;
    const parts = type.kind === 'object' ? type.fields.values() : type.kind === 'list' ? [type.item] : membersOf(type);
    for (const part of parts) types.add(part);
  }
  return {
    strings: [...values].filter((value) => typeof value === 'string').slice(0, MAX_HINTS),
    numbers: [...values]
      .filter((value) => typeof value === 'number')
      .slice(0, MAX_HINTS)
      .sort((a, b) => a - b),
    types: [...types].filter(({ kind }) => kind === 'string' || kind === 'number').slice(0, MAX_HINTS),
  };
}

/** How a value compares with the catalog's own. Values with one bearing are likely to take one route. */
export function comparisonSignature(value: Json, { strings, numbers }: CatalogHints): string {
  if (typeof value === 'number') return numbers.map((number) => Math.sign(value - number)).join();
  if (typeof value !== 'string') return typeof value === 'boolean' ? String(value) : '';
  return strings.map((text) => [value === text, value.startsWith(text), value.endsWith(text)].join()).join();
}
