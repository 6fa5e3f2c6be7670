import initSqlJs from 'sql.js';
import { createStatement, type SnapshotRows, type TableName } from '../../plan/snapshot/tables.ts';

/** The rows as a SQLite file. sql.js is one build of SQLite on every platform, so the bytes are the same everywhere. */
export async function snapshotBytes(rows: SnapshotRows): Promise<Uint8Array> {
  // In the package, sql.js finds its WebAssembly in lib/, where scripts/build.ts copies it.
  const { Database } = await initSqlJs();
  const database = new Database();
  try {
    database.run('PRAGMA page_size = 4096; BEGIN');
    for (const [table, tableRows] of Object.entries(rows)) {
      database.run(createStatement(table as TableName));
      if (!tableRows[0]) continue;
      const columns = Object.keys(tableRows[0]);
      const insert = database.prepare(`INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => '?')})`);
      for (const row of tableRows) insert.run(Object.values(row));
    }
    database.run('COMMIT');
    return database.export();
  } finally {
    database.close();
  }
}
