import type { Value } from '../expr/value.ts';
import type { Failure, Outcome } from './outcome.ts';

// The ways in which a step can end without a result. They are thrown, but they do not extend `Error`, because capturing
// a stack trace costs too much.

/** A step failed. */
export class Failed {
  readonly failure: Failure;

  constructor(failure: Failure) {
    this.failure = failure;
  }

  /** A copy of this exit with more fields in its failure. */
  with(more: Partial<Failure>): Failed {
    const failure = { ...this.failure, ...more };
    return this instanceof Stopped ? new Stopped(failure) : new Failed(failure);
  }

  /** A copy of this exit that keeps the `uncertain` flag and the failed undos of another exit, which it replaces. */
  mergedWith({ failure }: Failed): Failed {
    const failedUndos = [...(this.failure.failedUndos ?? []), ...(failure.failedUndos ?? [])];
    return this.with({ ...(failure.uncertain && { uncertain: true }), ...(failedUndos.length > 0 && { failedUndos }) });
  }
}

/**
 * The work was stopped by a cancellation, a sibling's failure or an enclosing timeout. No `retry` or `fallback` catches
 * this.
 */
export class Stopped extends Failed {
  constructor(failure: Failure = { code: 'cancelled', message: 'The run was cancelled.' }) {
    super(failure);
  }
}

/** Thrown by a `return` step, and caught by its workflow or skill. */
export class Returned {
  readonly value: Value;

  constructor(value: Value) {
    this.value = value;
  }
}

export function fail(code: string, message: string): never {
  throw new Failed({ code, message });
}

/** Returns an outcome's value, or throws its failure. */
export function unwrapOutcome(outcome: Outcome): Value {
  if (outcome.error) throw new Failed(outcome.error);
  return outcome.value;
}

/** Narrows a caught value to a failure or a stop, and rethrows anything else. */
export function asFailed(thrown: unknown): Failed {
  if (thrown instanceof Failed) return thrown;
  throw thrown;
}
