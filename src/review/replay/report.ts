import type { Json } from '../../expr/value.ts';
import type { Ref } from '../../plan/reference.ts';

export type Source = 'tests' | 'runs';

/** How the base's tests and recent runs turn out on the new side. */
export interface ReplayReport {
  /** How many were replayed, and how many of those turn out differently. */
  tests: Count;
  runs: Count;
  definitions: Replayed[];
  /** What could not be replayed, or not to its end. */
  notes: string[];
}

export interface Count {
  total: number;
  changed: number;
  /** Those that show no difference, but only because a model or a tool that changed was not asked. */
  unevaluated: number;
}

export interface Replayed extends Ref, Count {
  source: Source;
  differences: (Difference & { count: number /** Names of tests, or ids of runs. */; cases: string[] })[];
}

export interface Difference {
  type: 'skips' | 'runs' | 'repeats' | 'arguments' | 'ending' | 'output' | 'unknown';
  step?: string;
  field?: string;
  /** Only where the value may be shown. */
  before?: Json;
  after?: Json;
  /** What follows "3 of 40 now". */
  message: string;
}
