// Converts the compiler's diagnostics to those of the Language Server Protocol, and to quick fixes.
import * as lsp from 'vscode-languageserver';
import type { Diagnostic, SourceLocation } from '../../compiler/index.ts';

type ToLspLocation = (location: SourceLocation) => lsp.Location;

export function toLspDiagnostic(diagnostic: Diagnostic, toLspLocation: ToLspLocation): lsp.Diagnostic {
  const { code, severity, message, hint, related } = diagnostic;
  return {
    range: toLspLocation(diagnostic).range,
    severity: severity === 'error' ? lsp.DiagnosticSeverity.Error : lsp.DiagnosticSeverity.Warning,
    source: 'tenon',
    code,
    message: hint ? `${message}\n${hint}` : message,
    tags: code === 'deprecated-reference' ? [lsp.DiagnosticTag.Deprecated] : undefined,
    relatedInformation: related?.map((note) => ({ location: toLspLocation(note), message: note.message })),
  };
}

/** The quick fixes for the diagnostics on these lines of a file. */
export function quickFixes(
  all: Diagnostic[],
  file: string,
  { start, end }: lsp.Range,
  toLspLocation: ToLspLocation,
): lsp.CodeAction[] {
  return all.flatMap((diagnostic) => {
    const { replacement, line } = diagnostic;
    if (replacement === undefined || diagnostic.file !== file || line <= start.line || line > end.line + 1) return [];
    const { uri, range } = toLspLocation(diagnostic);
    return {
      title: `Change to ${replacement}`,
      kind: lsp.CodeActionKind.QuickFix,
      // The replacement of a deprecated definition may take other arguments, so this fix is never applied
      // automatically.
      isPreferred: diagnostic.code !== 'deprecated-reference',
      diagnostics: [toLspDiagnostic(diagnostic, toLspLocation)],
      edit: { changes: { [uri]: [{ range, newText: replacement }] } },
    };
  });
}
