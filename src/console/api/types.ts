// The types of the API responses that the runtime does not already have a type for.
import type { Graph } from '../../graph/graph.ts';
import type { CallLink, DefinitionHeading, ToolOverview, TriggerOverview } from '../../plan/overview.ts';
import type { Schema } from '../../plan/reference.ts';
import type { Run, Wait } from '../../runtime/core/runtime.ts';

/** The response of `GET /api/definitions/{kind}/{name}`. */
export interface DefinitionResponse extends DefinitionHeading, Partial<ToolOverview> {
  may_start: boolean;
  starters?: string[];
  triggers?: TriggerOverview[];
  deprecated: { use?: string; reason?: string } | null;
  input: Schema | null;
  output: Schema | null;
  calls: CallLink[];
  used_by: CallLink[];
  graph: Graph;
}

/** An item of `GET /api/chat`. `input` describes the fields beside the message, if there are any. */
export interface ChatHeading {
  name: string;
  kind: 'workflow' | 'agent';
  description: string | null;
  input: Schema | null;
}

/** An item of `GET /api/waits`. */
export interface WaitWithRun extends Wait {
  run: Pick<Run, 'id' | 'kind' | 'name' | 'key' | 'release' | 'actor' | 'started_at'>;
}

/** The response of `GET /api/releases/refused`: the last change that `--follow` or `--watch` did not deploy. */
export interface RefusedReleaseResponse {
  commit: string | null;
  message: string;
  /** The compiler's diagnostics. */
  findings: { code: string; file: string; line: number; column: number; message: string }[];
}

/** The response of `GET /healthz`. */
export interface HealthResponse {
  release: string;
  commit: string | null;
  environment: string | null;
  follow?: {
    branch: string;
    fetched_at: string | null;
    error: string | null;
    refused: Pick<RefusedReleaseResponse, 'commit'> | null;
  };
  watch?: { refused: Pick<RefusedReleaseResponse, 'commit'> | null };
}
