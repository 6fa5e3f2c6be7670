// What `import … from 'tenon'` gives. This file is shipped as the package's declarations, so it imports nothing.

/** Checks a catalog as `tenon validate` does. Findings are the result, never an exception. */
export declare function validate(directory?: string, options?: ValidateOptions): Promise<Verdict>;

/** Validates, then writes the release, as `tenon build` does. Nothing is written unless it is `ok`. */
export declare function build(directory?: string, options?: BuildOptions): Promise<BuildResult>;

/** What a change does, as `tenon diff --json` gives it. */
export declare function diff(directory?: string, options?: DiffOptions): Promise<DiffResult>;

/** Wrong use or a broken environment, such as no catalog or an unknown ref. Its message says how to mend it. */
export declare class UserError extends Error {}

export interface ValidateOptions {
  /** A branch, tag or commit, in place of the working tree. */
  ref?: string;
}

export interface BuildOptions extends ValidateOptions {
  /** From the working folder. The default is `dist/` in the catalog. */
  out?: string;
  /** Whose SQLite addon to ship, such as `linux-arm64`. */
  platform?: string;
}

export interface DiffOptions {
  /** A ref, `A..B` or `A...B`. The default is the merge base with the default branch. */
  base?: string;
  /** A ref. The default is the working tree. */
  head?: string;
}

/** Lines and columns count from 1. `file` is from the catalog's root. */
export interface Location {
  file: string;
  line: number;
  column: number;
  length: number;
}

export interface Diagnostic extends Location {
  /** Such as `invalid-schema`, `deprecated-reference` or `hash-drift`. */
  code: string;
  severity: 'error' | 'warning';
  message: string;
  pack?: string;
  hint?: string;
  /** The text that mends it when put at its location. */
  replacement?: string;
  related?: (Location & { message: string })[];
}

export interface Verdict {
  /** False if a diagnostic is an error. */
  ok: boolean;
  diagnostics: Diagnostic[];
  /** How many definitions there are of each kind. */
  counts: Record<string, number>;
}

export type BuildResult = (Verdict & { ok: false }) | (Verdict & Release & { ok: true });

export interface Release {
  /** The absolute path of its folder. */
  out: string;
  /** Its id. */
  release: string;
  /** Null unless it was built from exactly what that commit holds. */
  commit: string | null;
  /** The SHA-256 of each file, by its path in the release. */
  files: Record<string, string>;
}

export type Kind = 'tool' | 'skill' | 'workflow' | 'agent';
export type SettingKind = 'var' | 'environment' | 'limit' | 'model' | 'server' | 'policy' | 'pack';
export type Action = 'added' | 'removed' | 'changed';

export interface Ref {
  kind: Kind;
  name: string;
}

export interface DiffResult {
  /** The commits that were compared. A `head` of null is the working tree. */
  base: string;
  head: string | null;
  /** False if the new catalog has errors, which are the `diagnostics`. */
  ok: boolean;
  changes: Change[];
  affected: Affected[];
  risks: Risk[];
  /** What limits the comparison. */
  notes: string[];
  diagnostics: Diagnostic[];
}

export interface Change {
  kind: Kind | SettingKind;
  name: string;
  action: Action;
  /** Whether a caller may stop working. What cannot be decided counts. */
  breaking: boolean;
  file: string;
  pack?: string;
  details: Detail[];
  steps: { id: string; action: Action; does: string; details: Detail[] }[];
  contract: ContractChange[];
}

/** One value, as text. A side that does not have it is left out. */
export interface Detail {
  field: string;
  before?: string;
  after?: string;
  /** For a text file, whose values are hashes: the lines of a unified diff. */
  patch?: string[];
}

export interface ContractChange {
  /** `start` is about who may start a workflow. */
  direction: 'input' | 'output' | 'start';
  level: 'breaking' | 'possibly-breaking' | 'compatible';
  /** Empty for the whole value. */
  field: string;
  message: string;
  /** An input that only the old schema takes, or an output that only the new one allows. */
  example?: unknown;
}

/** A definition that behaves differently because of a change elsewhere. */
export interface Affected extends Ref {
  via?: Ref;
  vars: string[];
  settings: { kind: Kind | SettingKind; name: string }[];
  steps: string[];
}

export interface Risk {
  code: string;
  message: string;
  subject?: Ref;
}
