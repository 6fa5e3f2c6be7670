import { groupBy } from '../plan/collections.ts';
import { type CoverageCount, type CoverageReport, percentOf } from './coverage.ts';
import type { TestResult } from './run.ts';

/** What `test --json` prints. */
export interface TestReport {
  ok: boolean;
  passed: number;
  failed: number;
  tests: TestResult[];
  coverage?: CoverageReport & { minimum: number; ok: boolean };
}

export function reportOf(tests: TestResult[], measured: CoverageReport | undefined, minimum = 0): TestReport {
  const failed = tests.filter(({ status }) => status === 'failed').length;
  const coverage = measured && {
    ok: Math.min(percentOf(measured.steps), percentOf(measured.branches)) >= minimum,
    minimum,
    ...measured,
  };
  return { ok: failed === 0 && coverage?.ok !== false, passed: tests.length - failed, failed, tests, coverage };
}

/** Rounded down, so that 100% means all. */
export function showCount(tally: CoverageCount): string {
  return `${tally.covered}/${tally.total} (${Math.floor(percentOf(tally))}%)`;
}

export function coverageLine({ steps, branches, minimum, ok }: NonNullable<TestReport['coverage']>): string {
  const verdict = ok ? '' : ` That is below the minimum of ${minimum}%.`;
  return `Covered: steps ${showCount(steps)}, branches ${showCount(branches)}.${verdict}`;
}

export function byFile(tests: TestResult[]): Map<string, TestResult[]> {
  return groupBy(tests, (test) => test.file);
}
