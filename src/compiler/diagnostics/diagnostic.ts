import type { DiagnosticCode } from './codes.ts';

/** A stretch of one line. Lines and columns count from 1; columns and `length` count UTF-16 units, as editors do. */
export interface SourceLocation {
  file: string;
  line: number;
  column: number;
  length: number;
}

/** A finding with its place worked out, as `validate --json` gives it. */
export interface Diagnostic extends SourceLocation {
  code: DiagnosticCode;
  severity: 'error' | 'warning';
  message: string;
  /** The pack that the file belongs to. */
  pack?: string;
  hint?: string;
  replacement?: string;
  related?: (SourceLocation & { message: string })[];
}

/** All that `validate` says of a catalog. */
export interface ValidationResult {
  ok: boolean;
  diagnostics: Diagnostic[];
  /** How many definitions there are of each kind. */
  counts: Record<string, number>;
}
