import { widthOf } from '../../plan/width.ts';

/** Rows as lines with their columns aligned. A cell stays on its line, and cannot steer the terminal. */
export function tableLines(rows: string[][]): string[] {
  const plain = rows.map((row) => row.map((cell) => cell.replace(/[\p{Cc}\u2028-\u202E\u2066-\u2069]+/gu, ' ').trim()));
  const widths: number[] = [];
  for (const row of plain) {
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)));
  return plain.map((row) => row.map(pad).join('  ').trimEnd());
}
