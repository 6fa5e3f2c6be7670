// A thin wrapper over SQLite, which comes from Node itself or from an addon. The run store and release snapshots use
// it.
import { UserError } from '../../plan/user-error.ts';

/** The values that Node's SQLite and the addon bind alike. They differ on NUL, so text from users is stored as JSON. */
export type SqlValue = string | number | null;

interface Statement {
  run(...params: SqlValue[]): { changes: number; lastInsertRowid: number };
  all(...params: SqlValue[]): unknown[];
}

interface SqliteConnection {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

interface SqliteModule {
  DatabaseSync: new (path: string, options: { readOnly: boolean }) => SqliteConnection;
}

/** Two copies of SQLite in one process would release each other's file locks, so all releases share the first. */
const shared = globalThis as { [key: symbol]: SqliteModule | undefined };
const SQLITE_MODULE = Symbol.for('tenon.sqlite');

/** Loads Node's own SQLite, or else the addon at the given path. */
export function loadSqlite(addon: () => string): void {
  shared[SQLITE_MODULE] ??= builtIn() ?? loadAddon(addon());
}

function builtIn(): SqliteModule | undefined {
  const { emitWarning } = process;
  // Loading the module would warn that it is experimental.
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule('node:sqlite') as SqliteModule | undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
}

function loadAddon(path: string): SqliteModule {
  const module = { exports: {} };
  try {
    process.dlopen(module, path);
  } catch (error) {
    throw new UserError(
      `Node ${process.versions.node} has no SQLite, and the addon for this platform did not load: ` +
        `${(error as Error).message}\nUse Node 22.13 or later, or build the release on this platform.`,
    );
  }
  return module.exports as SqliteModule;
}

export function isBusy(error: unknown): boolean {
  return error instanceof Error && error.message.includes('database is locked');
}

/** A connection that prepares each statement once. */
export class Database {
  readonly #connection: SqliteConnection;
  readonly #statements = new Map<string, Statement>();

  constructor(path: string, { readOnly = false } = {}) {
    this.#connection = new (shared[SQLITE_MODULE] as SqliteModule).DatabaseSync(path, { readOnly });
  }

  exec(sql: string): void {
    this.#connection.exec(sql);
  }

  run(sql: string, ...params: SqlValue[]): ReturnType<Statement['run']> {
    return this.#prepared(sql).run(...params);
  }

  /** Use this for the statements that every step runs. Building the result of `run` costs more than they do. */
  runWithoutResult(sql: string, ...params: SqlValue[]): void {
    this.#prepared(sql).all(...params);
  }

  get<Row>(sql: string, ...params: SqlValue[]): Row | undefined {
    // `all` reads to the end, so the statement never leaves a read transaction open.
    return this.all<Row>(sql, ...params)[0];
  }

  all<Row>(sql: string, ...params: SqlValue[]): Row[] {
    return this.#prepared(sql).all(...params) as Row[];
  }

  close(): void {
    this.#statements.clear();
    this.#connection.close();
  }

  #prepared(sql: string): Statement {
    const known = this.#statements.get(sql);
    if (known) return known;
    const statement = this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
