import { widthOf } from '../../plan/width.ts';

/**
 * Formats rows as lines of text with aligned columns. Control characters in a cell become spaces, so a cell can neither
 * break its line nor send commands to the terminal.
 */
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

export function indentedTableLines(rows: string[][], indent = 2): string[] {
  return tableLines(rows).map((line) => ' '.repeat(indent) + line);
}
