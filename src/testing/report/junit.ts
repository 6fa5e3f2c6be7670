import { refKey } from '../../plan/reference.ts';
import { byFile, coverageLine, type TestReport } from '../report.ts';
import type { TestResult } from '../run.ts';

/** What XML 1.0 cannot hold, even as a reference. */
const FORBIDDEN = /[^\t\n\r\u0020-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

function escapeXml(value: string | number): string {
  return String(value)
    .replace(FORBIDDEN, '\uFFFD')
    .replace(/[&<>"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function element(name: string, attributes: Record<string, string | number>, inner: string[] = []): string[] {
  const head = [name, ...Object.entries(attributes).map(([key, value]) => `${key}="${escapeXml(value)}"`)].join(' ');
  return inner.length === 0 ? [`<${head}/>`] : [`<${head}>`, ...inner.map((line) => `  ${line}`), `</${name}>`];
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

/** A suite a file. A minimum coverage is one more test, so that whatever reads this gives the same verdict. */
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
