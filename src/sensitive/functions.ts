// Says how each built-in function and method passes sensitive data from its arguments to its result.
import type { LIST_METHODS } from '../expr/functions/lists.ts';
import {
  ANY_FIELD,
  ANY_ITEM,
  CLEAN,
  computedFrom,
  joinTaints,
  makeTaint,
  STRUCTURE,
  type Taint,
  taintAtKey,
  withParts,
} from './taint.ts';

/** The taints that go into a call of a function or a method. */
export interface CallTaints {
  /** A method's receiver, or a function's first argument. */
  subject: Taint;
  /** The remaining arguments, except for an arrow function. */
  args: Taint[];
  /** Returns the taint of the arrow function's result for these arguments. */
  callback(...args: Taint[]): Taint;
  /** Adds to the taint of a `reduce` accumulator, and returns all that the accumulator is known to hold. */
  accumulate(taint: Taint): Taint;
}

type TaintRule = (application: CallTaints) => Taint;

/** Returns the taint of a list of `item`, whose length depends on the sizes of `lengthSources`. */
export function taintOfList(item: Taint, ...lengthSources: Taint[]): Taint {
  return makeTaint(taintOfStructure(...lengthSources).sources, [[ANY_ITEM, item]]);
}

/** Returns the taint of a value that reveals the kind and size of these values, but not their contents. */
export function taintOfStructure(...taints: Taint[]): Taint {
  return computedFrom(...taints.map((taint) => taintAtKey(taint, STRUCTURE)));
}

const callbackResult: TaintRule = ({ subject, callback }) => callback(taintAtKey(subject, ANY_ITEM), CLEAN, subject);
/** An item that is picked by a sensitive test or index reveals something about that test or index. */
const selectionCriteria: TaintRule = (call) => computedFrom(...call.args, callbackResult(call));
const selectsOneItem: TaintRule = (call) => joinTaints(taintAtKey(call.subject, ANY_ITEM), selectionCriteria(call));
const testsItems: TaintRule = (call) => computedFrom(callbackResult(call), taintOfStructure(call.subject));
/** The default rule, for every function that has no rule of its own. */
export const dependsOnAllArguments: TaintRule = ({ subject, args }) => computedFrom(subject, ...args);

/** Forgets which item was at which position, for a method that moves items. It works for strings too. */
const withoutPositions = (list: Taint): Taint => withParts(list, [[ANY_ITEM, taintAtKey(list, ANY_ITEM)]]);
const selectsItems: TaintRule = (call) => joinTaints(withoutPositions(call.subject), selectionCriteria(call));
/** Returns the taint of a value's items if it is a list, and of the value itself otherwise. */
const itemsOrSelf = (value: Taint): Taint =>
  joinTaints(taintAtKey(value, ANY_ITEM), withParts(value, [[ANY_ITEM, CLEAN]]));
const flattened = (item: Taint, list: Taint): Taint => taintOfList(itemsOrSelf(item), item, list);

const METHOD_RULES = {
  at: selectsOneItem,
  find: selectsOneItem,
  findLast: selectsOneItem,
  filter: selectsItems,
  slice: selectsItems,
  toReversed: selectsItems,
  toSorted: ({ subject, callback }) =>
    joinTaints(
      withoutPositions(subject),
      computedFrom(callback(taintAtKey(subject, ANY_ITEM), taintAtKey(subject, ANY_ITEM))),
    ),
  some: testsItems,
  every: testsItems,
  findIndex: testsItems,
  findLastIndex: testsItems,
  includes: dependsOnAllArguments,
  indexOf: dependsOnAllArguments,
  lastIndexOf: dependsOnAllArguments,
  join: dependsOnAllArguments,
  map: (call) => taintOfList(callbackResult(call), call.subject),
  flatMap: (call) => flattened(callbackResult(call), call.subject),
  flat: ({ subject }) => flattened(taintAtKey(subject, ANY_ITEM), subject),
  concat: ({ subject, args }) =>
    taintOfList(joinTaints(taintAtKey(subject, ANY_ITEM), ...args.map(itemsOrSelf)), subject, ...args),
  reduce: ({ subject, args, callback, accumulate }) =>
    joinTaints(
      accumulate(callback(accumulate(joinTaints(...args)), taintAtKey(subject, ANY_ITEM), CLEAN, subject)),
      taintOfStructure(subject),
    ),
} satisfies Record<keyof typeof LIST_METHODS, TaintRule>;

const FUNCTION_RULES: Record<string, TaintRule> = {
  reveal: () => CLEAN,
  'Array.isArray': ({ subject }) => taintOfStructure(subject),
  'Object.keys': ({ subject }) => taintOfList(taintAtKey(subject, STRUCTURE), subject),
  'Object.values': ({ subject }) => taintOfList(taintAtKey(subject, ANY_FIELD), subject),
  'Object.entries': ({ subject }) =>
    taintOfList(makeTaint([], [taintAtKey(subject, STRUCTURE), taintAtKey(subject, ANY_FIELD)].entries()), subject),
  'Object.fromEntries': ({ subject }) => {
    const pair = taintAtKey(subject, ANY_ITEM);
    return taintOfComputedFields(taintAtKey(pair, 0), taintAtKey(pair, 1));
  },
};

/** Returns the taint of an object whose field names are computed from `name`. */
export function taintOfComputedFields(name: Taint, value: Taint): Taint {
  return makeTaint(computedFrom(name).sources, [[ANY_FIELD, value]]);
}

export const TAINT_RULES: Record<'call' | 'method', ReadonlyMap<string, TaintRule>> = {
  call: new Map(Object.entries(FUNCTION_RULES)),
  method: new Map(Object.entries(METHOD_RULES)),
};
