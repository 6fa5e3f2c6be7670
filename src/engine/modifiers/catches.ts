import type { Json } from '../../expr/value.ts';
import type { StepContext } from '../context.ts';
import { type Failed, Stopped } from '../exits.ts';
import type { Failure } from '../outcome.ts';

/** A person's or a policy's "no" is not worked around unless the author says so. */
const REFUSALS = ['rejected', 'denied'];

/** Whether a `retry` or a `fallback` with these `errors` takes a failure on. */
export function catchesFailure(context: StepContext, errors: string[] | undefined, failed: Failed): boolean {
  const { code, failedUndos } = failed.failure;
  if (failed instanceof Stopped || context.zone.stopped || failedUndos) return false;
  return catchesCode(errors, code);
}

export function catchesCode(errors: string[] | undefined, code: string): boolean {
  return errors ? errors.includes(code) : !REFUSALS.includes(code);
}

/** What expressions read as `error`. */
export function errorValue({ code, message, data }: Failure): Json {
  return data === undefined ? { code, message } : { code, message, data };
}
