// The outcomes of requests and of whole runs. They are stored in journals, so their fields must keep their names.
import type { Json, Value } from '../expr/value.ts';
import type { PolicyResult } from './policy/evaluate.ts';

/** Why a step or a run failed. */
export interface Failure {
  code: string;
  message: string;
  data?: Json;
  /** The address of the step where the failure began. The interpreter fills it in. */
  step?: string;
  /** The path of that step if it is inside a loop, such as `pay[349]`. See `StepSite`. */
  path?: string;
  /** A call's effect may have happened: it timed out, or its connection or its worker was lost. */
  uncertain?: true;
  /** The undo steps that failed after this failure. If there are any, nothing is retried. */
  failedUndos?: Failure[];
  /** Set if the host did not make the call, because a policy of the active release denies it or needs an approval. */
  objection?: PolicyResult;
  /** The host removed the call from its queue before the call started. */
  notStarted?: true;
}

export type Outcome = { value: Value; error?: undefined } | { error: Failure };

/** The outcome that a host gives for a call that a crash interrupted and that is not safe to repeat. */
export const INTERRUPTED: Outcome = {
  error: { code: 'interrupted', message: 'The call was cut off.', uncertain: true },
};

/**
 * Adjusts the outcome of a call that was repeated after a crash. Any failure is uncertain, because the first call may
 * have had its effect.
 */
export function asRepeatedAfterCrash(outcome: Outcome): Outcome {
  return outcome.error ? { ...outcome, error: { ...outcome.error, uncertain: true } } : outcome;
}

/** The outcome that a host may give for a call that it has not started. */
export const NOT_STARTED: Outcome = {
  error: { code: 'cancelled', message: 'The call was not started.', notStarted: true },
};

/** The fields of a failure that say where it began. */
export function failureLocation({ address, path }: { address: string; path: string }): Pick<Failure, 'step' | 'path'> {
  return path === address ? { step: address } : { step: address, path };
}

/** The path of the step where a failure began, or its address if it is not in a loop. */
export function failedStepOf({ step, path }: Pick<Failure, 'step' | 'path'>): string | undefined {
  return path ?? step;
}

/** How a run ended. */
export type Ending = { status: 'completed'; output: Json } | { status: 'failed' | 'cancelled'; error: Failure };
