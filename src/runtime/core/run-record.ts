// The parts of a run that every host stores, and the function that joins them into the `Run` that users see.
import type { Ending } from '../../engine/outcome.ts';
import type { Kind } from '../../plan/reference.ts';
import type { Run } from './runtime.ts';

/**
 * The fields that are fixed when a run starts. `key`, `actor`, `user` and `conversation` are JSON text, and `revision` is the commit. Temporal
 * stores these fields under the name `head`.
 */
export interface RunHeader {
  id: string;
  kind: Kind;
  name: string;
  key: string | null;
  release: string;
  revision: string | null;
  environment: string | null;
  actor: string;
  /** The end user, if that is not the actor. */
  user?: string | null;
  /** The id of the stored conversation that the run answers a message of. */
  conversation?: string | null;
  /** The rollout that chose the run's release, and so compares it. */
  rollout_id?: number | null;
  started_at: number;
}

/** The fields of a run that change while it runs. */
export interface RunState extends Pick<Run, 'status' | 'waiting' | 'uncertain' | 'tokens' | 'cost'> {
  ending: Ending | null;
}

interface RunTimes {
  started_at: number;
  ended_at: number | null;
  pruned_at: number | null;
}

export function toRun(
  header: RunHeader & RunTimes,
  { status, ending, waiting, uncertain, tokens, cost }: RunState,
): Run {
  return {
    id: header.id,
    kind: header.kind,
    name: header.name,
    key: header.pruned_at === null ? JSON.parse(header.key ?? 'null') : null,
    status,
    output: ending?.status === 'completed' ? ending.output : null,
    error: ending && ending.status !== 'completed' ? ending.error : null,
    waiting,
    uncertain,
    ...(tokens && { tokens }),
    ...(cost !== undefined && { cost }),
    release: header.release,
    commit: header.revision,
    environment: header.environment,
    actor: JSON.parse(header.actor),
    ...(header.user && { user: JSON.parse(header.user) }),
    ...(header.conversation && { conversation: JSON.parse(header.conversation) }),
    ...toIsoTimes(header),
  };
}

export function toIsoTimes(row: RunTimes): Pick<Run, 'started_at' | 'ended_at' | 'pruned_at'> {
  return {
    started_at: new Date(row.started_at).toISOString(),
    ended_at: row.ended_at === null ? null : new Date(row.ended_at).toISOString(),
    pruned_at: row.pruned_at === null ? null : new Date(row.pruned_at).toISOString(),
  };
}
