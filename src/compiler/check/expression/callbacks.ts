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

/** Each `reduce` types its body several times over, so nesting them multiplies the work. */
const MAX_REDUCE_DEPTH = 3;

/** The result of a list method that is given a callback; undefined for any other call. */
export function typeOfCallbackMethod(
  { expr, args, typer }: TypedCall<'method'>,
  list: Type,
  scope: TypeScope,
): Type | undefined {
  const [arrow] = expr.args;
  if (arrow?.t !== 'arrow') return undefined;
  const item = itemsOf(list);
  const usual = [item, INTEGER, list];
  const given = expr.name === 'toSorted' ? [item, item] : expr.name === 'reduce' ? [NEVER, ...usual] : usual;
  if (arrow.params.length > given.length) {
    const message = `The callback of \`${expr.name}\` takes at most ${given.length} parameters.`;
    return reportAt(typer, arrow, { code: 'type-mismatch', message });
  }
  if (expr.name === 'reduce') return typeOfReduce(arrow, args[1] ?? ERROR, usual, scope, typer);
  const inner = bindParameters(arrow, given, scope);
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

/** The accumulator holds the start or any result of the body, which in turn reads the accumulator. */
function typeOfReduce(arrow: Arrow, start: Type, others: Type[], scope: TypeScope, outer: Typer): Type {
  const hint = 'Split it into `value` steps, or compute it in a tool.';
  if (outer.folds >= MAX_REDUCE_DEPTH) {
    const message = `\`reduce\` is nested more than ${MAX_REDUCE_DEPTH} deep.`;
    return reportAt(outer, arrow, { code: 'invalid-expression', message, hint });
  }
  const typer: Typer = { ...outer, folds: outer.folds + 1 };
  let isWrong = false;
  const trial: Typer = {
    ...typer,
    report: () => {
      isWrong = true;
    },
    onNode: undefined,
  };
  const body = (total: Type, using: Typer): Type =>
    using.typeOf(arrow.body, bindParameters(arrow, [total, ...others], scope));
  const total = fixpointType(start, (known) => {
    const next = body(known, trial);
    // Going on from a mistake would hide it from the last pass, which is the one that reports.
    return isWrong ? ERROR : next;
  });
  if (total) return body(total, typer).kind === 'error' ? ERROR : total;
  const message = 'The result of `reduce` has no fixed type: it nests deeper with each item.';
  return reportAt(typer, arrow, { code: 'type-mismatch', message, hint });
}
