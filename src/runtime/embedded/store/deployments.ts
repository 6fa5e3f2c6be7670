import type { Settings } from '../../../plan/settings.ts';
import type { Candidate, Deployment, DeploymentSource, NewDeployment } from '../../core/releases/deployment.ts';
import type { CountedRun } from '../../core/rollout/tally.ts';
import type { Database } from '../../core/sqlite.ts';
import type { RunRow } from './runs.ts';

/**
 * The latest activation, and the candidate that was deployed after it. The settings of both are copied into the store,
 * so that their policies apply even if their files are lost.
 */
export interface ActiveDeployment extends Deployment {
  settings: Settings;
  candidate?: Candidate & { settings: Settings };
}

/** The ending of a run, or else feedback on it. `position` is its place among the results of the rollout. */
export type RolloutResult = CountedRun &
  Pick<RunRow, 'status' | 'ended_at' | 'cost' | 'score'> & { position: number; is_ending: number };

type Row = Omit<Deployment, 'at' | 'rollout'> & { at: number; rollout: string | null };
type RowWithSettings = Row & { settings: string };

/** The table says `revision` because `commit` is a keyword of SQL. */
const COLUMNS = 'seq AS number, release, revision AS "commit", environment, actor, via, at, rollout';
const RESULTS_PAGE_SIZE = 1_000;

/** Records who deployed which release, and when. */
export class DeploymentTable {
  readonly #db: Database;
  #active: ActiveDeployment | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Returns the same object until something else is deployed. The query gives no row while that one is the latest. */
  active(): ActiveDeployment | undefined {
    const latest = '(SELECT max(seq) FROM deployments)';
    const known = (this.#active?.candidate ?? this.#active)?.number ?? 0;
    if (!this.#db.get(`SELECT 1 WHERE ${latest} != ?`, known)) return this.#active;
    const sql = `SELECT ${COLUMNS}, settings FROM deployments
                 WHERE seq IN (${latest}, (SELECT max(seq) FROM deployments WHERE rollout IS NULL)) ORDER BY seq`;
    const [active, candidate] = this.#db
      .all<RowWithSettings>(sql)
      .map((row) => ({ ...deploymentOf(row), settings: JSON.parse(row.settings) }));
    this.#active = { ...active, ...(candidate && { candidate }) } as ActiveDeployment;
    return this.#active;
  }

  /** Lists deployments, newest first. Without a limit it lists all. */
  history(limit = -1, via?: DeploymentSource): Deployment[] {
    const sql = `SELECT ${COLUMNS} FROM deployments WHERE via = ifnull(?, via) ORDER BY seq DESC LIMIT ?`;
    return this.#db.all<Row>(sql, via ?? null, limit).map(deploymentOf);
  }

  add({ release, commit, environment, actor, via, rollout }: NewDeployment, settings: Settings): Deployment {
    // Settings can be large, and only those of the active release and the candidate are ever read.
    const { number: active = 0, candidate } = this.active() ?? {};
    this.#db.run(
      'UPDATE deployments SET settings = NULL WHERE seq IN (?, ?)',
      rollout ? 0 : active,
      candidate?.number ?? 0,
    );
    if (rollout?.id !== candidate?.rollout.id) this.#db.run('DELETE FROM rollout_results');
    this.#db.run(
      `INSERT INTO deployments (release, revision, environment, actor, via, at, settings, rollout)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[release, commit, environment, JSON.stringify(actor), via, Date.now(), JSON.stringify(settings)],
      rollout ? JSON.stringify(rollout) : null,
    );
    // Each process that runs workflows has a row in `owners`, and reads its `mail` flag whenever it commits. The flag
    // tells it to look for changes, so it need not read the active release at each step.
    this.#db.run('UPDATE owners SET mail = 1');
    return this.history(1)[0] as Deployment;
  }

  /** Returns the next page of a rollout's results. */
  resultsAfter(rollout: number, position: number): RolloutResult[] {
    const sql = `SELECT results.seq AS position, is_ending, id, release, actor, user, conversation, started_at, status,
                 ended_at, cost, score FROM rollout_results AS results CROSS JOIN runs ON runs.seq = run
                 WHERE results.seq > ? AND rollout_id = ? ORDER BY results.seq LIMIT ${RESULTS_PAGE_SIZE}`;
    return this.#db.all(sql, position, rollout);
  }
}

function deploymentOf({ number, release, commit, environment, actor, via, at, rollout }: Row): Deployment {
  const deployment = { number, release, commit, environment, actor: JSON.parse(actor), via };
  return { ...deployment, at: new Date(at).toISOString(), ...(rollout && { rollout: JSON.parse(rollout) }) };
}
