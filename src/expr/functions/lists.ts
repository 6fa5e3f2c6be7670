// The built-in methods of lists, such as `map` and `filter`.
import type { EvaluationBudget } from '../budget.ts';
import { asBoolean, asNumber, asString, compare, equal } from '../operators.ts';
import { type Json, scalarText, type Value } from '../value.ts';
import type { Builtin, Callback } from './builtin.ts';

type Predicate = (item: Json, index: number) => boolean;

function predicateMethod(apply: (list: Json[], test: Predicate) => Value, returns?: Builtin['returns']): Builtin {
  return {
    takes: ['callback'],
    returns,
    run: ([list, test]: [Json[], Callback]) => apply(list, (item, index) => asBoolean(test(item, index, list))),
  };
}

function searchMethod(apply: (list: Json[], test: Predicate) => Value, returns: Builtin['returns']): Builtin {
  return {
    takes: ['any'],
    returns,
    run: ([list, searchValue]: [Json[], Value], budget) => apply(list, (item) => equal(item, searchValue, budget)),
  };
}

/** Concatenates `parts`, expanding each list among them by one level. */
function flatten(parts: Value[], budget: EvaluationBudget): Json[] {
  const items: Json[] = [];
  for (const part of parts) {
    const partItems = Array.isArray(part) ? part : [part ?? null];
    budget.spend(1 + partItems.length);
    for (const item of partItems) items.push(item);
  }
  return items;
}

function chargeForItems(list: Json[], budget: EvaluationBudget): Json[] {
  budget.spend(list.length);
  return list;
}

export const LIST_METHODS = {
  at: { takes: ['number'], run: ([list, index]: [Json[], number]) => list.at(index) },
  includes: searchMethod((list, test) => list.some(test), 'boolean'),
  indexOf: searchMethod((list, test) => list.findIndex(test), 'integer'),
  lastIndexOf: searchMethod((list, test) => list.findLastIndex(test), 'integer'),
  some: predicateMethod((list, test) => list.some(test), 'boolean'),
  every: predicateMethod((list, test) => list.every(test), 'boolean'),
  filter: predicateMethod((list, test) => list.filter(test)),
  find: predicateMethod((list, test) => list.find(test)),
  findLast: predicateMethod((list, test) => list.findLast(test)),
  findIndex: predicateMethod((list, test) => list.findIndex(test), 'integer'),
  findLastIndex: predicateMethod((list, test) => list.findLastIndex(test), 'integer'),
  map: {
    takes: ['callback'],
    run: ([list, transform]: [Json[], Callback]) => list.map((item, index) => transform(item, index, list) ?? null),
  },
  flatMap: {
    takes: ['callback'],
    run: ([list, transform]: [Json[], Callback], budget) => flatten(list.map(transform), budget),
  },
  reduce: {
    takes: ['callback', 'any'],
    run: ([list, reducer, start]: [Json[], Callback, Value]) => list.reduce<Value>(reducer, start),
  },
  flat: { takes: [], run: ([list]: [Json[]], budget) => flatten(list, budget) },
  concat: { takes: [], rest: 'json', run: (parts: Json[], budget) => flatten(parts, budget) },
  slice: {
    takes: [],
    optional: ['number', 'number'],
    run: ([list, start, end]: [Json[], number?, number?], budget) => chargeForItems(list.slice(start, end), budget),
  },
  toReversed: { takes: [], run: ([list]: [Json[]], budget) => chargeForItems(list, budget).toReversed() },
  toSorted: {
    takes: [],
    optional: ['callback'],
    run: ([list, order]: [Json[], Callback?], budget) =>
      chargeForItems(list, budget).toSorted((a, b) => {
        budget.spend(1);
        return order ? asNumber(order(a, b)) : compare(asString(a), b, budget);
      }),
  },
  join: {
    takes: [],
    optional: ['string'],
    returns: 'string',
    run([list, separator = ',']: [Json[], string?], budget) {
      const texts = chargeForItems(list, budget).map(scalarText);
      const between = separator.length * Math.max(0, texts.length - 1);
      budget.chargeForNewText(texts.reduce((length, text) => length + text.length, between));
      return texts.join(separator);
    },
  },
} satisfies Record<string, Builtin>;
