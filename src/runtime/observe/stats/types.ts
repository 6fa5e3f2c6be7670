import type { TokenUsage } from '../../../engine/agent/messages.ts';
import type { Kind } from '../../../plan/reference.ts';
import type { Decision } from '../../../plan/settings.ts';
import type { RunStatus } from '../../core/runtime.ts';

/** Which runs to count. Times are ISO 8601, and concern when a run started. */
export interface StatsWindow {
  name: string | null;
  /** Its id, or a start of it. */
  release: string | null;
  since: string | null;
  /** Runs that started at this very moment are outside. */
  until: string;
}

export interface Stats {
  window: StatsWindow;
  /** When the oldest and the newest counted run started. */
  first: string | null;
  last: string | null;
  runs: number;
  /** Runs in the window that are in no figure: their timeline was erased, or their release is lost. */
  left_out: { pruned: number; unreadable: number };
  workflows: WorkflowStats[];
}

/** In milliseconds. The median and p95 are by nearest rank, to three digits, and null where the count is 0. */
export interface DurationStats {
  count: number;
  total: number;
  median: number | null;
  p95: number | null;
}

/** What is counted both for a step and for its workflow. */
export interface EventCounts {
  retries: number;
  fallbacks: number;
  rollbacks: number;
  undos: number;
  /** Visits to a state after the first. */
  reopened: number;
  turns: number;
  tokens: TokenUsage;
}

export interface WorkflowStats extends EventCounts {
  kind: Kind;
  name: string;
  runs: number;
  statuses: Record<RunStatus, number>;
  /** Of the runs that have ended. Each moment of a run is in one of the last three. */
  time: { elapsed: DurationStats; working: DurationStats; people: DurationStats; other: DurationStats };
  /** By the day, in UTC, on which they started. */
  days: { day: string; runs: number; failed: number }[];
  steps: StepStats[];
  checks_never_failed: { step: string; passed: number }[];
  splits: { step: string; arms: ArmStats[] }[];
  policies: PolicyStats[];
}

export interface StepStats extends EventCounts {
  step: string;
  kind: string;
  target: string | null;
  /** Those of the counted runs that reached it. */
  releases: string[];
  attempts: number;
  completed: number;
  failed: number;
  stopped: number;
  skipped: number;
  errors: { code: string; count: number }[];
  /** Of the attempts that completed or failed. */
  time: DurationStats;
  /** Of the same attempts, less the time in which they only waited for people. */
  time_without_people: DurationStats;
  /** Of its waits for a person that are over. The waits inside an attempt count as one. */
  people: DurationStats;
}

export interface ArmStats {
  arm: string;
  runs: number;
  /** Those of its runs that failed, wherever they did. */
  failed_runs: number;
  /** More than `runs` where the split is in a loop or is retried. */
  taken: number;
  failed: number;
  time: DurationStats;
  tokens: TokenUsage;
}

export interface PolicyStats extends Record<Decision, number> {
  /** Null where no policy applied to a call that an agent chose. */
  policy: string | null;
  tool: string;
}
