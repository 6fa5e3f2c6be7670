import type { Value } from '../expr/value.ts';
import type { Failure, Outcome } from './outcome.ts';

// The ways out of a step other than its result. They are thrown, but are no Errors, whose stack traces cost too much.

export class Failed {
  readonly failure: Failure;

  constructor(failure: Failure) {
    this.failure = failure;
  }

  /** The same exit, with more to tell. */
  with(more: Partial<Failure>): Failed {
    const failure = { ...this.failure, ...more };
    return this instanceof Stopped ? new Stopped(failure) : new Failed(failure);
  }

  /** Takes over what must not be forgotten from an exit that this one replaces. */
  mergedWith({ failure }: Failed): Failed {
    const failedUndos = [...(this.failure.failedUndos ?? []), ...(failure.failedUndos ?? [])];
    return this.with({ ...(failure.uncertain && { uncertain: true }), ...(failedUndos.length > 0 && { failedUndos }) });
  }
}

/** The work was ended from outside. No `retry` or `fallback` catches it. */
export class Stopped extends Failed {
  constructor(failure: Failure = { code: 'cancelled', message: 'The run was cancelled.' }) {
    super(failure);
  }
}

export class Returned {
  readonly value: Value;

  constructor(value: Value) {
    this.value = value;
  }
}

export function fail(code: string, message: string): never {
  throw new Failed({ code, message });
}

export function unwrapOutcome(outcome: Outcome): Value {
  if (outcome.error) throw new Failed(outcome.error);
  return outcome.value;
}

/** For a `catch` that handles failures and stops, and lets all else pass. */
export function asFailed(thrown: unknown): Failed {
  if (thrown instanceof Failed) return thrown;
  throw thrown;
}
