// The types of `import … from 'tenon'`. This file is shipped as the package's declarations, so it imports nothing.

/** Checks a catalog as `tenon validate` does. Mistakes in the catalog are returned as diagnostics, never thrown. */
export declare function validate(directory?: string, options?: ValidateOptions): Promise<Verdict>;

/** Validates a catalog and writes its release, as `tenon build` does. Nothing is written unless the result is `ok`. */
export declare function build(directory?: string, options?: BuildOptions): Promise<BuildResult>;

/** Compares two versions of a catalog. The result is what `tenon diff --json` prints. */
export declare function diff(directory?: string, options?: DiffOptions): Promise<DiffResult>;

/**
 * Thrown for wrong use or a broken environment, such as no catalog or an unknown ref. The message says how to fix it.
 */
export declare class UserError extends Error {}

export interface ValidateOptions {
  /** A branch, tag or commit to read instead of the working tree. */
  ref?: string;
}

export interface BuildOptions extends ValidateOptions {
  /** The output folder, relative to the current directory. The default is `dist/` in the catalog. */
  out?: string;
  /** The platform whose SQLite addon goes into the release, such as `linux-arm64`. */
  platform?: string;
}

export interface DiffOptions {
  /** A ref, `A..B` or `A...B`. The default is the merge base with the default branch. */
  base?: string;
  /** A ref. The default is the working tree. */
  head?: string;
}

/** A range in a source file. Lines and columns count from 1, and `file` is relative to the catalog's root. */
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
  /** A suggested fix: the text to put in place of the range. */
  replacement?: string;
  related?: (Location & { message: string })[];
}

/** The result of validating a catalog. */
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
  /** The release's id. */
  release: string;
  /** The commit that the release was built from. It is null if the sources differed from the commit in any way. */
  commit: string | null;
  /** The SHA-256 of each file, by its path in the release. */
  files: Record<string, string>;
}

export type Kind = 'tool' | 'skill' | 'workflow' | 'agent';
export type SettingKind = 'var' | 'environment' | 'limit' | 'model' | 'server' | 'policy' | 'setting' | 'pack';
export type Action = 'added' | 'removed' | 'changed';

export interface Ref {
  kind: Kind;
  name: string;
}

export interface DiffResult {
  /** The commits that were compared. A `head` of null is the working tree. */
  base: string;
  head: string | null;
  /** False if the new catalog has errors. They are in `diagnostics`. */
  ok: boolean;
  changes: Change[];
  affected: Affected[];
  risks: Risk[];
  /** Notes on anything that could not be compared fully. */
  notes: string[];
  diagnostics: Diagnostic[];
}

export interface Change {
  kind: Kind | SettingKind;
  name: string;
  action: Action;
  /** Whether a caller may stop working. It is also true when that cannot be decided. */
  breaking: boolean;
  file: string;
  pack?: string;
  details: Detail[];
  steps: { id: string; action: Action; does: string; details: Detail[] }[];
  contract: ContractChange[];
}

/** One value before and after the change, as text. `before` or `after` is absent if that version lacks the value. */
export interface Detail {
  field: string;
  before?: string;
  after?: string;
  /** For a text file, the lines of a unified diff. `before` and `after` are then the file's hashes. */
  patch?: string[];
}

export interface ContractChange {
  /** The part of the contract that changed. `start` means who may start a workflow. */
  direction: 'input' | 'output' | 'start' | 'state';
  level: 'breaking' | 'possibly-breaking' | 'compatible';
  /** The field that changed, or an empty string for the whole value. */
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
