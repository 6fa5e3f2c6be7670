import * as lsp from 'vscode-languageserver';
import type { Diagnostic, SourceLocation } from '../../compiler/index.ts';

type Placer = (location: SourceLocation) => lsp.Location;

export function toProtocol(diagnostic: Diagnostic, place: Placer): lsp.Diagnostic {
  const { code, severity, message, hint, related } = diagnostic;
  return {
    range: place(diagnostic).range,
    severity: severity === 'error' ? lsp.DiagnosticSeverity.Error : lsp.DiagnosticSeverity.Warning,
    source: 'tenon',
    code,
    message: hint ? `${message}\n${hint}` : message,
    tags: code === 'deprecated-reference' ? [lsp.DiagnosticTag.Deprecated] : undefined,
    relatedInformation: related?.map((note) => ({ location: place(note), message: note.message })),
  };
}

/** The mends of the findings on these lines of a file. */
export function quickFixes(
  all: Diagnostic[],
  file: string,
  { start, end }: lsp.Range,
  place: Placer,
): lsp.CodeAction[] {
  return all.flatMap((diagnostic) => {
    const { replacement, line } = diagnostic;
    if (replacement === undefined || diagnostic.file !== file || line <= start.line || line > end.line + 1) return [];
    const { uri, range } = place(diagnostic);
    return {
      title: `Change to ${replacement}`,
      kind: lsp.CodeActionKind.QuickFix,
      // A successor may take other arguments, so it is never applied unasked.
      isPreferred: diagnostic.code !== 'deprecated-reference',
      diagnostics: [toProtocol(diagnostic, place)],
      edit: { changes: { [uri]: [{ range, newText: replacement }] } },
    };
  });
}
