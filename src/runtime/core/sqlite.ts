import { UserError } from '../../plan/user-error.ts';

/** Only what both drivers bind alike. Text from users is stored as JSON, since they differ on NUL. */
export type SqlValue = string | number | null;

interface Statement {
  run(...cells: SqlValue[]): { changes: number; lastInsertRowid: number };
  all(...cells: SqlValue[]): unknown[];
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
const DRIVER = Symbol.for('tenon.sqlite');

/** Takes Node's own SQLite, or else the addon at the path given. */
export function loadSqlite(addon: () => string): void {
  shared[DRIVER] ??= builtIn() ?? loadAddon(addon());
}

function builtIn(): SqliteModule | undefined {
  const { emitWarning } = process;
  // Loading it warns that it is experimental.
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
    this.#connection = new (shared[DRIVER] as SqliteModule).DatabaseSync(path, { readOnly });
  }

  exec(sql: string): void {
    this.#connection.exec(sql);
  }

  run(sql: string, ...cells: SqlValue[]): ReturnType<Statement['run']> {
    return this.#prepared(sql).run(...cells);
  }

  /** For the statements of every step: the report that `run` gives costs more than they do. */
  perform(sql: string, ...cells: SqlValue[]): void {
    this.#prepared(sql).all(...cells);
  }

  get<Row>(sql: string, ...cells: SqlValue[]): Row | undefined {
    // `all` steps to the end, so no driver is left holding a read transaction open.
    return this.all<Row>(sql, ...cells)[0];
  }

  all<Row>(sql: string, ...cells: SqlValue[]): Row[] {
    return this.#prepared(sql).all(...cells) as Row[];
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
