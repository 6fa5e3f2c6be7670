import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installedAddon } from '../../../src/compiler/emit/addon.ts';
import { Database, loadSqlite } from '../../../src/runtime/core/sqlite.ts';
import { lockFile } from '../../../src/runtime/embedded/store/file-lock.ts';
import { STORE_FORMAT } from '../../../src/runtime/embedded/store/schema.ts';
import { folder, ROOT, tenon } from '../../support/command.ts';

loadSqlite(installedAddon);

/** A store that Tenon 0.1.0 wrote, and a connection to it such as a process of that version would have. */
function oldStore(more = '') {
  const cwd = folder();
  mkdirSync(join(cwd, '.tenon'));
  const db = new Database(join(cwd, '.tenon/store.db'));
  onTestFinished(() => db.close());
  db.exec(`PRAGMA journal_mode = WAL; ${readFileSync(join(ROOT, 'test/fixtures/state/store.sql'), 'utf8')} ${more}`);
  const format = () => db.get('PRAGMA user_version').user_version;
  return { cwd, db, format, open: () => tenon(cwd, ['token', 'list']) };
}

const schemaOf = (db) => db.all('SELECT name, sql FROM sqlite_schema ORDER BY name');

test('processes that open an older store together migrate it once, to the tables of a new one, and keep its rows', async () => {
  const { db, format, open } = oldStore();
  const rows = () => ['journal', 'waits', 'locks', 'listeners'].map((table) => db.all(`SELECT * FROM ${table}`));
  const before = rows();
  expect(format()).toBe(1);
  expect((await Promise.all([open(), open(), open()])).map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(format()).toBe(STORE_FORMAT);
  expect(rows()).toMatchObject(before);

  const fresh = folder();
  await tenon(fresh, ['token', 'create', 'ada']);
  const made = new Database(join(fresh, '.tenon/store.db'));
  onTestFinished(() => made.close());
  expect(schemaOf(db)).toEqual(schemaOf(made));
});

test('a migration that fails halfway leaves the store as it was', async () => {
  const { db, format, open } = oldStore('CREATE TRIGGER owners_know_format AFTER INSERT ON rates BEGIN SELECT 1; END;');
  const before = schemaOf(db);
  expect(await open()).toMatchObject({ code: 2, stderr: expect.stringContaining('Cannot use the state folder') });
  expect([format(), schemaOf(db)]).toEqual([1, before]);
});

test.each(['servers', 'owners', 'holds'])('a store is not migrated under a living process in %s/', async (place) => {
  const { cwd, format, open } = oldStore();
  const end = lockFile(join(cwd, '.tenon', place, 'older'));
  expect(await open()).toMatchObject({ code: 2, stderr: expect.stringContaining('An older Tenon is at work') });
  expect(format()).toBe(1);
  end();
  expect([(await open()).code, format()]).toEqual([0, STORE_FORMAT]);
});

test('an older process that had the store open already cannot take a lease on any run', async () => {
  const { db, open } = oldStore();
  const takeLease = () => db.run('INSERT OR REPLACE INTO owners (id, expires) VALUES (?, ?)', 'older', 1);
  takeLease();
  await open();
  expect(db.all('SELECT * FROM owners')).toEqual([]);
  expect(takeLease).toThrow('a newer Tenon has upgraded it');
});
