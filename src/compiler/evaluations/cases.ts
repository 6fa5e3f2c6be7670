// Reads an evaluation's cases, from its own list or from a file, and remembers where each one is written.
import { JsonError, parseJson } from '../../expr/json.ts';
import type { Json } from '../../expr/value.ts';
import type { EvaluationCase, RawEvaluation } from '../../plan/format/evaluation.ts';
import { childPlace, type Place, type Reporter, type TextPosition } from '../diagnostics/diagnostic.ts';
import type { LowerContext, OpenFile } from '../lower/lowering.ts';
import { ReportedPaths } from '../parse/reader.ts';
import { checkShape } from '../parse/shape.ts';
import { CASE_FILE, UNREADABLE } from '../parse/text.ts';
import { type CaseRow, type ColumnTypes, readTable } from './table.ts';

export interface LocatedCase {
  /** It always has a name. */
  case: EvaluationCase & { name: string };
  /** A case in a file of cases is known only by its line. */
  at: Place | TextPosition;
}

export interface CaseList {
  cases: LocatedCase[];
  /** False if a case was left out for an error, so that the rest say nothing sure about the type of `case`. */
  isWhole: boolean;
}

/** One mistake in a script that wrote the cases would otherwise be reported for each of them. */
const MAX_REPORTS = 20;

/** The place of a value within a case, as exactly as it is known. */
export function placeInCase({ at }: Pick<LocatedCase, 'at'>, inner: Pick<Place, 'path' | 'key'>): Place | TextPosition {
  return 'line' in at ? at : { ...childPlace(at, ...inner.path), ...(inner.key && { key: true }) };
}

/** Passes on only the first few diagnostics. */
export function firstReports(report: Reporter): Reporter {
  let count = 0;
  return (diagnostic) => (count++ < MAX_REPORTS ? report(diagnostic) : undefined);
}

export function readCases(
  { raw, top, lowering }: OpenFile<RawEvaluation>,
  types: ColumnTypes,
  context: LowerContext,
): CaseList {
  const place = childPlace(top, 'cases');
  if (raw.cases === undefined || Array.isArray(raw.cases)) {
    const cases = (raw.cases ?? []).flatMap((one, index) => ({
      case: { name: `case ${index + 1}`, ...one },
      at: childPlace(place, index),
    }));
    return { cases, isWhole: cases.length > 0 && !lowering.hasErrorWithin(place) };
  }
  const at = childPlace(place, 'file');
  const file = lowering.path(raw.cases.file, at);
  const text = file && CASE_FILE.test(file) ? context.reader.text(file) : undefined;
  if (file && text === undefined) {
    const message = CASE_FILE.test(file)
      ? `There is no file ${file}.`
      : 'A file of cases ends in .jsonl, .csv or .tsv.';
    const hint = /\.(xlsx?|ods|numbers)$/i.test(file) ? 'Export the spreadsheet as CSV, in UTF-8.' : undefined;
    context.report({ code: 'invalid-path', at, message, hint });
  }
  if (!file || text === undefined || text === UNREADABLE) return { cases: [], isWhole: false };
  return readCaseFile(file, text, types, firstReports(context.report));
}

function readCaseFile(file: string, text: string, types: ColumnTypes, report: Reporter): CaseList {
  const position = (line: number): TextPosition => ({ file, line, column: 1 });
  let isWhole = true;
  const reject = (line: number, message: string, hint?: string): void => {
    isWhole = false;
    report({ code: 'invalid-case', at: position(line), message, hint });
  };
  const rows = /\.jsonl$/i.test(file) ? readJsonLines(text, reject) : readTable(text, types, reject);
  if (rows.length === 0 && isWhole) reject(1, 'The file has no cases.');

  // The rows are checked as the `cases` of an evaluation. What is said of its other keys does not apply.
  const parsed = { value: { cases: rows.map(({ value }) => value) }, reported: new ReportedPaths() };
  const checked = checkShape('eval', file, parsed, ({ at, message, hint }) => {
    const row = rows[(at as Place).path[1] as number];
    if (row) reject(row.line, message, hint);
  });
  const cases = ((checked?.cases ?? []) as EvaluationCase[]).flatMap((one, index) => {
    const { line } = rows[index] as CaseRow;
    return { case: { name: `line ${line}`, ...one }, at: position(line) };
  });
  return { cases, isWhole };
}

function readJsonLines(text: string, reject: (line: number, message: string, hint?: string) => void): CaseRow[] {
  return text.split('\n').flatMap((source, index): CaseRow[] => {
    if (source.trim() === '') return [];
    try {
      return [{ line: index + 1, value: parseJson(source, 'refuse') as Json }];
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      const hint = error.reason === 'syntax' ? 'Write each case as one JSON object, on one line.' : undefined;
      reject(index + 1, `This line cannot be read: ${error.message}`, hint);
      return [];
    }
  });
}
