import type { JsonObject } from '../expr/value.ts';
import type { PathSegment } from './show.ts';
import type { Scalar, Type, TypeOrigin } from './type.ts';

/** One reason why a value of one type may not be used as another. */
export interface TypeMismatch {
  /**
   * `type`: it is, or may be, something else. `absent`: it may be missing. `missing`: it always is.
   * `undeclared`: `expected` is the object that has no such field. `literal`: it breaks a bound, pattern or format.
   * `open`: it may hold fields that it does not declare. `condition`: `found` is a case that breaks a condition.
   */
  problem: 'type' | 'absent' | 'missing' | 'undeclared' | 'literal' | 'open' | 'condition';
  path: PathSegment[];
  expected: Type;
  found: Type;
  /** For `literal`, what is wrong; for `undeclared`, the field that was likely meant. */
  detail?: string;
  /** For `open`, the declared fields that those could fill. With none, the place refuses other fields. */
  names?: string[];
  /** For `condition`, its keywords. */
  condition?: JsonObject;
  /** Tells apart mismatches at one path that are all to be kept. */
  aspect?: string;
}

/** Says what is wrong with a known value under the schema that a type came from. */
export type LiteralCheck = (origin: TypeOrigin, value: Scalar) => string | undefined;

export type CompareTypes = (source: Type, target: Type) => TypeMismatch[];

/** Corrects what the relation found, for a caller that must also prove what the checker leaves to the run. */
export interface SubtypeRefinement {
  /** For one alternative of the source and the whole target. Undefined means that the target has nothing of the kind. */
  member(source: Type, target: Type, found: TypeMismatch[] | undefined): TypeMismatch[] | undefined;
  /** For one alternative of each, of the same kind unless the target is `unknown`. */
  alike(source: Type, target: Type, found: TypeMismatch[], compare: CompareTypes): TypeMismatch[];
}

export function prefixPaths(step: PathSegment, found: TypeMismatch[]): TypeMismatch[] {
  return found.map((mismatch) => ({ ...mismatch, path: [step, ...mismatch.path] }));
}
