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

/** A value to be used: an expression, or else the place that stands for it. */
export type SuppliedValue = { type: Type } & (
  | { expr: Expr; explain?(finding: RawDiagnostic, part: Expr): RawDiagnostic }
  | { expr?: undefined; at: Place; note?: string }
);

/** The innermost written part on a path, and the entry that holds it. `isExact` if the path ends there. */
interface LocatedExpression {
  expr: Expr;
  entry?: ObjectEntry;
  isExact: boolean;
}

/** Reports each way in which a value does not fit its place, at the entry where it is written. */
export function checkAssignable(
  { origins, report }: CatalogContext,
  given: SuppliedValue,
  expected: Type,
  use: ValueUse,
): void {
  const found = [...typeMismatches(given.type, expected, literalProblem), ...undeclaredBesideSpread(given, expected)];
  if (found.length === 0) found.push(...schemaMismatches(given.type, expected));
  const distinct = new Map(found.map((mismatch) => [`${mismatch.problem} ${showPath(mismatch.path)}`, mismatch]));
  for (const group of groupByCause([...distinct.values()])) {
    const [mismatch] = group;
    const isMissing = mismatch.problem === 'missing';
    const path = isMissing ? mismatch.path.slice(0, -1) : mismatch.path;
    const located = given.expr && locate({ expr: given.expr, isExact: true }, path);
    const written = located?.isExact ? located.expr : undefined;
    const wording = isMissing ? describeMissing(group, use) : describeMismatch(mismatch, use, written);
    const related = use.declared && [{ at: use.declared, message: 'The schema is here.' }];
    if (!given.expr) {
      const message = given.note ? `${wording.message} ${given.note}` : wording.message;
      report({ ...wording, replacement: undefined, message, at: given.at, related });
    } else if (located) {
      const key = mismatch.problem === 'undeclared' && located.isExact ? located.entry : undefined;
      const at = origins.of(key ?? located.expr);
      const isYaml = located.isExact && !at.span && (key || written?.t === 'literal');
      const finding = { ...wording, at, related, replacement: isYaml ? wording.replacement : undefined };
      report(mismatch.problem === 'absent' && given.explain ? given.explain(finding, located.expr) : finding);
    }
  }
}

/** A record may hold more than its place names, but a key written beside its spread may not. */
function undeclaredBesideSpread({ expr, type }: SuppliedValue, expected: Type): TypeMismatch[] {
  if (expr?.t !== 'object' || type.kind !== 'object' || !type.inexact || expected.kind !== 'object') return [];
  const keys = new Set(expr.entries.map(({ key }) => key));
  const written = objectOf(new Map([...type.fields].filter(([name]) => keys.has(name))));
  return typeMismatches(written, expected).filter(({ problem }) => problem === 'undeclared');
}

/** All the fields that one object lacks are one finding. */
function groupByCause(found: TypeMismatch[]): [TypeMismatch, ...TypeMismatch[]][] {
  const groups = groupBy(found, (mismatch) =>
    mismatch.problem === 'missing' ? showPath(mismatch.path.slice(0, -1)) : mismatch,
  );
  return [...groups.values()];
}

function locate(outer: LocatedExpression, [step, ...deeper]: PathSegment[]): LocatedExpression {
  if (step === undefined) return outer;
  const { expr } = outer;
  if (expr.t === 'object') {
    const entry = expr.entries.findLast(({ key }) => key === step);
    if (entry) return locate({ expr: entry.value, entry, isExact: true }, deeper);
  }
  const item = expr.t === 'list' && typeof step === 'number' && expr.items[step];
  return item ? locate({ expr: item, isExact: true }, deeper) : { ...outer, isExact: false };
}
