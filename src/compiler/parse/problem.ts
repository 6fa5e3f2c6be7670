import type { RawDiagnostic } from '../diagnostics/finding.ts';

/** A finding of the parser, by its offsets in the text. */
export type YamlProblem = Pick<RawDiagnostic, 'code' | 'message' | 'hint'> & { range: [number, number] };

export const TOO_DEEP = { code: 'file-limit', message: 'The file is nested more than 100 levels deep.' } as const;

/** The text from an offset to the end of its line. */
export function restOfLine(text: string, offset: number): string {
  const end = text.indexOf('\n', offset);
  return text.slice(offset, end < 0 ? undefined : end);
}

export function startOfLine(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}
