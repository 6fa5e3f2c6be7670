// Turns esbuild's messages about a tool's code into Tenon's errors.
import type { Message } from 'esbuild';
import type { RawDiagnostic } from '../diagnostics/diagnostic.ts';

export type CodeError = Pick<RawDiagnostic, 'code' | 'message' | 'hint'>;

/** An error in a source file, before it is known which tools use that file. */
export interface LocatedCodeError extends CodeError {
  /** The file as esbuild names it. */
  file: string;
  position?: { line: number; column: number; length: number };
}

export const COMPUTED_IMPORT: CodeError = {
  code: 'computed-import',
  message: 'What this loads is only known at run time, so it cannot be locked or bundled.',
  hint: "Write each path out in full, as in `import('./x.ts')`, or list the file under `files` and read `ctx.file(path)`.",
};

/** The ids of esbuild's messages about computed imports. esbuild logs them only on request. */
export const COMPUTED_IDS = ['unsupported-dynamic-import', 'unsupported-require-call', 'indirect-require'];
/** Matches esbuild's error for a path that is only partly literal, such as `./locales/${name}.js`. */
const PATTERN_IMPORT = /^Could not resolve (import|require)\(/;

export function fromEsbuildMessage(message: Message): LocatedCodeError {
  const { location } = message;
  if (!location) throw new Error(`esbuild failed: ${message.text}`);
  // esbuild counts columns in bytes, but diagnostics count UTF-16 units.
  const line = Buffer.from(location.lineText);
  const characters = (from: number, to: number): number => line.toString('utf8', from, to).length;
  const position = {
    line: location.line,
    column: characters(0, location.column) + 1,
    length: characters(location.column, location.column + location.length),
  };
  return { ...classifyMessage(message), file: location.file, position };
}

function classifyMessage({ id, text, detail }: Message): CodeError {
  if (detail?.code && !(detail instanceof Error)) return detail;
  if (COMPUTED_IDS.includes(id) || PATTERN_IMPORT.test(text)) return COMPUTED_IMPORT;
  const code = /^(Could not resolve|No matching export)/.test(text) ? 'unresolved-import' : 'invalid-code';
  return { code, message: `${text.replaceAll('"catalog:', '"').replace(/\.$/, '')}.` };
}
