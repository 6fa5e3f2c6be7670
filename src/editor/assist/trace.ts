import type { TypeScope } from '../../compiler/index.ts';
import type { Expr } from '../../expr/tree.ts';
import type { Type } from '../../types/index.ts';
import type { View } from './view.ts';

export type Trace = Map<Expr, { type: Type; scope: TypeScope }>;

/** What the checker makes of each part of a file's expressions. `onNode` is told while the checker is there. */
export function traceOf(
  { kind, definition, compilation }: View,
  onNode?: (expr: Expr, scope: TypeScope) => void,
): Trace {
  const trace: Trace = new Map();
  if (kind === undefined || kind === 'test') return trace;
  compilation.typing.trace(definition, (expr, type, scope) => {
    trace.set(expr, { type, scope });
    onNode?.(expr, scope);
  });
  return trace;
}
