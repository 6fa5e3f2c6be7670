// A facet is one labelled text that describes a part of the plan, such as `retry.attempts: 3`. `diff` compares two
// parts by comparing their facets, so it cannot see anything that the facets leave out.
import { showExpr } from '../../expr/show.ts';
import type { Expr, ObjectEntry } from '../../expr/tree.ts';
import { byCodeUnit, canonicalJson, isObject, type JsonObject } from '../../expr/value.ts';
import { showDuration } from '../../plan/duration.ts';
import type { Schema } from '../../plan/reference.ts';
import type { Retry } from '../../plan/step.ts';
import type { ChangeDetail } from './report.ts';
import { fieldSuffix, keysOfBoth, schemaDetails } from './schemas.ts';

export type Facets = Record<string, string | { schema: Schema } | undefined>;

/** Maps every key of `T` to its facets, so that the type checker asks for a row when the plan gains a key. */
export type FacetTable<T> = { [K in keyof Required<T>]: (value: NonNullable<T[K]>) => Facets };

/** The row for a key that other code compares. */
export const comparedElsewhere = (): Facets => ({});

/** Returns the facets of every key that `part` has. */
export function facetsOf<T extends object>(part: T, table: FacetTable<T>): Facets {
  const keys = (Object.keys(table) as (keyof T)[]).filter((key) => part[key] != null);
  return Object.assign({}, ...keys.map((key) => table[key](part[key] as NonNullable<T[keyof T]>)));
}

/** Lists the facets that differ. Two schemas are compared keyword by keyword. */
export function compareFacets(oldFacets: Facets, newFacets: Facets): ChangeDetail[] {
  return keysOfBoth(oldFacets, newFacets).flatMap((field) => {
    const [before, after] = [oldFacets[field], newFacets[field]];
    if (typeof before !== 'object' && typeof after !== 'object')
      return before === after ? [] : [{ field, before, after }];
    const schemaOf = (facet: Facets[string]): Schema | undefined =>
      typeof facet === 'object' ? facet.schema : undefined;
    return schemaDetails(field, schemaOf(before), schemaOf(after));
  });
}

export const schemaFacet = (schema: Schema | undefined): Facets[string] => (schema === undefined ? schema : { schema });

/** Formats a list whose order does not matter, sorted and without duplicates. */
export function setText(items: string[] | undefined): string | undefined {
  return items && `[${[...new Set(items)].sort(byCodeUnit).join(', ')}]`;
}

/** Formats an expression with its object keys sorted, so that reordering them is not a change. */
export function exprText(expr: Expr | undefined): string | undefined {
  return expr && showExpr(withSortedKeys(expr) as Expr);
}

function withSortedKeys(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(withSortedKeys);
  if (!isObject(node)) return node;
  const copy = Object.fromEntries(Object.entries(node).map(([key, inner]) => [key, withSortedKeys(inner)]));
  return node.t === 'object' ? { ...copy, entries: sortEntries(copy.entries as ObjectEntry[]) } : copy;
}

/** A spread or a computed key may override the entries before it, so entries are sorted only between those. */
function sortEntries(entries: ObjectEntry[]): ObjectEntry[] {
  const groups: ObjectEntry[][] = [[]];
  for (const entry of entries) {
    if (typeof entry.key === 'string') groups.at(-1)?.push(entry);
    else groups.push([entry], []);
  }
  return groups.flatMap((group) => group.sort((a, b) => byCodeUnit(a.key as string, b.key as string)));
}

/** Returns the facets of a value. An object gets one facet for each key, such as `with.to`. */
export function valueFacets(label: string, expr: Expr | undefined): Facets {
  const entries = expr?.t === 'object' ? expr.entries : [];
  if (entries.length === 0 || entries.some(({ key }) => typeof key !== 'string')) return { [label]: exprText(expr) };
  const inner = entries.map(({ key, value }) => valueFacets(label + fieldSuffix(key as string), value));
  return Object.fromEntries(inner.flatMap(Object.entries));
}

export function retryFacets(retry: Retry): Facets {
  return facetsOf(retry, {
    attempts: (attempts) => ({ 'retry.attempts': String(attempts) }),
    delay: (delay) => ({ 'retry.delay': showDuration(delay) }),
    backoff: (backoff) => ({ 'retry.backoff': String(backoff) }),
    errors: (errors) => ({ 'retry.errors': setText(errors) }),
  });
}

export function optionFacets(options: JsonObject): Facets {
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [`options.${name}`, canonicalJson(value)]));
}
