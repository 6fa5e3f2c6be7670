// The interface that the typing rules for each kind of expression share, and their helpers for reporting mistakes.
import { showBriefly } from '../../../expr/show.ts';
import type { Expr } from '../../../expr/tree.ts';
import { ERROR, type Type } from '../../../types/index.ts';
import type { RawDiagnostic, Reporter } from '../../diagnostics/diagnostic.ts';
import type { Origins } from '../../origins.ts';
import type { TypeScope } from './scope.ts';

export interface ExpressionContext {
  origins: Origins;
  report: Reporter;
  /** Receives the type of each node and the scope that it was checked in. Children come before parents. */
  onNode?: (expr: Expr, type: Type, scope: TypeScope) => void;
}

/** The state of checking one expression. The rules for each kind of node call each other through `typeOf`. */
export interface Typer extends ExpressionContext {
  typeOf(expr: Expr, scope: TypeScope): Type;
  /** The type that each node was last given. */
  types: Map<Expr, Type>;
  /** How many calls of `reduce` enclose the current node. */
  reduceDepth: number;
}

/** The scope after a condition, narrowed for each of its two outcomes. */
export interface BranchScopes {
  whenTrue: TypeScope;
  whenFalse: TypeScope;
}

/** Reports a mistake at a node. Returns the type `error`, which stops the mistake from being reported again. */
export function reportAt(context: ExpressionContext, node: object, diagnostic: Omit<RawDiagnostic, 'at'>): Type {
  context.report({ ...diagnostic, at: context.origins.of(node) });
  return ERROR;
}

/** Formats an expression in backticks for a message. */
export function quoteExpr(expr: Expr): string {
  return `\`${showBriefly(expr)}\``;
}

/** Records a node's type, and returns it. */
export function recordType(typer: Typer, expr: Expr, type: Type, scope: TypeScope): Type {
  typer.types.set(expr, type);
  typer.onNode?.(expr, type, scope);
  return type;
}
