import type { Json } from '../../expr/value.ts';
import type { Ref } from '../../plan/reference.ts';

export type ReplaySource = 'tests' | 'runs';

/** How the base's tests and recent runs turn out on the new side. */
export interface ReplayReport {
  /** How many were replayed, and how many of those turn out differently. */
  tests: ReplayCounts;
  runs: ReplayCounts;
  definitions: ReplayedDefinition[];
  /** What could not be replayed, or not to its end. */
  notes: string[];
}

export interface ReplayCounts {
  total: number;
  changed: number;
  /** Those that show no difference, but only because a model or a tool that changed was not asked. */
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
  /** Only where the value may be shown. */
  before?: Json;
  after?: Json;
  /** What follows "3 of 40 now". */
  message: string;
}
