// Reads cases from CSV as spreadsheets save it. A cell has no type of its own, so its column decides how it is read.
import { CsvError, parse } from 'csv-parse/sync';
import { JsonError, parseJson } from '../../expr/json.ts';
import { isObject, type Json, type JsonObject, ownField, writeField } from '../../expr/value.ts';
import { CaseFormat } from '../../plan/format/evaluation.ts';
import { quoteJson } from '../../schema/messages.ts';
import { hasKind, objectsIn, type Type, UNKNOWN, unionOf } from '../../types/index.ts';
import { declaredField } from '../check/expression/type-parts.ts';
import { didYouMean } from '../diagnostics/diagnostic.ts';

export interface CaseRow {
  line: number;
  value: Json;
}

/** The types of the evaluated definition. */
export interface ColumnTypes {
  input: Type;
  result: Type;
}

type Reject = (line: number, message: string, hint?: string) => void;
type TableRow = { line: number; cells: string[] };

interface Column {
  title: string;
  /** Where its cells go in a case, such as `['input', 'city']`. */
  path: string[];
  /** Returns undefined if a cell cannot be read. */
  read(cell: string): Json | undefined;
}

const CASE_KEYS = Object.keys(CaseFormat.properties);
/** Excel reads the delimiter from such a first line, so some programs write one. */
const DELIMITER_LINE = /^"?sep=(.)"?$/im;
const QUOTING_HINT = 'Put a cell that has a comma, a line break or a quote in quotes, and write a quote in it twice.';

export function readTable(text: string, types: ColumnTypes, reject: Reject): CaseRow[] {
  const [header, ...rows] = splitRows(text, reject);
  if (!header) return [];
  const columns = columnsOf(header, rows, types, reject);
  return columns ? rows.flatMap((row) => caseOf(row, columns, reject)) : [];
}

/** Returns the rows that are not empty. */
function splitRows(text: string, reject: Reject): TableRow[] {
  const stated = DELIMITER_LINE.exec(text.split('\n', 1)[0] ?? '')?.[1];
  // Where the comma is the decimal mark, spreadsheets separate cells with semicolons.
  const delimiter = stated ?? /^\s*[^,;\t\n]*([,;\t])/.exec(text.replace(/^[ \n]+/, '').split('\n', 1)[0] ?? '')?.[1];
  const rows: TableRow[] = [];
  let line = 1;
  try {
    parse(text, {
      delimiter: delimiter ?? ',',
      record_delimiter: '\n',
      relax_column_count: true,
      // People type a space after a comma. Spaces inside quotes are kept.
      trim: true,
      on_record(cells: string[], { lines }) {
        if (cells.some((cell) => cell.trim() !== '')) rows.push({ line, cells });
        line = lines + 1;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const isUnclosed = error.code === 'CSV_QUOTE_NOT_CLOSED';
    reject(line, isUnclosed ? 'A quote in this row is never closed.' : 'This row has a stray quote.', QUOTING_HINT);
  }
  return rows.slice(stated ? 1 : 0);
}

/** Gives null for a column that is ignored. The result is undefined if a title is wrong. */
function columnsOf(
  header: TableRow,
  rows: TableRow[],
  types: ColumnTypes,
  reject: Reject,
): (Column | null)[] | undefined {
  const columns: (Column | null)[] = [];
  let isValid = true;
  for (const [index, written] of header.cells.entries()) {
    const title = written.trim();
    const cells = rows.flatMap((row) => (row.cells[index]?.trim() ? (row.cells[index] as string) : []));
    const path = /^x-/i.test(title) || (title === '' && cells.length === 0) ? null : pathOf(title, types.input);
    const other = path && columns.find((one) => one?.path.slice(0, path.length).every((key, at) => key === path[at]));
    if (path === undefined) {
      const known = [...CASE_KEYS, ...fieldsOf(types.input)];
      const hint = `The first row names the columns: ${known.join(', ')}. A column whose name starts with x- is ignored.`;
      const message = title === '' ? `Column ${index + 1} has no name.` : `A case has no \`${title}\`.`;
      reject(header.line, message, didYouMean(title, known).hint ?? hint);
    } else if (other) reject(header.line, `The columns \`${other.title}\` and \`${title}\` give the same value.`);
    isValid &&= path !== undefined && !other;
    columns.push(path ? { title, path, read: readerOf(path, cells, types) } : null);
  }
  return isValid ? columns : undefined;
}

/** A title is a key of a case, a field of the input, or a path from either, such as `expected.city`. */
function pathOf(title: string, input: Type): string[] | undefined {
  const spelt = (name: string, known: string[]): string | undefined =>
    known.find((one) => one === name) ?? known.find((one) => one.toLowerCase() === name.toLowerCase());
  const [first = '', ...rest] = title.normalize('NFC').split('.');
  const key = spelt(first, CASE_KEYS);
  if (key !== undefined && key !== 'input') return [key, ...rest];
  const [field, ...deeper] = key ? rest : [first, ...rest];
  if (field === undefined) return ['input'];
  const declared = spelt(field, fieldsOf(input));
  return key || declared ? ['input', declared ?? field, ...deeper] : undefined;
}

function fieldsOf(type: Type): string[] {
  return objectsIn(type).flatMap(({ fields }) => [...fields.keys()]);
}

function readerOf([key, ...inner]: string[], cells: string[], types: ColumnTypes): Column['read'] {
  const asText = (cell: string): string => cell;
  if (key === 'name' || (key === 'run' && inner.length > 0)) return asText;
  if (key === 'messages') return (cell) => (/^\s*\[\s*"/.test(cell) ? asJson(cell) : [cell]);
  if (key === 'input') {
    const type = inner.reduce(
      (outer, name) => unionOf(objectsIn(outer).map((member) => declaredField(member, name) ?? UNKNOWN)),
      types.input,
    );
    if (hasKind(type, 'string')) return asText;
    if (!['unknown', 'error', 'never'].includes(type.kind)) return asJson;
  }
  // No schema says what this column holds, so most of its cells do. Text is compared with text, even if it is digits.
  const keepsDigits = key === 'expected' && inner.length === 0 && types.result.kind === 'string';
  const typed = cells.map(asJson).filter((value) => {
    return value !== undefined && typeof value !== 'string' && !(keepsDigits && typeof value === 'number');
  });
  return typed.length * 2 > cells.length ? asJson : asText;
}

function asJson(cell: string): Json | undefined {
  try {
    // Spreadsheets write booleans in capitals.
    return parseJson(/^\s*(true|false)\s*$/i.test(cell) ? cell.toLowerCase() : cell, 'refuse');
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

/** An empty cell leaves its key out. */
function caseOf({ line, cells }: TableRow, columns: (Column | null)[], reject: Reject): CaseRow[] {
  if (cells.slice(columns.length).some((cell) => cell.trim() !== '')) {
    reject(line, `This row has ${cells.length} cells, but the first row has ${columns.length}.`, QUOTING_HINT);
    return [];
  }
  const value: JsonObject = {};
  for (const [index, column] of columns.entries()) {
    const cell = cells[index] ?? '';
    if (!column || cell.trim() === '') continue;
    const read = column.read(cell);
    if (read === undefined) {
      const message = `The column \`${column.title}\` holds numbers, booleans or JSON, but this row has ${quoteJson(cell)}.`;
      reject(line, message, /^\s*-?\d+,\d+\s*$/.test(cell) ? 'Write a number with a point, as in 1.5.' : undefined);
      return [];
    }
    setAt(value, column.path, read);
  }
  return [{ line, value }];
}

function setAt(object: JsonObject, [key = '', ...rest]: string[], value: Json): void {
  const known = ownField(object, key);
  const inner = isObject(known) ? known : {};
  writeField(object, key, rest.length === 0 ? value : inner);
  if (rest.length > 0) setAt(inner, rest, value);
}
