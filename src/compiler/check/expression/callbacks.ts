// Types the list methods that take an arrow function, such as `map`, `filter` and `reduce`.
import type { ExprOf } from '../../../expr/tree.ts';
import { absentAsNull, ERROR, INTEGER, listOf, NEVER, orAbsent, type Type } from '../../../types/index.ts';
import { fixpointType } from '../../../types/widen.ts';
import { flattenedItemType, listOfSameLength, type TypedCall } from './call-results.ts';
import { branchesOf } from './conditions.ts';
import { REQUIREMENTS, requireType } from './requirements.ts';
import type { TypeScope } from './scope.ts';
import { itemsOf } from './type-parts.ts';
import { reportAt, type Typer } from './typer.ts';

type Arrow = ExprOf<'arrow'>;

/** Each `reduce` checks its body several times, so nesting them multiplies the work. */
const MAX_REDUCE_DEPTH = 3;

/** Returns the result type of a list method that is given an arrow function, and undefined for any other call. */
export function typeOfCallbackMethod(
  { expr, args, typer }: TypedCall<'method'>,
  list: Type,
  scope: TypeScope,
): Type | undefined {
  const [arrow] = expr.args;
  if (arrow?.t !== 'arrow') return undefined;
  const item = itemsOf(list);
  const itemParameters = [item, INTEGER, list];
  const parameters =
    expr.name === 'toSorted' ? [item, item] : expr.name === 'reduce' ? [NEVER, ...itemParameters] : itemParameters;
  if (arrow.params.length > parameters.length) {
    const message = `The callback of \`${expr.name}\` takes at most ${parameters.length} parameters.`;
    return reportAt(typer, arrow, { code: 'type-mismatch', message });
  }
  if (expr.name === 'reduce') return typeOfReduce(arrow, args[1] ?? ERROR, itemParameters, scope, typer);
  const inner = bindParameters(arrow, parameters, scope);
  if (expr.name === 'map') return listOfSameLength(list, absentAsNull(typer.typeOf(arrow.body, inner)));
  if (expr.name === 'flatMap') return listOf(flattenedItemType(typer.typeOf(arrow.body, inner)));
  if (expr.name === 'toSorted') {
    requireType(
      typer.typeOf(arrow.body, inner),
      REQUIREMENTS.number,
      arrow.body,
      'from the callback of `toSorted`',
      typer,
    );
    return listOfSameLength(list, item);
  }
  const { whenTrue } = branchesOf(arrow.body, inner, typer);
  const [name] = arrow.params;
  const passed = name === undefined ? item : whenTrue.narrow({ t: 'name', name }, item);
  return expr.name === 'filter' ? listOf(passed) : orAbsent(passed);
}

function bindParameters(arrow: Arrow, types: Type[], scope: TypeScope): TypeScope {
  return arrow.params.reduce((inner, name, position) => inner.withName(name, types[position] ?? ERROR), scope);
}

/** Finds the accumulator's type. It must cover the start value and every result of the body, which itself reads it. */
function typeOfReduce(arrow: Arrow, start: Type, others: Type[], scope: TypeScope, outer: Typer): Type {
  const hint = 'Split it into `value` steps, or compute it in a tool.';
  if (outer.reduceDepth >= MAX_REDUCE_DEPTH) {
    const message = `\`reduce\` is nested more than ${MAX_REDUCE_DEPTH} deep.`;
    return reportAt(outer, arrow, { code: 'invalid-expression', message, hint });
  }
  const typer: Typer = { ...outer, reduceDepth: outer.reduceDepth + 1 };
  let hasMistake = false;
  const trial: Typer = {
    ...typer,
    report: () => {
      hasMistake = true;
    },
    onNode: undefined,
  };
  const body = (accumulator: Type, bodyTyper: Typer): Type =>
    bodyTyper.typeOf(arrow.body, bindParameters(arrow, [accumulator, ...others], scope));
  const accumulator = fixpointType(start, (assumed) => {
    const next = body(assumed, trial);
    // Stop at a mistake. Widening the type further could hide the mistake from the last pass, which reports it.
    return hasMistake ? ERROR : next;
  });
  if (accumulator) return body(accumulator, typer).kind === 'error' ? ERROR : accumulator;
  const message = 'The result of `reduce` has no fixed type: it nests deeper with each item.';
  return reportAt(typer, arrow, { code: 'type-mismatch', message, hint });
}
