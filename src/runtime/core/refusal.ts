import { UserError } from '../../plan/user-error.ts';

/** A request that was turned down and has changed nothing. */
export class Refusal extends UserError {
  readonly reason: 'unknown' | 'invalid' | 'too-large' | 'forbidden' | 'conflict';

  constructor(reason: Refusal['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** A start that came with a receipt, and whose work was begun before. */
export class DuplicateStart extends Refusal {
  readonly run: string | null;

  constructor(run: string | null) {
    super('conflict', 'This has been received before.');
    this.run = run;
  }
}

/** The one run among those whose id begins with `prefix`. */
export function requireSingleRun<R extends { id: string }>(prefix: string, [run, other]: R[]): R {
  if (!run) throw new Refusal('unknown', `There is no run ${JSON.stringify(prefix)}.`);
  if (other) throw new Refusal('invalid', `Several runs begin with ${prefix}, such as ${run.id} and ${other.id}.`);
  return run;
}
