import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Plan } from '../../../plan/plan.ts';
import { secretsNeededIn } from '../../../plan/plan.ts';
import { SNAPSHOT_FILE } from '../../../plan/release.ts';
import { secretsOfSettings } from '../../../plan/settings.ts';
import { readPlan } from '../../../plan/snapshot/read.ts';
import { missingVariables } from '../../calls/environment.ts';
import { Database, type SqlValue } from '../sqlite.ts';

const SECRETS_QUERY = `SELECT secret.value FROM tools, json_each(tools.details, '$.secrets') AS secret UNION
  SELECT hook.value ->> 'secret' FROM workflows, json_each(workflows.details, '$.triggers') AS hook
  WHERE hook.value ->> 'kind' = 'webhook'`;

/**
 * A release's tenon.db. Its plan is read lazily, and can still be read after `close`, by reopening the file for each
 * query.
 */
export class Snapshot {
  readonly plan: Plan;
  readonly #folders: string[];
  #db: Database | undefined;

  /** `folders` lists where the file is now, followed by where it may be moved to. */
  constructor(...folders: string[]) {
    this.#folders = folders;
    this.#db = this.#open();
    try {
      this.plan = readPlan((sql, ...params) => this.query(sql, ...params));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Returns the names of all the secrets that the release declares. */
  secrets(): string[] {
    const declared = this.query<{ value: string }>(SECRETS_QUERY).map(({ value }) => value);
    return [...new Set([...declared, ...secretsOfSettings(this.plan.settings)])];
  }

  /** Returns the secrets that runs in this environment need, and that are not set in this process. */
  missingSecrets(environment: string | null): string[] {
    const missing = missingVariables(this.secrets());
    // Finding the models in use loads every definition, so it is done only if it can make a difference.
    if (!secretsOfSettings(this.plan.settings).some((name) => missing.includes(name))) return missing;
    const needed = secretsNeededIn(this.plan, environment);
    return missing.filter((name) => needed.includes(name));
  }

  /** Reads every definition without caching it, and throws if one cannot be read. */
  requireReadable(): void {
    readPlan((sql, ...params) => this.query(sql, ...params)).definitions();
  }

  query<Row>(sql: string, ...params: SqlValue[]): Row[] {
    const db = this.#db ?? this.#open();
    try {
      return db.all(sql, ...params);
    } finally {
      if (db !== this.#db) db.close();
    }
  }

  close(): void {
    this.#db?.close();
    this.#db = undefined;
  }

  #open(): Database {
    const files = this.#folders.map((folder) => join(folder, SNAPSHOT_FILE));
    return new Database(files.find(existsSync) ?? (files[0] as string), { readOnly: true });
  }
}
