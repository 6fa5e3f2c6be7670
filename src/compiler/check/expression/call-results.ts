// Computes the result types of the built-in functions and methods whose result depends on their arguments.
import type { ExprOf } from '../../../expr/tree.ts';
import {
  absentAsNull,
  ERROR,
  filterType,
  listOf,
  literalOf,
  NEVER,
  NUMBER,
  objectsIn,
  STRING,
  showType,
  type Type,
  tupleOf,
  UNKNOWN,
  unionOf,
  withoutAbsent,
} from '../../../types/index.ts';
import { typeAtPosition } from './field-access.ts';
import { checkComparable, numericResultType } from './operators.ts';
import { meetsRequirement, REQUIREMENTS } from './requirements.ts';
import { concatenatedListType, itemsOf, minLengthOf, valuesOf } from './type-parts.ts';
import { quoteExpr, reportAt, type Typer } from './typer.ts';

/** A call whose arguments are known to match the built-in's signature. */
export interface TypedCall<T extends 'call' | 'method'> {
  expr: ExprOf<T>;
  args: Type[];
  typer: Typer;
}

/** Returns the result type of a function whose signature has no fixed `returns`. */
export function functionResult(call: TypedCall<'call'>): Type {
  const [first = NEVER, second = NEVER] = call.args;
  const values = (): Type => unionOf(objectsIn(first).map(valuesOf));
  switch (call.expr.name) {
    case 'Math.abs':
    case 'Math.min':
    case 'Math.max':
      return numericResultType(call.args);
    case 'Math.pow':
      return Number(literalOf(second)) >= 0 ? numericResultType(call.args) : NUMBER;
    case 'Object.keys':
      return listOf(STRING);
    case 'Object.values':
      return listOf(values());
    case 'Object.entries':
      return listOf(tupleOf([STRING, values()]));
    case 'Object.fromEntries':
      return fromEntries(call, itemsOf(first));
    case 'JSON.parse':
      return UNKNOWN;
    case 'reveal':
      return first;
    default:
      throw new Error(`No result type for ${call.expr.name}`);
  }
}

function fromEntries({ expr, typer }: TypedCall<'call'>, pair: Type): Type {
  if (pair.kind === 'error') return ERROR;
  if (meetsRequirement(pair, REQUIREMENTS.list) && meetsRequirement(typeAtPosition(pair, 0), REQUIREMENTS.string)) {
    return { kind: 'object', fields: new Map(), rest: withoutAbsent(typeAtPosition(pair, 1)) };
  }
  const message = `Expected a list of [string, value] pairs, but each item is ${showType(pair)}.`;
  return reportAt(typer, expr.args[0] ?? expr, { code: 'type-mismatch', message });
}

/**
 * Handles a method without a callback. It makes the checks that a signature cannot express, and returns the result type
 * unless the signature fixes it.
 */
export function methodResult(call: TypedCall<'method'>, receiver: Type): Type | undefined {
  const [first = NEVER] = call.args;
  const literal = literalOf(first);
  if (call.expr.name === 'at') return typeAtPosition(receiver, typeof literal === 'number' ? literal : undefined);
  if (call.expr.name === 'split') {
    return { kind: 'list', item: STRING, minItems: Number(Boolean(literal) && call.args.length === 1) };
  }
  if (!meetsRequirement(receiver, REQUIREMENTS.list)) return undefined;
  const item = itemsOf(receiver);
  switch (call.expr.name) {
    case 'includes':
    case 'indexOf':
    case 'lastIndexOf':
      return checkSearchValue(call, item, first);
    case 'join':
      return checkItems(call, item, 'scalar', 'Use `map` or `filter` first.');
    case 'toSorted':
      return (
        checkItems(call, item, 'string', 'Say how to order them: `toSorted((a, b) => a - b)`.') ??
        listOfSameLength(receiver, item)
      );
    case 'toReversed':
      return listOfSameLength(receiver, item);
    case 'slice':
      return listOf(item);
    case 'flat':
      return listOf(flattenedItemType(item));
    default:
      return concatenatedListType([receiver, ...call.args.map((arg) => listOf(flattenedItemType(arg)))]);
  }
}

export function listOfSameLength(list: Type, item: Type): Type {
  return { kind: 'list', item, minItems: minLengthOf(list) };
}

/** Returns the type of the items that a value contributes when a list is flattened by one level. */
export function flattenedItemType(type: Type): Type {
  return unionOf([itemsOf(type), absentAsNull(filterType(type, (member) => member.kind !== 'list'))]);
}

function checkItems(
  { expr, typer }: TypedCall<'method'>,
  item: Type,
  requirement: 'scalar' | 'string',
  hint: string,
): Type | undefined {
  if (meetsRequirement(item, REQUIREMENTS[requirement])) return undefined;
  const message = `\`${expr.name}\` needs each item to be ${REQUIREMENTS[requirement].description}, but those of ${quoteExpr(expr.object)} are ${showType(item)}.`;
  return reportAt(typer, expr.args, { code: 'type-mismatch', message, hint });
}

/**
 * Reports a search that can never succeed. In `['low', 'high'].includes(level)`, each listed choice is compared with
 * `level`, so that a misspelt choice is found.
 */
function checkSearchValue(
  {
    expr: {
      object,
      args: [argument],
    },
    typer,
  }: TypedCall<'method'>,
  item: Type,
  searchValue: Type,
): undefined {
  if (!argument) return;
  if (object.t !== 'list' || argument.t === 'literal') {
    checkComparable(item, { t: 'index', object, index: { t: 'name', name: '…' } }, searchValue, argument, typer);
    return;
  }
  for (const choice of object.items)
    checkComparable(searchValue, argument, typer.types.get(choice) ?? NEVER, choice, typer);
}
