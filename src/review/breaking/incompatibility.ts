// The record of one way in which a schema change may break callers, which the other files here create and read.
import type { Json, JsonObject } from '../../expr/value.ts';
import type { PathSegment, Type, TypeMismatch } from '../../types/index.ts';

export type ContractDirection = 'input' | 'output';

/**
 * A place where a value of the source may not fit the target. The source describes the values that will occur: the old
 * input or the new output. The target is the schema that they must fit: the new input or the old output.
 */
export interface Incompatibility extends TypeMismatch {
  /** The constraint that may be violated. It is absent if the type checker's subtype relation found the mismatch. */
  rule?: UnmetConstraint;
}

export interface UnmetConstraint {
  /** What the target requires, worded to follow "must", such as "be at most 5". */
  requirement?: string;
  /** The whole message, for a change that has no `requirement`. */
  message?: string;
  /** Set if `validate` rejects callers for this, so that it breaks them even if every value fits. */
  isRejectedByValidate?: boolean;
  /** The schema keywords of this constraint, so that a counterexample violates this constraint and not another. */
  part?: JsonObject;
  /** Values that are likely to violate the constraint. */
  values?: Json[];
  /** Lengths that are likely to violate the constraint. */
  sizes?: number[];
}

export function toIncompatibility(
  found: Type,
  expected: Type,
  rule: UnmetConstraint,
  path: PathSegment[] = [],
): Incompatibility {
  return {
    problem: rule.isRejectedByValidate ? 'undeclared' : 'literal',
    path,
    found,
    expected,
    rule,
    aspect: rule.requirement ?? rule.message,
  };
}

/** Whether `validate` rejects callers for this incompatibility. */
export function failsValidation({ rule }: Incompatibility): boolean {
  return !rule || rule.isRejectedByValidate === true;
}
