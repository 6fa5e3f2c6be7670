// The errors with which a runtime turns down a request. The server maps each `reason` to an HTTP status.
import { UserError } from '../../plan/user-error.ts';

/** The error for a request that the runtime turned down. The request has changed nothing. */
export class Refusal extends UserError {
  /** `unknown` means that the run, wait or other thing that the request names does not exist. */
  readonly reason: 'unknown' | 'invalid' | 'too-large' | 'forbidden' | 'conflict';

  constructor(reason: Refusal['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** Thrown when a trigger starts a run that was started before. `run` is the id of the earlier run, if there is one. */
export class DuplicateStart extends Refusal {
  readonly run: string | null;

  constructor(run: string | null) {
    super('conflict', 'This has been received before.');
    this.run = run;
  }
}

/** Returns the only run whose id begins with `prefix`. Throws if there is none, or more than one. */
export function requireSingleRun<R extends { id: string }>(prefix: string, [run, other]: R[]): R {
  if (!run) throw new Refusal('unknown', `There is no run ${JSON.stringify(prefix)}.`);
  if (other) throw new Refusal('invalid', `Several runs begin with ${prefix}, such as ${run.id} and ${other.id}.`);
  return run;
}
