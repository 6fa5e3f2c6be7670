// The parts of a diff report as the text and Markdown renderers receive them.
import type { Ref } from '../../../plan/reference.ts';
import type { ChangeAction } from '../report.ts';

export interface ReportSection {
  title: string;
  entries: ReportEntry[];
}

export interface ReportEntry {
  /** Prose, with code between backticks. */
  text: string;
  action?: ChangeAction;
  lines?: PatchLine[];
  /** Rows of cells, of which the first has the headings. */
  table?: string[][];
  /** A routine to draw with this entry, and the steps to highlight in it. */
  diagram?: { of: Ref; changedSteps: Map<string, ChangeAction> };
}

export interface PatchLine {
  sign: '+' | '-' | ' ';
  text: string;
}
