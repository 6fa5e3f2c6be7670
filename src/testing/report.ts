// The report of `tenon test`, and its rendering as text and as JUnit XML.
import { styleText } from 'node:util';
import { escapeControlCharacters, renderDiagnostics } from '../compiler/index.ts';
import { groupBy } from '../plan/collections.ts';
import { refKey } from '../plan/reference.ts';
import type { SourceTree } from '../source/tree.ts';
import { type CoverageCount, type CoverageReport, type DefinitionCoverage, percentOf } from './coverage.ts';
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

/** The percentage is rounded down, so that 100% means that everything is covered. */
function showCount(tally: CoverageCount): string {
  return `${tally.covered}/${tally.total} (${Math.floor(percentOf(tally))}%)`;
}

function coverageLine({ steps, branches, minimum, ok }: NonNullable<TestReport['coverage']>): string {
  const shortfall = ok ? '' : ` That is below the minimum of ${minimum}%.`;
  return `Covered: steps ${showCount(steps)}, branches ${showCount(branches)}.${shortfall}`;
}

function byFile(tests: TestResult[]): Map<string, TestResult[]> {
  return groupBy(tests, (test) => test.file);
}

export function renderText(report: TestReport, tree: SourceTree, stream: NodeJS.WritableStream): string {
  const { tests, passed, failed, coverage } = report;
  const statusLabel = (ok: boolean): string => styleText(ok ? 'green' : 'red', ok ? 'pass' : 'FAIL', { stream });
  const lines: string[] = [];
  for (const [file, results] of byFile(tests)) {
    const failures = results.filter(({ status }) => status === 'failed');
    lines.push(
      `${statusLabel(failures.length === 0)} ${escapeControlCharacters(file)} (${results.length - failures.length}/${results.length})`,
    );
    for (const test of failures) {
      const findings = test.failures.map((failure) => ({ ...failure, severity: 'error' as const }));
      lines.push(
        '',
        `${statusLabel(false)} ${escapeControlCharacters(test.name)}`,
        renderDiagnostics(findings, tree, stream).trimEnd(),
      );
    }
    if (failures.length > 0) lines.push('');
  }
  if (coverage) lines.push('', ...coverage.definitions.flatMap(coveredLines), coverageLine(coverage));
  const summary = `${passed} passed, ${failed} failed.`;
  lines.push(tests.length > 0 ? summary : 'There are no tests. Write NAME.test.yaml beside a definition.');
  return `${lines.join('\n')}\n`;
}

function coveredLines({ kind, name, steps, branches, missing }: DefinitionCoverage): string[] {
  const tallies = Object.entries({ steps, branches }).filter(([, { total }]) => total > 0);
  if (tallies.length === 0) return [];
  return [
    `${kind} ${name}: ${tallies.map(([what, tally]) => `${what} ${showCount(tally)}`).join(', ')}`,
    ...missing.map(
      ({ step, branch, file, line }) =>
        `  ${escapeControlCharacters(file)}:${line}: no test ${branch ? `of \`${step ?? name}\` where ${branch}` : `runs \`${step}\``}`,
    ),
  ];
}

/** The characters that XML 1.0 cannot contain, even as character references. */
const FORBIDDEN = /[^\t\n\r\u0020-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

function escapeXml(value: string | number): string {
  return String(value)
    .replace(FORBIDDEN, '\uFFFD')
    .replace(/[&<>"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function element(name: string, attributes: Record<string, string | number>, inner: string[] = []): string[] {
  const openingTag = [name, ...Object.entries(attributes).map(([key, value]) => `${key}="${escapeXml(value)}"`)].join(
    ' ',
  );
  return inner.length === 0
    ? [`<${openingTag}/>`]
    : [`<${openingTag}>`, ...inner.map((line) => `  ${line}`), `</${name}>`];
}

function failure(type: string, message: string, detail: string): string[] {
  return [`<failure type="${type}" message="${escapeXml(message)}">${escapeXml(detail)}</failure>`];
}

function testCase({ name, definition, file, duration_ms, failures }: TestResult): string[] {
  const detail = failures.map((one) => `${one.file}:${one.line}:${one.column}: ${one.message}`).join('\n');
  const [first] = failures;
  const attributes = { name, classname: refKey(definition), file, time: duration_ms / 1000 };
  return element('testcase', attributes, first && failure(first.code, first.message, detail));
}

/**
 * Renders one suite for each file. A minimum coverage is one more test, so that a CI system sees the same pass or fail.
 */
export function renderJunit({ tests, failed, coverage }: TestReport): string {
  const suites = [...byFile(tests)].flatMap(([name, results]) => {
    const failures = results.filter(({ status }) => status === 'failed').length;
    const time = results.reduce((sum, { duration_ms }) => sum + duration_ms, 0) / 1000;
    return element('testsuite', { name, tests: results.length, failures, errors: 0, time }, results.flatMap(testCase));
  });
  const totals = { name: 'tenon', tests: tests.length, failures: failed };
  if (coverage?.minimum) {
    const line = coverageLine(coverage);
    const attributes = { name: `at least ${coverage.minimum}%`, classname: 'coverage' };
    const check = element('testcase', attributes, coverage.ok ? [] : failure('coverage', line, line));
    suites.push(
      ...element('testsuite', { name: 'coverage', tests: 1, failures: Number(!coverage.ok), errors: 0 }, check),
    );
    totals.tests++;
    totals.failures += Number(!coverage.ok);
  }
  return ['<?xml version="1.0" encoding="UTF-8"?>', ...element('testsuites', totals, suites), ''].join('\n');
}
