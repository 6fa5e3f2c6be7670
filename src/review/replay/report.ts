// The report of `diff --replay`, and the builder that collects it.
import type { Json } from '../../expr/value.ts';
import type { Ref } from '../../plan/reference.ts';

export type ReplaySource = 'tests' | 'runs';

/** How the base's tests and recent runs turn out on the new version. */
export interface ReplayReport {
  /** How many tests were replayed, and how many of them turn out differently. */
  tests: ReplayCounts;
  runs: ReplayCounts;
  definitions: ReplayedDefinition[];
  /** Sentences about the tests and runs that could not be replayed, or not to their end. */
  notes: string[];
}

export interface ReplayCounts {
  total: number;
  changed: number;
  /** How many show no difference only because the replay does not call the model or tool that changed. */
  unevaluated: number;
}

export interface ReplayedDefinition extends Ref, ReplayCounts {
  source: ReplaySource;
  differences: (ReplayDifference & { count: number /** Names of tests, or ids of runs. */; cases: string[] })[];
}

export interface ReplayDifference {
  type: 'skips' | 'runs' | 'repeats' | 'arguments' | 'ending' | 'output' | 'unknown';
  step?: string;
  field?: string;
  /** The two values are present only if they may be quoted. */
  before?: Json;
  after?: Json;
  /** Worded to follow "3 of 40 now", such as "skip `notify`". */
  message: string;
}
