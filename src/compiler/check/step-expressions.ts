// Type-checks an expression that is written in a step. It connects the expression checker to the routine's control
// flow, which decides what `steps.ID` gives at that point.
import { childrenOf, type Expr, isLink, visitExpr } from '../../expr/tree.ts';
import { ERROR, hasKind, type Type } from '../../types/index.ts';
import type { RawDiagnostic } from '../diagnostics/diagnostic.ts';
import { MAX_SUGGESTIONS } from '../diagnostics/diagnostic.ts';
import type { Origins } from '../origins.ts';
import type { CheckContext, FlowFacts } from './context.ts';
import type { KnownConditions } from './control-flow/known-conditions.ts';
import { type AbsenceReason, readStep } from './control-flow/step-reads.ts';
import { checkCondition, checkText, type ExpressionContext, type TypeScope, typeOfExpr } from './expression/index.ts';
import { type RootNames, reportBarePaths } from './root-names.ts';

/** An expression of a step, with its type. */
export interface TypedExpression {
  expr: Expr;
  type: Type;
  /** Extends a diagnostic about a part of the expression with the reason that the step it reads may be absent. */
  explain(diagnostic: RawDiagnostic, part: Expr): RawDiagnostic;
}

const FIRST_ROUND = {
  code: 'possibly-absent',
  message: '`previous` is absent the first time round.',
  hint: 'Use `?.`, `??` or a guard. In `repeat`, `from` gives it a first value.',
} as const;

/** Checks an expression that may have any type. */
export function checkValue(context: CheckContext, expr: Expr): TypedExpression {
  reportBarePaths(context, expr, () => pathRoots(context));
  const { scope, expressionContext, explain } = prepareExpression(context, expr);
  return { expr, type: typeOfExpr(expr, scope, expressionContext), explain };
}

/** Checks an expression that is converted to text, such as a message, a key or the name of a lock. */
export function checkAsText(context: CheckContext, expr: Expr | undefined): void {
  if (!expr) return;
  reportBarePaths(context, expr, () => pathRoots(context));
  const { scope, expressionContext } = prepareExpression(context, expr);
  checkText(typeOfExpr(expr, scope, expressionContext), expr, expressionContext);
}

/** Checks a condition, and returns what is known when it is true and when it is false. */
export function checkStepCondition(context: CheckContext, test: Expr): { whenTrue: FlowFacts; whenFalse: FlowFacts } {
  const { scope, expressionContext } = prepareExpression(context, test);
  const { whenTrue, whenFalse } = checkCondition(test, scope, expressionContext);
  const known = (outcome: boolean): KnownConditions =>
    context.routine.conditions.assume(context.known, test, outcome, context.binders);
  return { whenTrue: { scope: whenTrue, known: known(true) }, whenFalse: { scope: whenFalse, known: known(false) } };
}

function pathRoots({ routine, typing, vars }: CheckContext): Record<string, RootNames> {
  return { input: typing.inputOf(routine.definition), steps: routine.tree.byId, vars };
}

/** Builds the scope that resolves `steps.ID` here, and the context that explains why a step may be absent. */
function prepareExpression(
  context: CheckContext,
  root: Expr,
): { scope: TypeScope; expressionContext: ExpressionContext; explain: TypedExpression['explain'] } {
  const { origins, position, routine } = context;
  const absences = new Map<Expr, AbsenceReason>();
  let knownInside: Map<Expr, KnownConditions> | undefined;

  const scope = context.scope.withSteps({
    ids: () => (routine.suggestionCount++ < MAX_SUGGESTIONS ? routine.tree.byId.keys() : []),
    find(id, node) {
      const target = routine.tree.byId.get(id);
      if (!target || routine.tree.repeatedIds.has(id)) return target && ERROR;
      let found = readStep(target, position, context.known);
      if (node && 'absence' in found) {
        knownInside ??= knownAtSteps(context, root, context.known, new Map());
        found = readStep(target, position, knownInside.get(node) ?? context.known);
      }
      if ('unreadable' in found) return { kind: 'unreadable', code: 'unreadable-step', ...found.unreadable };
      if (node && found.absence) absences.set(node, found.absence);
      return found.type;
    },
  });

  const explain: TypedExpression['explain'] = (diagnostic, part) => {
    const absence = absences.get(chainRootOf(part));
    if (!absence) return diagnostic;
    const related = [
      { at: origins.of(absence.causingStep.step), message: `\`${absence.causingStep.step.id}\` is here.` },
    ];
    return { ...diagnostic, message: `${diagnostic.message} ${absence.reason}`, related };
  };
  const expressionContext: ExpressionContext = {
    origins,
    onNode(expr, type, nodeScope) {
      context.onNode?.(expr, type, nodeScope);
      if (expr.t === 'step' && !hasKind(type, 'absent')) absences.delete(expr);
    },
    report(diagnostic) {
      const part = subexpressionAt(root, diagnostic, origins);
      if (part?.t === 'name' && part.name === 'previous' && isAboutAbsence(diagnostic, context.locals.previous)) {
        context.report({ ...diagnostic, ...FIRST_ROUND, replacement: undefined });
      } else context.report(part && diagnostic.code === 'possibly-absent' ? explain(diagnostic, part) : diagnostic);
    },
  };
  return { scope, expressionContext, explain };
}

/** Finds the part of an expression that a diagnostic points to. */
function subexpressionAt(root: Expr, { at }: RawDiagnostic, origins: Origins): Expr | undefined {
  let part: Expr | undefined;
  visitExpr(root, (node) => {
    if (origins.of(node) === at) part = node;
  });
  return part;
}

/**
 * Whether a diagnostic about `previous` is caused by its absence in the first round. If that mistake leaves the round
 * without a type, `previous` has only the type `absent`, and the diagnostic has another code.
 */
function isAboutAbsence({ code }: RawDiagnostic, type: Type | undefined): boolean {
  return code === 'possibly-absent' ? type !== undefined && hasKind(type, 'absent') : type?.kind === 'absent';
}

function chainRootOf(expr: Expr): Expr {
  return expr.t === 'chain' ? chainRootOf(expr.value) : isLink(expr) ? chainRootOf(expr.object) : expr;
}

/** Finds the conditions that hold at each `steps.ID` in an expression, adding those of `? :`, `&&` and `||`. */
function knownAtSteps(
  context: CheckContext,
  expr: Expr,
  known: KnownConditions,
  found: Map<Expr, KnownConditions>,
): Map<Expr, KnownConditions> {
  if (expr.t === 'step') return found.set(expr, known);
  // An arrow function's parameter may shadow a name that a condition reads.
  const binders = expr.t === 'arrow' && Object.fromEntries(expr.params.map((name) => [name, 'arrow']));
  const inner = binders ? { ...context, binders: { ...context.binders, ...binders } } : context;
  const assume = (test: Expr, outcome: boolean): KnownConditions =>
    context.routine.conditions.assume(known, test, outcome, context.binders);
  for (const child of childrenOf(expr)) {
    let here = known;
    if (expr.t === 'conditional' && child !== expr.test) here = assume(expr.test, child === expr.yes);
    if (expr.t === 'logical' && expr.op !== '??' && child === expr.right) here = assume(expr.left, expr.op === '&&');
    knownAtSteps(inner, child, here, found);
  }
  return found;
}
