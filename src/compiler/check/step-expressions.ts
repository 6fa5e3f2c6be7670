import { childrenOf, type Expr, isLink, visitExpr } from '../../expr/tree.ts';
import { ERROR, hasKind, type Type } from '../../types/index.ts';
import type { RawDiagnostic } from '../diagnostics/diagnostic.ts';
import { MAX_SUGGESTIONS } from '../diagnostics/diagnostic.ts';
import type { Origins } from '../origins.ts';
import type { CheckContext, FlowFacts } from './context.ts';
import type { KnownConditions } from './control-flow/known-conditions.ts';
import { type AbsenceReason, readStep } from './control-flow/step-reads.ts';
import { checkCondition, checkText, type ExpressionContext, type TypeScope, typeOfExpr } from './expression/index.ts';
import { reportBarePaths } from './root-names.ts';

/** An expression of a step, with its type. */
export interface TypedExpression {
  expr: Expr;
  type: Type;
  /** Adds to a finding about a part of the expression why the step that it reads may be absent. */
  explain(finding: RawDiagnostic, part: Expr): RawDiagnostic;
}

const FIRST_ROUND = {
  code: 'possibly-absent',
  message: '`previous` is absent the first time round.',
  hint: 'Use `?.`, `??` or a guard. In `repeat`, `from` gives it a first value.',
} as const;

export function checkValue(context: CheckContext, expr: Expr): TypedExpression {
  reportBarePaths(context, expr, pathRoots(context));
  const { scope, sink, explain } = prepareExpression(context, expr);
  return { expr, type: typeOfExpr(expr, scope, sink), explain };
}

/** For a message, a key or the name of a lock. */
export function checkAsText(context: CheckContext, expr: Expr | undefined): void {
  if (!expr) return;
  reportBarePaths(context, expr, pathRoots(context));
  const { scope, sink } = prepareExpression(context, expr);
  checkText(typeOfExpr(expr, scope, sink), expr, sink);
}

export function checkStepCondition(context: CheckContext, test: Expr): { whenTrue: FlowFacts; whenFalse: FlowFacts } {
  const { scope, sink } = prepareExpression(context, test);
  const { whenTrue, whenFalse } = checkCondition(test, scope, sink);
  const known = (outcome: boolean): KnownConditions =>
    context.unit.conditions.assume(context.known, test, outcome, context.binders);
  return { whenTrue: { scope: whenTrue, known: known(true) }, whenFalse: { scope: whenFalse, known: known(false) } };
}

function pathRoots({ unit, typing, vars }: CheckContext): Parameters<typeof reportBarePaths>[2] {
  return { input: typing.inputOf(unit.definition), steps: unit.outline.byId, vars };
}

function prepareExpression(
  context: CheckContext,
  root: Expr,
): { scope: TypeScope; sink: ExpressionContext; explain: TypedExpression['explain'] } {
  const { origins, spot, unit } = context;
  const doubts = new Map<Expr, AbsenceReason>();
  let knownInside: Map<Expr, KnownConditions> | undefined;

  const scope = context.scope.withSteps({
    ids: () => (unit.searches++ < MAX_SUGGESTIONS ? unit.outline.byId.keys() : []),
    find(id, node) {
      const target = unit.outline.byId.get(id);
      if (!target || unit.outline.repeatedIds.has(id)) return target && ERROR;
      let found = readStep(target, spot, context.known);
      if (node && 'doubt' in found) {
        knownInside ??= knownAtSteps(context, root, context.known, new Map());
        found = readStep(target, spot, knownInside.get(node) ?? context.known);
      }
      if ('refusal' in found) return { kind: 'unreadable', code: 'unreadable-step', ...found.refusal };
      if (node && found.doubt) doubts.set(node, found.doubt);
      return found.type;
    },
  });

  const explain: TypedExpression['explain'] = (finding, part) => {
    const doubt = doubts.get(chainRootOf(part));
    if (!doubt) return finding;
    const related = [{ at: origins.of(doubt.cause.step), message: `\`${doubt.cause.step.id}\` is here.` }];
    return { ...finding, message: `${finding.message} ${doubt.reason}`, related };
  };
  const sink: ExpressionContext = {
    origins,
    onNode(expr, type, around) {
      context.onNode?.(expr, type, around);
      if (expr.t === 'step' && !hasKind(type, 'absent')) doubts.delete(expr);
    },
    report(finding) {
      const part = subexpressionAt(root, finding, origins);
      if (part?.t === 'name' && part.name === 'previous' && isAboutAbsence(finding, context.locals.previous)) {
        context.report({ ...finding, ...FIRST_ROUND, replacement: undefined });
      } else context.report(part && finding.code === 'possibly-absent' ? explain(finding, part) : finding);
    },
  };
  return { scope, sink, explain };
}

function subexpressionAt(root: Expr, { at }: RawDiagnostic, origins: Origins): Expr | undefined {
  let part: Expr | undefined;
  visitExpr(root, (node) => {
    if (origins.of(node) === at) part = node;
  });
  return part;
}

/** Where the mistake keeps a round from having a type, `previous` seems to be nothing but absent. */
function isAboutAbsence({ code }: RawDiagnostic, type: Type | undefined): boolean {
  return code === 'possibly-absent' ? type !== undefined && hasKind(type, 'absent') : type?.kind === 'absent';
}

function chainRootOf(expr: Expr): Expr {
  return expr.t === 'chain' ? chainRootOf(expr.value) : isLink(expr) ? chainRootOf(expr.object) : expr;
}

/** What `? :`, `&&` and `||` add to what is known, at each read of a step. */
function knownAtSteps(
  context: CheckContext,
  expr: Expr,
  known: KnownConditions,
  found: Map<Expr, KnownConditions>,
): Map<Expr, KnownConditions> {
  if (expr.t === 'step') return found.set(expr, known);
  // An arrow's parameter may hide a name that a condition reads.
  const binders = expr.t === 'arrow' && Object.fromEntries(expr.params.map((name) => [name, 'arrow']));
  const inner = binders ? { ...context, binders: { ...context.binders, ...binders } } : context;
  const assume = (test: Expr, outcome: boolean): KnownConditions =>
    context.unit.conditions.assume(known, test, outcome, context.binders);
  for (const child of childrenOf(expr)) {
    let here = known;
    if (expr.t === 'conditional' && child !== expr.test) here = assume(expr.test, child === expr.yes);
    if (expr.t === 'logical' && expr.op !== '??' && child === expr.right) here = assume(expr.left, expr.op === '&&');
    knownAtSteps(inner, child, here, found);
  }
  return found;
}
