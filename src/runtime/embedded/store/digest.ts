import { hash } from 'node:crypto';

/** What stands in a column for a text that may be looked up, but not read. It is JSON, as those texts are. */
export function hashedColumn(text: string): string {
  return `{"sha256":"${hash('sha256', text)}"}`;
}

/** The SQL test for a column that still has its text. */
export function isUnhashed(column: string): string {
  return `${column} NOT LIKE '{"sha256":%'`;
}
