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

/** A call of a function or a method. A function's first argument counts as its subject. */
export interface CallTaints {
  subject: Taint;
  /** Without the arrow function. */
  args: Taint[];
  /** What the arrow function gives for these arguments. */
  callback(...args: Taint[]): Taint;
  /** Adds to a value that feeds itself, and gives all that it is known to hold. */
  accumulate(taint: Taint): Taint;
}

type TaintRule = (application: CallTaints) => Taint;

/** A list whose length follows from how many items or fields `sizes` have. */
export function taintOfList(item: Taint, ...sizes: Taint[]): Taint {
  return makeTaint(taintOfStructure(...sizes).sources, [[ANY_ITEM, item]]);
}

/** What tells of the kind and the size of these values, but not of their parts. */
export function taintOfStructure(...taints: Taint[]): Taint {
  return computedFrom(...taints.map((taint) => taintAtKey(taint, STRUCTURE)));
}

const callbackResult: TaintRule = ({ subject, callback }) => callback(taintAtKey(subject, ANY_ITEM), CLEAN, subject);
/** What is picked by a sensitive test tells of it, as what is looked up by a sensitive key does. */
const selectionCriteria: TaintRule = (call) => computedFrom(...call.args, callbackResult(call));
const selectsOneItem: TaintRule = (call) => joinTaints(taintAtKey(call.subject, ANY_ITEM), selectionCriteria(call));
const testsItems: TaintRule = (call) => computedFrom(callbackResult(call), taintOfStructure(call.subject));
/** For every function that has no rule of its own. */
export const dependsOnAllArguments: TaintRule = ({ subject, args }) => computedFrom(subject, ...args);

/** Items move, so none keeps its position. It serves for strings too. */
const withoutPositions = (list: Taint): Taint => withParts(list, [[ANY_ITEM, taintAtKey(list, ANY_ITEM)]]);
const selectsItems: TaintRule = (call) => joinTaints(withoutPositions(call.subject), selectionCriteria(call));
/** The items of a value if it is a list, and else the value itself. */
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

/** An object with fields whose names are computed. */
export function taintOfComputedFields(name: Taint, value: Taint): Taint {
  return makeTaint(computedFrom(name).sources, [[ANY_FIELD, value]]);
}

export const TAINT_RULES: Record<'call' | 'method', ReadonlyMap<string, TaintRule>> = {
  call: new Map(Object.entries(FUNCTION_RULES)),
  method: new Map(Object.entries(METHOD_RULES)),
};
