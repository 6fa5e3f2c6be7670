import { suggest } from '../../plan/suggest.ts';
import type { DiagnosticCode } from './codes.ts';

/** Where in a YAML file, by its data. Lines and columns are worked out only for what is reported. */
export interface Place {
  file: string;
  path: (string | number)[];
  /** The key at the end of `path`, in place of its value. */
  key?: true;
  /** Start and end within the string at `path`. */
  span?: [number, number];
}

/** Where in any text file, counting from 1. */
export interface TextPosition {
  file: string;
  line: number;
  column: number;
  length?: number;
}

export interface RawDiagnostic {
  code: DiagnosticCode;
  /** An error unless it says otherwise. */
  severity?: 'warning';
  at: Place | TextPosition;
  /** What was expected and what was found, as whole sentences. */
  message: string;
  /** How to mend it. */
  hint?: string;
  /** The text that mends it when put in place of what `at` points to. */
  replacement?: string;
  related?: { at: Place | TextPosition; message: string }[];
  /** Drops later diagnostics with this code at this place, even if their messages differ. */
  oncePerPlace?: true;
}

export type Reporter = (finding: RawDiagnostic) => void;

export function childPlace(place: Place, ...path: (string | number)[]): Place {
  return { file: place.file, path: [...place.path, ...path] };
}

export function keyPlace(place: Place): Place {
  return { file: place.file, path: place.path, key: true };
}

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

/** Each suggestion looks through every name, so where very many are wrong only this many get one. */
export const MAX_SUGGESTIONS = 100;

export type Suggestion = Pick<RawDiagnostic, 'hint' | 'replacement'>;

/** The hint and the mend for a name that is likely a slip for one of these. */
export function didYouMean(word: string, candidates: Iterable<string>): Suggestion {
  return suggestReplacement(suggest(word, candidates));
}

export function suggestReplacement(meant: string | undefined): Suggestion {
  return meant ? { hint: `Did you mean \`${meant}\`?`, replacement: meant } : {};
}
