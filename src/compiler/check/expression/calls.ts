// Checks a call of a built-in function or method against its signature.
import { type Builtin, isOptionalAt, PARAMETERS, parameterAt } from '../../../expr/functions/builtin.ts';
import { FUNCTIONS, isReceiver, METHODS } from '../../../expr/functions/table.ts';
import type { Expr, ExprOf } from '../../../expr/tree.ts';
import {
  BOOLEAN,
  ERROR,
  filterType,
  INTEGER,
  membersOf,
  NEVER,
  NUMBER,
  STRING,
  type Type,
  unionOf,
  withoutAbsent,
} from '../../../types/index.ts';
import { functionResult, methodResult, type TypedCall } from './call-results.ts';
import { typeOfCallbackMethod } from './callbacks.ts';
import { typeOfSpread } from './literals.ts';
import { REQUIREMENTS, requireType } from './requirements.ts';
import type { TypeScope } from './scope.ts';
import { itemsOf } from './type-parts.ts';
import { reportAt, type Typer } from './typer.ts';
import { reportUnknownFunction, reportUnknownMethod } from './unknown-functions.ts';

type CallExpr = ExprOf<'call' | 'method'>;

const RESULT_TYPES = { string: STRING, number: NUMBER, integer: INTEGER, boolean: BOOLEAN };

export function typeOfCall(expr: ExprOf<'call'>, scope: TypeScope, typer: Typer): Type {
  const builtin = FUNCTIONS.get(expr.name);
  if (!builtin) return reportUnknownFunction(expr, typer);
  const args = argumentTypes(expr, builtin, scope, typer);
  if (!checkArgumentList(expr, builtin, args, typer)) return ERROR;
  return builtin.returns ? RESULT_TYPES[builtin.returns] : functionResult({ expr, args, typer });
}

export function typeOfMethod(expr: ExprOf<'method'>, receiver: Type, scope: TypeScope, typer: Typer): Type {
  if (receiver.kind === 'error') return ERROR;
  const builtins = new Map<Type['kind'], Builtin>();
  for (const member of membersOf(receiver)) {
    const builtin = isReceiver(member.kind) ? METHODS[member.kind].get(expr.name) : undefined;
    if (!builtin) return reportUnknownMethod(expr, receiver, member, typer);
    builtins.set(member.kind, builtin);
  }
  const [first] = builtins.values();
  if (!first) return NEVER;
  const args = argumentTypes(expr, first, scope, typer);
  if (![...builtins.values()].every((builtin) => checkArgumentList(expr, builtin, args, typer))) return ERROR;
  const call: TypedCall<'method'> = { expr, args, typer };
  const results = [...builtins].map(([kind, { returns }]) => {
    const receiverOfKind = filterType(receiver, (member) => member.kind === kind);
    const result = typeOfCallbackMethod(call, receiverOfKind, scope) ?? methodResult(call, receiverOfKind);
    return returns ? RESULT_TYPES[returns] : (result ?? ERROR);
  });
  return unionOf(results);
}

/**
 * Types the arguments. A spread gets the type of its items. A callback is typed later, once its parameters are known.
 */
function argumentTypes(expr: CallExpr, builtin: Builtin, scope: TypeScope, typer: Typer): Type[] {
  return expr.args.map((arg, position) => {
    if (arg.t === 'arrow' || parameterAt(builtin, position) === 'callback') return NEVER;
    return arg.t === 'spread' ? itemsOf(typeOfSpread(arg.value, scope, typer)) : typer.typeOf(arg, scope);
  });
}

/** Checks the number and the types of the arguments, and returns whether they are all right. */
function checkArgumentList(expr: CallExpr, builtin: Builtin, types: Type[], typer: Typer): boolean {
  const min = builtin.takes.length || Number(expr.t === 'call');
  const max = builtin.rest ? Infinity : min + (builtin.optional?.length ?? 0);
  if (types.length < min || types.length > max) {
    const count = min === max ? `${min}` : max === Infinity ? `at least ${min}` : `${min} to ${max}`;
    const message = `\`${expr.name}\` takes ${count} argument${/^\D*1$/.test(count) ? '' : 's'}, but is given ${types.length}.`;
    const hint =
      expr.name === 'reduce' ? 'Give it a value to start from: `reduce((sum, n) => sum + n, 0)`.' : undefined;
    reportAt(typer, expr.args, { code: 'type-mismatch', message, hint });
    return false;
  }
  const checked = expr.args.map((arg, position) =>
    checkArgument(expr.name, builtin, position, arg, types[position] ?? ERROR, typer),
  );
  return checked.every((type) => type.kind !== 'error');
}

function checkArgument(name: string, builtin: Builtin, position: number, arg: Expr, type: Type, typer: Typer): Type {
  const parameter = parameterAt(builtin, position) ?? 'any';
  const where = `as argument ${position + 1} of \`${name}\``;
  if ((arg.t === 'arrow') !== (parameter === 'callback') || (arg.t === 'spread' && !builtin.rest)) {
    const found = arg.t === 'arrow' ? ', found a function' : arg.t === 'spread' ? ', found a spread' : '';
    const hint = parameter === 'callback' ? `Write \`${name}(item => …)\`.` : undefined;
    return reportAt(typer, arg, {
      code: 'type-mismatch',
      message: `Expected ${PARAMETERS[parameter].description} ${where}${found}.`,
      hint,
    });
  }
  if (parameter === 'any' || parameter === 'callback') return type;
  return requireType(
    isOptionalAt(builtin, position) ? withoutAbsent(type) : type,
    REQUIREMENTS[parameter],
    arg,
    where,
    typer,
  );
}
