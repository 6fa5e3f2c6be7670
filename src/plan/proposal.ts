// A change that is proposed over the API, as both the server and the console see it.
import type { StepKind } from './format/step.ts';
import type { Ref } from './reference.ts';

export const BRANCH_PREFIX = 'proposal/';

/** Gives one of a step's `fields` another text. Empty text removes the field. */
export interface FieldEdit extends Ref {
  step: string;
  field: string;
  text: string;
  /** The text that the author saw. With it, a change that a commit has made since is merged, or is a conflict. */
  was?: string;
  /** For the condition of a transition: where it leads, by which it is found if its number has changed. */
  to?: string;
}

/** All the ids of one list of steps, in their new order. */
export interface OrderEdit extends Ref {
  order: string[];
  /** The order that the author saw. */
  was?: string[];
}

export interface EditableVariable {
  variable: string;
  /** Absent for the value under `vars`. */
  environment?: string;
  /** YAML. */
  text: string;
  /** In an edit, the text that the author saw. */
  was?: string;
}

export type Edit = FieldEdit | OrderEdit | EditableVariable;

/** The commit that edits are made on. */
export interface ProposalBase {
  commit: string;
  /** The catalog's files that differ from it in the working tree. What differs is no part of a proposal. */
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
  /** The name of what it calls. */
  target?: string;
  /** What can be edited, such as `if` or `repeat.until`. One that is not set has empty text. */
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
  /** The edit to send instead, to overrule the commit. Absent if what was edited cannot be found in it. */
  override?: Edit;
}

export interface Preview {
  /** Whether it can be saved. */
  ok: boolean;
  /** The edits that cannot be made, by index. All else is as if they had not been sent. */
  rejected: { edit: number; message: string; conflict?: Conflict }[];
  /** The edits that were merged with a newer commit, by index, each as it reads on that commit. */
  merged: { edit: number; result: Edit }[];
  /** The catalog's errors, and the warnings in the changed files. */
  findings: ProposalDiagnostic[];
  /** The first line of `diff`. */
  verdict: string;
  /** The rest of `diff`, with names between backticks. */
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
