import type { Json, Value } from '../expr/value.ts';
import type { PolicyResult } from './policy/evaluate.ts';

export interface Failure {
  code: string;
  message: string;
  data?: Json;
  /** The address of the step where it began. The interpreter fills it in. */
  step?: string;
  /** Where that step is inside a loop: its address with each item, round and visit, such as `pay[349]`. */
  path?: string;
  /** A call's effect may have happened: it timed out, or its connection or its worker was lost. */
  uncertain?: true;
  /** The undo steps that failed after it. Nothing is retried then. */
  failedUndos?: Failure[];
  /** The host did not make the call, because a policy of the active release objects. */
  objection?: PolicyResult;
  /** The host took the call out of its queue before it began. */
  notStarted?: true;
}

export type Outcome = { value: Value; error?: undefined } | { error: Failure };

/** What a host answers for a call that a crash cut off and that may not be repeated. */
export const INTERRUPTED: Outcome = {
  error: { code: 'interrupted', message: 'The call was cut off.', uncertain: true },
};

/** The answer to a call that was made again after a crash. However it fails now, the first may have had its effect. */
export function asRepeatedAfterCrash(outcome: Outcome): Outcome {
  return outcome.error ? { ...outcome, error: { ...outcome.error, uncertain: true } } : outcome;
}

/** What a host may answer for a call that it has not begun. */
export const NOT_STARTED: Outcome = {
  error: { code: 'cancelled', message: 'The call was not started.', notStarted: true },
};

/** The fields of a failure that say where it began. */
export function failureLocation({ address, path }: { address: string; path: string }): Pick<Failure, 'step' | 'path'> {
  return path === address ? { step: address } : { step: address, path };
}

/** Where a failure began, as exactly as is known. */
export function failedStepOf({ step, path }: Pick<Failure, 'step' | 'path'>): string | undefined {
  return path ?? step;
}

export type Ending = { status: 'completed'; output: Json } | { status: 'failed' | 'cancelled'; error: Failure };
