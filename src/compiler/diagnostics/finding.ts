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
}

export type Reporter = (finding: RawDiagnostic) => void;

export function childPlace(place: Place, ...path: (string | number)[]): Place {
  return { file: place.file, path: [...place.path, ...path] };
}

export function keyPlace(place: Place): Place {
  return { file: place.file, path: place.path, key: true };
}
