import type { Diagnostic } from '../../compiler/diagnostics/diagnostic.ts';
import { parseYamlDocument } from '../../compiler/parse/document.ts';
import { parseYaml } from '../../compiler/parse/yaml.ts';
import type { IncrementalCache } from '../../compiler/reuse/memory.ts';
import type { Edit, Preview, ProposalDiagnostic } from '../../plan/proposal.ts';
import { compareSides, compileSides } from '../../review/diff/index.ts';
import { reportHeadline, reportSections } from '../../review/diff/render/sections.ts';
import { type FileChange, showChange, withChanges } from '../../source/changes.ts';
import type { SourceTree } from '../../source/tree.ts';
import { toYamlItem } from '../../yaml-edit/item.ts';
import { applyEdits } from './edits.ts';
import { allYamlSteps } from './steps.ts';

export interface PreviewResult {
  changes: FileChange[];
  preview: Preview;
}

/** Applies edits in memory, and returns what `validate` and `diff` would report for the result. */
export async function previewEdits(base: SourceTree, edits: Edit[], memory: IncrementalCache): Promise<PreviewResult> {
  const { changes, rejected, merged } = applyEdits(base, edits);
  const sides = await compileSides(base, withChanges(base, changes), memory);
  const report = compareSides(sides);
  const locators = new Map(changes.map(({ path, after }) => [path, stepLocator(after)]));
  const diagnostics = sides.head.diagnostics
    .filter(({ severity, file }) => severity === 'error' || locators.has(file))
    .map((diagnostic): ProposalDiagnostic => {
      const { severity, code, message, hint, file, line } = diagnostic;
      return { severity, code, message, hint, file, line, step: locators.get(file)?.(diagnostic) };
    });
  const sections = reportSections({ ...report, diagnostics: [] }).map(({ title, entries }) => ({
    title,
    entries: entries.map(({ text, lines = [] }) => ({ text, lines: lines.map((one) => `${one.sign} ${one.text}`) })),
  }));
  const files = changes.map((change) => ({ path: change.path, patch: showChange(change) }));
  const ok = report.ok && rejected.length === 0 && changes.length > 0;
  return {
    changes,
    preview: { ok, rejected, merged, findings: diagnostics, verdict: reportHeadline(report), sections, files },
  };
}

/** Returns a function that finds the id of the innermost step at a diagnostic's position. */
function stepLocator(source: string): (diagnostic: Diagnostic) => string | undefined {
  const text = source.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  const steps = allYamlSteps(toYamlItem(parseYaml(text).value ?? null, parseYamlDocument(text).contents ?? undefined));
  const lineStarts = [...text.matchAll(/^|(?<=\n)/g)].map(({ index }) => index);
  return ({ line, column }) => {
    const offset = (lineStarts[line - 1] ?? 0) + column - 1;
    return steps.findLast(({ item: { node } }) => node && node.range[0] <= offset && offset < node.range[1])?.id;
  };
}
