// The types of errors and warnings. A check reports a `RawDiagnostic` at a `Place`, and the compiler turns that into a
// `Diagnostic` with a line and a column at the end.
import { suggest } from '../../plan/suggest.ts';
import type { DiagnosticCode } from './codes.ts';

/**
 * A location in a YAML file, given as the path to a value, such as `['steps', 0, 'with']`. The line and column are
 * worked out only for places that are reported.
 */
export interface Place {
  file: string;
  path: (string | number)[];
  /** Points to the last key of `path`, and not to its value. */
  key?: true;
  /** Narrows the place to these start and end offsets within the string at `path`. */
  span?: [number, number];
}

/** A location in any text file. Lines and columns count from 1. */
export interface TextPosition {
  file: string;
  line: number;
  column: number;
  length?: number;
}

export interface RawDiagnostic {
  code: DiagnosticCode;
  /** Without this, the diagnostic is an error. */
  severity?: 'warning';
  at: Place | TextPosition;
  /** Says in whole sentences what was expected and what was found. */
  message: string;
  /** Says how to fix the problem. */
  hint?: string;
  /** Text that fixes the problem when it replaces what `at` points to. */
  replacement?: string;
  related?: { at: Place | TextPosition; message: string }[];
  /** Drops later diagnostics with this code at this place, even if their messages differ. */
  oncePerPlace?: true;
}

export type Reporter = (diagnostic: RawDiagnostic) => void;

/** Returns the place of a value that is nested in the one at `place`. */
export function childPlace(place: Place, ...path: (string | number)[]): Place {
  return { file: place.file, path: [...place.path, ...path] };
}

/** Returns the place of the key whose value is at `place`. */
export function keyPlace(place: Place): Place {
  return { file: place.file, path: place.path, key: true };
}

/** A range within one line. Lines and columns count from 1. Columns and `length` count UTF-16 units, as editors do. */
export interface SourceLocation {
  file: string;
  line: number;
  column: number;
  length: number;
}

/** An error or a warning with its line and column, as `validate --json` prints it. */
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

/** Everything that `validate` reports about a catalog. */
export interface ValidationResult {
  ok: boolean;
  diagnostics: Diagnostic[];
  /** How many definitions there are of each kind. */
  counts: Record<string, number>;
}

/** Each suggestion searches all names, so if very many names are wrong, only this many get a suggestion. */
export const MAX_SUGGESTIONS = 100;

export type Suggestion = Pick<RawDiagnostic, 'hint' | 'replacement'>;

/** Returns a hint and a replacement if `word` looks like a typo for one of the candidates. */
export function didYouMean(word: string, candidates: Iterable<string>): Suggestion {
  return suggestReplacement(suggest(word, candidates));
}

export function suggestReplacement(meant: string | undefined): Suggestion {
  return meant ? { hint: `Did you mean \`${meant}\`?`, replacement: meant } : {};
}
