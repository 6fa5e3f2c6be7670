// Reads a catalog's files as text, and reports those that are unreadable, too large or not UTF-8.
import { type SourceTree, UnreadableFile } from '../../source/tree.ts';
import type { RawDiagnostic, Reporter } from '../diagnostics/diagnostic.ts';

const MAX_FILE_MIB = 4;
/** A file of cases is read in one quick pass, and may hold whole documents. */
const MAX_CASE_FILE_MIB = 32;
export const CASE_FILE = /\.(jsonl|csv|tsv)$/i;
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Stands for a file that exists but cannot be used. The reason has been reported. */
export const UNREADABLE = Symbol('unreadable');

/** Returns a file's text with LF line ends and without a byte order mark, or undefined if there is no such file. */
export function readText(tree: SourceTree, file: string, report: Reporter): string | undefined | typeof UNREADABLE {
  const at = { file, line: 1, column: 1 };
  const bytes = reportIfUnreadable(() => tree.read(file), report);
  if (bytes === undefined || bytes === UNREADABLE) return bytes;
  const limit = CASE_FILE.test(file) ? MAX_CASE_FILE_MIB : MAX_FILE_MIB;
  if (bytes.length > limit * 2 ** 20) {
    report({ code: 'file-limit', at, message: `The file has ${bytes.length} bytes, and the limit is ${limit} MiB.` });
    return UNREADABLE;
  }
  const text = decodeText(bytes);
  if (text !== undefined) return text;
  const hint = 'Save it as UTF-8. UTF-16 and code pages such as Windows-1252 are not read.';
  report({ code: 'unreadable-file', at, message: 'The file is not UTF-8 text.', hint });
  return UNREADABLE;
}

/** Returns undefined unless the bytes are UTF-8 text. */
export function decodeText(bytes: Buffer): string | undefined {
  try {
    return bytes.includes(0) ? undefined : utf8.decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    return undefined;
  }
}

export function reportIfUnreadable<T>(read: () => T, report: Reporter): T | typeof UNREADABLE {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    report(unreadable(error));
    return UNREADABLE;
  }
}

function unreadable({ path, message }: UnreadableFile): RawDiagnostic {
  return {
    code: 'unreadable-file',
    at: { file: path, line: 1, column: 1 },
    message: `Cannot read ${path}: ${message}.`,
  };
}
