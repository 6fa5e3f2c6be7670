import { showBriefly } from '../../../expr/show.ts';
import type { Expr } from '../../../expr/tree.ts';
import { ERROR, type Type } from '../../../types/index.ts';
import type { RawDiagnostic, Reporter } from '../../diagnostics/diagnostic.ts';
import type { Origins } from '../../origins.ts';
import type { TypeScope } from './scope.ts';

export interface ExpressionContext {
  origins: Origins;
  report: Reporter;
  /** Told the type of each node and the scope that it was read in, children first. */
  onNode?: (expr: Expr, type: Type, scope: TypeScope) => void;
}

/** One expression being checked. The rules for each kind of node reach each other through it. */
export interface Typer extends ExpressionContext {
  typeOf(expr: Expr, scope: TypeScope): Type;
  /** The type last given to each node. */
  types: Map<Expr, Type>;
  /** How many calls of `reduce` are around the node. */
  folds: number;
}

export interface BranchScopes {
  whenTrue: TypeScope;
  whenFalse: TypeScope;
}

/** Reports a mistake at a node, and gives the type that keeps it from being reported again. */
export function reportAt(context: ExpressionContext, node: object, finding: Omit<RawDiagnostic, 'at'>): Type {
  context.report({ ...finding, at: context.origins.of(node) });
  return ERROR;
}

export function quoteExpr(expr: Expr): string {
  return `\`${showBriefly(expr)}\``;
}

export function recordType(typer: Typer, expr: Expr, type: Type, scope: TypeScope): Type {
  typer.types.set(expr, type);
  typer.onNode?.(expr, type, scope);
  return type;
}
