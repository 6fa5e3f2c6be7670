// Evaluates an expression tree. Evaluation is pure and bounded: it reads only its scope, and charges all work to a
// budget.
import { EvaluationBudget, FIELD_WORK, SIZE_LIMIT, WORK_LIMIT } from './budget.ts';
import { ExpressionError, wrongTypeError } from './error.ts';
import { type BuiltinArgument, type Callback, checkArguments } from './functions/builtin.ts';
import { FUNCTIONS, isReceiver, METHODS } from './functions/table.ts';
import { applyBinary, applyUnary, asBoolean, asString } from './operators.ts';
import { showBriefly } from './show.ts';
import { ABSENT_NAME, type ChainLink, type Expr, type ExprOf, isLink, type ObjectEntry } from './tree.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  readField,
  readIndex,
  scalarText,
  type Value,
  writeField,
} from './value.ts';

/** Supplies the values of the names and steps that an expression reads. */
export interface EvaluationScope {
  name(name: string): Value;
  step(id: string): Value;
}

/** The result of each remaining link in a chain, once a `?.` has met null or an absent value. */
const SHORT_CIRCUIT = Symbol('short circuit');

/** Evaluates an expression with a fresh budget. Throws `ExpressionError`. */
export function evaluate(
  expr: Expr,
  scope: EvaluationScope,
  workLimit: number = WORK_LIMIT,
  sizeLimit: number = SIZE_LIMIT,
): Value {
  return evaluateWithin(expr, scope, new EvaluationBudget(workLimit, sizeLimit));
}

/** Evaluates an expression with the caller's budget, so that the caller can read the effort afterwards. */
export function evaluateWithin(expr: Expr, scope: EvaluationScope, budget: EvaluationBudget): Value {
  const value = compute(expr, scope, budget);
  if (typeof value !== 'object' || isPath(expr)) return value;
  try {
    budget.measure(value);
  } catch (error) {
    throw withExpression(error, expr);
  }
  return value;
}

/** Whether the expression only reads existing data, as `input.a[0]` does. Its value then needs no size check. */
function isPath(expr: Expr): boolean {
  if (expr.t === 'chain') return isPath(expr.value);
  return expr.t === 'member' || expr.t === 'index' ? isPath(expr.object) : expr.t === 'name' || expr.t === 'step';
}

/** Adds the failing expression's text to an error, unless an inner expression has already done so. */
function withExpression(error: unknown, expr: Expr): unknown {
  if (!(error instanceof ExpressionError) || error.expression !== undefined) return error;
  return new ExpressionError(error.message, error.code, showBriefly(expr));
}

function compute(expr: Expr, scope: EvaluationScope, budget: EvaluationBudget): Value {
  const value = computeInChain(expr, scope, budget);
  return value === SHORT_CIRCUIT ? undefined : value;
}

function computeInChain(expr: Expr, scope: EvaluationScope, budget: EvaluationBudget): Value | typeof SHORT_CIRCUIT {
  try {
    budget.spend(1);
    return isLink(expr) ? computeLink(expr, scope, budget) : computeNode(expr, scope, budget);
  } catch (error) {
    throw withExpression(error, expr);
  }
}

function computeNode(expr: Exclude<Expr, ChainLink>, scope: EvaluationScope, budget: EvaluationBudget): Value {
  switch (expr.t) {
    case 'literal':
      return expr.value;
    case 'name':
      return expr.name === ABSENT_NAME ? undefined : scope.name(expr.name);
    case 'step':
      return scope.step(expr.id);
    case 'chain':
      return compute(expr.value, scope, budget);
    case 'unary':
      return applyUnary(expr.op, compute(expr.value, scope, budget));
    case 'binary':
      return applyBinary(expr.op, compute(expr.left, scope, budget), compute(expr.right, scope, budget), budget);
    case 'logical': {
      const left = compute(expr.left, scope, budget);
      if (expr.op === '??') return left ?? compute(expr.right, scope, budget);
      return asBoolean(left) === (expr.op === '||') ? left : asBoolean(compute(expr.right, scope, budget));
    }
    case 'conditional':
      return compute(asBoolean(compute(expr.test, scope, budget)) ? expr.yes : expr.no, scope, budget);
    case 'template':
      return computeTemplate(expr.parts, scope, budget);
    case 'list':
      budget.spend(FIELD_WORK);
      return computeItems(expr.items, scope, budget, (item) => compute(item, scope, budget) ?? null);
    case 'object':
      return computeObject(expr.entries, scope, budget);
    case 'call': {
      const builtin = FUNCTIONS.get(expr.name);
      if (!builtin) throw new ExpressionError('expected a function of the table');
      const args = argumentsOf(expr.args, scope, budget);
      checkArguments(builtin, args);
      return builtin.run(args as never, budget);
    }
    case 'arrow':
    case 'spread':
      throw new ExpressionError('expected a value');
  }
}

function computeLink(link: ChainLink, scope: EvaluationScope, budget: EvaluationBudget): Value | typeof SHORT_CIRCUIT {
  const object = computeInChain(link.object, scope, budget);
  if (object === SHORT_CIRCUIT || (link.optional && (object === undefined || object === null))) return SHORT_CIRCUIT;
  if (link.t === 'member') return readField(object, link.name);
  if (link.t === 'index') return readIndex(object, compute(link.index, scope, budget));
  const kind = Array.isArray(object) ? 'list' : typeof object;
  const builtin = isReceiver(kind) ? METHODS[kind].get(link.name) : undefined;
  if (!builtin) throw wrongTypeError(`a value that has ${link.name}()`, object);
  const args = argumentsOf(link.args, scope, budget);
  checkArguments(builtin, args);
  return builtin.run([object, ...args] as never, budget);
}

function argumentsOf(args: Expr[], scope: EvaluationScope, budget: EvaluationBudget): BuiltinArgument[] {
  return computeItems(args, scope, budget, (arg) =>
    arg.t === 'arrow' ? callbackOf(arg, scope, budget) : compute(arg, scope, budget),
  );
}

function callbackOf({ params, body }: ExprOf<'arrow'>, outer: EvaluationScope, budget: EvaluationBudget): Callback {
  // A callback never outlives its call or calls itself, so one scope can serve every item.
  let current: Value[] = [];
  const scope: EvaluationScope = {
    name(name) {
      const position = params.indexOf(name);
      return position < 0 ? outer.name(name) : current[position];
    },
    step: (id) => outer.step(id),
  };
  return (...args) => {
    current = args;
    return compute(body, scope, budget);
  };
}

/** Computes the items of a list or the arguments of a call, expanding spreads. */
function computeItems<T>(
  items: Expr[],
  scope: EvaluationScope,
  budget: EvaluationBudget,
  computeItem: (item: Expr) => T,
): (T | Json)[] {
  const values: (T | Json)[] = [];
  for (const item of items) {
    if (item.t !== 'spread') {
      values.push(computeItem(item));
      continue;
    }
    const list = compute(item.value, scope, budget);
    if (!Array.isArray(list)) throw wrongTypeError('a list to spread', list);
    budget.spend(list.length);
    for (const value of list) values.push(value);
  }
  return values;
}

function computeObject(entries: ObjectEntry[], scope: EvaluationScope, budget: EvaluationBudget): JsonObject {
  const object: JsonObject = {};
  budget.spend((1 + entries.length) * FIELD_WORK);
  for (const { key, value } of entries) {
    if (key !== undefined) {
      const name = typeof key === 'string' ? key : asString(compute(key, scope, budget));
      writeField(object, name, compute(value, scope, budget));
      continue;
    }
    const source = compute(value, scope, budget) ?? {};
    if (!isObject(source)) throw wrongTypeError('an object to spread', source);
    const names = Object.keys(source);
    budget.spend(names.length * FIELD_WORK);
    for (const name of names) writeField(object, name, source[name]);
  }
  return object;
}

function computeTemplate(parts: (string | Expr)[], scope: EvaluationScope, budget: EvaluationBudget): string {
  const texts = parts.map((part) => (typeof part === 'string' ? part : textOf(part, scope, budget)));
  budget.chargeForNewText(texts.reduce((length, text) => length + text.length, 0));
  return texts.join('');
}

function textOf(part: Expr, scope: EvaluationScope, budget: EvaluationBudget): string {
  try {
    return scalarText(compute(part, scope, budget));
  } catch (error) {
    throw withExpression(error, part);
  }
}
