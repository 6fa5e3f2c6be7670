// Checks that a value fits the type of the place where it is used, and reports each mismatch at the YAML that causes
// it.
import type { Expr, ObjectEntry } from '../../expr/tree.ts';
import { groupBy } from '../../plan/collections.ts';
import { literalProblem } from '../../types/constraints.ts';
import {
  objectOf,
  type PathSegment,
  showPath,
  type Type,
  type TypeMismatch,
  typeMismatches,
} from '../../types/index.ts';
import { schemaMismatches } from '../../types/schema-mismatches.ts';
import type { Place, RawDiagnostic } from '../diagnostics/diagnostic.ts';
import type { CatalogContext } from './context.ts';
import { describeMismatch, describeMissing, type ValueUse } from './mismatch-messages.ts';

/** A value to check. It has the expression that computes it, or else a location to report mismatches at. */
export type SuppliedValue = { type: Type } & (
  | { expr: Expr; explain?(diagnostic: RawDiagnostic, part: Expr): RawDiagnostic }
  | { expr?: undefined; at: Place; note?: string }
);

/**
 * The innermost expression on a path into a value, and the object entry that holds it. `isExact` says that the
 * expression is the value at the end of the path, and not something that contains it.
 */
interface LocatedExpression {
  expr: Expr;
  entry?: ObjectEntry;
  isExact: boolean;
}

/** Reports each way in which a value does not fit the `expected` type. */
export function checkAssignable(
  { origins, report }: CatalogContext,
  value: SuppliedValue,
  expected: Type,
  use: ValueUse,
): void {
  const found = [...typeMismatches(value.type, expected, literalProblem), ...undeclaredBesideSpread(value, expected)];
  if (found.length === 0) found.push(...schemaMismatches(value.type, expected));
  const distinct = new Map(found.map((mismatch) => [`${mismatch.problem} ${showPath(mismatch.path)}`, mismatch]));
  for (const group of groupMissingFields([...distinct.values()])) {
    const [mismatch] = group;
    const isMissing = mismatch.problem === 'missing';
    const path = isMissing ? mismatch.path.slice(0, -1) : mismatch.path;
    const located = value.expr && locate({ expr: value.expr, isExact: true }, path);
    const exactExpr = located?.isExact ? located.expr : undefined;
    const text = isMissing ? describeMissing(group, use) : describeMismatch(mismatch, use, exactExpr);
    const related = use.declared && [{ at: use.declared, message: 'The schema is here.' }];
    if (!value.expr) {
      const message = value.note ? `${text.message} ${value.note}` : text.message;
      report({ ...text, replacement: undefined, message, at: value.at, related });
    } else if (located) {
      const key = mismatch.problem === 'undeclared' && located.isExact ? located.entry : undefined;
      const at = origins.of(key ?? located.expr);
      const isYaml = located.isExact && !at.span && (key || exactExpr?.t === 'literal');
      const diagnostic = { ...text, at, related, replacement: isYaml ? text.replacement : undefined };
      report(mismatch.problem === 'absent' && value.explain ? value.explain(diagnostic, located.expr) : diagnostic);
    }
  }
}

/**
 * In `{ ...record, extra: 1 }`, `record` may have fields that the target does not declare, but `extra` is a mistake.
 */
function undeclaredBesideSpread({ expr, type }: SuppliedValue, expected: Type): TypeMismatch[] {
  if (expr?.t !== 'object' || type.kind !== 'object' || !type.inexact || expected.kind !== 'object') return [];
  const keys = new Set(expr.entries.map(({ key }) => key));
  const writtenFields = objectOf(new Map([...type.fields].filter(([name]) => keys.has(name))));
  return typeMismatches(writtenFields, expected).filter(({ problem }) => problem === 'undeclared');
}

/** Groups the missing fields of one object, so that they are reported together. */
function groupMissingFields(found: TypeMismatch[]): [TypeMismatch, ...TypeMismatch[]][] {
  const groups = groupBy(found, (mismatch) =>
    mismatch.problem === 'missing' ? showPath(mismatch.path.slice(0, -1)) : mismatch,
  );
  return [...groups.values()];
}

function locate(outer: LocatedExpression, [segment, ...deeper]: PathSegment[]): LocatedExpression {
  if (segment === undefined) return outer;
  const { expr } = outer;
  if (expr.t === 'object') {
    const entry = expr.entries.findLast(({ key }) => key === segment);
    if (entry) return locate({ expr: entry.value, entry, isExact: true }, deeper);
  }
  const item = expr.t === 'list' && typeof segment === 'number' && expr.items[segment];
  return item ? locate({ expr: item, isExact: true }, deeper) : { ...outer, isExact: false };
}
