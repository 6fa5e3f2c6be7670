/** Thrown when a value cannot be checked within the limits. The message is the problem. */
export class PatternLimitError extends Error {}

const WORK_LIMIT = 2_000_000;

/**
 * The work left to the check in progress. It is counted and not timed, so that a value gets the same verdict on a
 * busy machine and when a run is replayed.
 */
export const patternBudget = {
  /** Tells one check from the next. */
  check: 0,
  left: WORK_LIMIT,
  renew(): void {
    this.check++;
    this.left = WORK_LIMIT;
  },
};
