import type { Json, JsonObject } from '../../expr/value.ts';
import type { Mismatch, PathStep, Type } from '../../types/index.ts';

export type ContractDirection = 'input' | 'output';

/**
 * A place where a value of the source may not fit the target. The source is the old input or the new output: the
 * values that there will be. The target is what they have to fit.
 */
export interface Incompatibility extends Mismatch {
  /** Absent where the subtype relation itself found it. */
  rule?: UnmetConstraint;
}

export interface UnmetConstraint {
  /** What the target asks, as it follows "must": "be at most 5". */
  demand?: string;
  /** The whole message, for a change that has no demand. */
  message?: string;
  /** `validate` refuses callers for it, so it breaks them even if every value fits. */
  certain?: boolean;
  /** The keywords that make the demand, so that an example breaks this one and not just any. */
  part?: JsonObject;
  /** Values and sizes that are likely to show it. */
  values?: Json[];
  sizes?: number[];
}

export function toIncompatibility(
  found: Type,
  expected: Type,
  rule: UnmetConstraint,
  path: PathStep[] = [],
): Incompatibility {
  return {
    problem: rule.certain ? 'undeclared' : 'literal',
    path,
    found,
    expected,
    rule,
    aspect: rule.demand ?? rule.message,
  };
}

/** Whether `validate` refuses callers for it. */
export function failsValidation({ rule }: Incompatibility): boolean {
  return !rule || rule.certain === true;
}
