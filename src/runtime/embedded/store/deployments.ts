import type { Settings } from '../../../plan/settings.ts';
import type { Deployment, DeploymentSource } from '../../core/releases/deployment.ts';
import type { Database } from '../../core/sqlite.ts';

/**
 * The latest deployment. Its release's settings are copied into the store, so its policies apply even if its files are
 * lost.
 */
export interface ActiveDeployment extends Deployment {
  settings: Settings;
}

type Row = Omit<Deployment, 'at'> & { at: number };

/** The table says `revision` because `commit` is a keyword of SQL. */
const COLUMNS = 'seq AS number, release, revision AS "commit", environment, actor, via, at';

/** Records who activated which release, and when. The latest row is the active release. */
export class DeploymentTable {
  readonly #db: Database;
  #active: ActiveDeployment | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Returns the same object until something else is deployed. The query gives no row while that one is the latest. */
  active(): ActiveDeployment | undefined {
    const sql = `SELECT ${COLUMNS}, settings FROM deployments WHERE seq = (SELECT max(seq) FROM deployments) AND seq != ?`;
    const row = this.#db.get<Row & { settings: string }>(sql, this.#active?.number ?? 0);
    if (row) this.#active = { ...deploymentOf(row), settings: JSON.parse(row.settings) };
    return this.#active;
  }

  /** Lists deployments, newest first. */
  history(limit: number, via?: DeploymentSource): Deployment[] {
    const sql = `SELECT ${COLUMNS} FROM deployments WHERE via = ifnull(?, via) ORDER BY seq DESC LIMIT ?`;
    return this.#db.all<Row>(sql, via ?? null, limit).map(deploymentOf);
  }

  add({ release, commit, environment, actor, via }: Omit<Deployment, 'number' | 'at'>, settings: Settings): Deployment {
    // Settings can be large, and only those of the active release are ever read.
    this.#db.run('UPDATE deployments SET settings = NULL WHERE seq = (SELECT max(seq) FROM deployments)');
    this.#db.run(
      'INSERT INTO deployments (release, revision, environment, actor, via, at, settings) VALUES (?, ?, ?, ?, ?, ?, ?)',
      ...[release, commit, environment, JSON.stringify(actor), via, Date.now(), JSON.stringify(settings)],
    );
    // Each process that runs workflows has a row in `owners`, and reads its `mail` flag whenever it commits. The flag
    // tells it to look for changes, so it need not read the active release at each step.
    this.#db.run('UPDATE owners SET mail = 1');
    return this.history(1)[0] as Deployment;
  }
}

function deploymentOf({ number, release, commit, environment, actor, via, at }: Row): Deployment {
  return { number, release, commit, environment, actor: JSON.parse(actor), via, at: new Date(at).toISOString() };
}
