import { styleText } from 'node:util';
import { escapeControlCharacters } from '../../compiler/diagnostics/frame.ts';
import { renderDiagnostics } from '../../compiler/diagnostics/render.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { DefinitionCoverage } from '../coverage.ts';
import { byFile, coverageLine, showCount, type TestReport } from '../report.ts';

export function renderText(report: TestReport, tree: SourceTree, stream: NodeJS.WritableStream): string {
  const { tests, passed, failed, coverage } = report;
  const mark = (ok: boolean): string => styleText(ok ? 'green' : 'red', ok ? 'pass' : 'FAIL', { stream });
  const lines: string[] = [];
  for (const [file, results] of byFile(tests)) {
    const failures = results.filter(({ status }) => status === 'failed');
    lines.push(
      `${mark(failures.length === 0)} ${escapeControlCharacters(file)} (${results.length - failures.length}/${results.length})`,
    );
    for (const test of failures) {
      const findings = test.failures.map((failure) => ({ ...failure, severity: 'error' as const }));
      lines.push(
        '',
        `${mark(false)} ${escapeControlCharacters(test.name)}`,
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
