// The API types for proposals, which are edits made in the console and saved as a git branch. The server and the
// console share them.
import type { StepKind } from './format/step.ts';
import type { Ref } from './reference.ts';

export const BRANCH_PREFIX = 'proposal/';

/** Sets the text of one of a step's `fields`. Empty text removes the field. */
export interface FieldEdit extends Ref {
  step: string;
  field: string;
  text: string;
  /** The text that the author saw. If a newer commit has changed it, the edit is merged or reported as a conflict. */
  was?: string;
  /** For the condition of a transition: its target state, which identifies the transition if its index has changed. */
  to?: string;
}

/** Reorders one list of steps. `order` has all of its ids, in the new order. */
export interface OrderEdit extends Ref {
  order: string[];
  /** The order that the author saw. */
  was?: string[];
}

export interface EditableVariable {
  variable: string;
  /** The environment that overrides the variable. It is absent for the value under `vars`. */
  environment?: string;
  /** The value, as YAML. */
  text: string;
  /** In an edit, the text that the author saw. */
  was?: string;
}

export type Edit = FieldEdit | OrderEdit | EditableVariable;

/** The commit that edits are made on. */
export interface ProposalBase {
  commit: string;
  /**
   * The catalog's files that have uncommitted changes in the working tree. A proposal does not include those changes.
   */
  uncommitted: string[];
  variables: EditableVariable[];
}

/** The steps under one key, such as `steps` or `finally`. */
export interface StepList {
  key: string;
  steps: EditableStep[];
}

export interface EditableStep {
  id: string;
  kind: StepKind;
  /** The name of the definition that the step calls. */
  target?: string;
  /** The text of each editable field, such as `if` or `repeat.until`. It is empty for a field that is not set. */
  fields: Record<string, string>;
  /** For a state, where each of its transitions leads. */
  transitions?: string[];
  lists: StepList[];
}

export interface ProposalDiagnostic {
  severity: 'error' | 'warning';
  code: string;
  message: string;
  hint?: string;
  file: string;
  line: number;
  /** The innermost step at that line. */
  step?: string;
}

/** An edit and a newer commit have changed the same thing in different ways. */
export interface Conflict {
  mine: string;
  theirs: string;
  /**
   * The edit to send instead in order to override the commit. It is absent if the commit no longer has what was edited.
   */
  override?: Edit;
}

export interface Preview {
  /** Whether the proposal can be saved. */
  ok: boolean;
  /** The edits that cannot be applied, by index. The rest of the preview ignores them. */
  rejected: { edit: number; message: string; conflict?: Conflict }[];
  /** The edits that were merged with a newer commit, by index, each rewritten to apply to that commit. */
  merged: { edit: number; result: Edit }[];
  /** The catalog's errors, and the warnings in the changed files. */
  findings: ProposalDiagnostic[];
  /** The first line of the output of `tenon diff`. */
  verdict: string;
  /** The rest of that output, with names in backticks. */
  sections: { title: string; entries: { text: string; lines: string[] }[] }[];
  files: { path: string; patch: string }[];
}

export interface Proposal {
  base: string;
  edits: Edit[];
  branch: string;
  message: string;
}

export interface SavedProposal {
  branch: string;
  commit: string;
}
