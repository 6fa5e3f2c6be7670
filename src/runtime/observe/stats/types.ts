// The statistics that `stats` reports. These types are also its JSON output.
import type { TokenUsage } from '../../../engine/agent/messages.ts';
import type { Kind } from '../../../plan/reference.ts';
import type { Decision } from '../../../plan/settings.ts';
import type { FeedbackTotals } from '../../core/rollout/report.ts';
import type { RunStatus } from '../../core/runtime.ts';

/** Which runs to count. Times are ISO 8601, and concern when a run started. */
export interface StatsWindow {
  name: string | null;
  /** The release's id, or a prefix of the id. */
  release: string | null;
  since: string | null;
  /** The end is exclusive. */
  until: string;
}

/** These are absent if no counted run belongs to a stored conversation. */
export interface ConversationCounts {
  /** The conversations that the counted runs belong to. */
  conversations?: number;
  /** The users' messages in them. Each is one run. */
  messages?: number;
}

export interface Stats extends ConversationCounts {
  window: StatsWindow;
  /** When the oldest and the newest counted run started. */
  first: string | null;
  last: string | null;
  runs: number;
  /** The runs in the window that could not be counted, because their timeline was erased or their release is lost. */
  left_out: { pruned: number; unreadable: number };
  /** What the counted runs have cost. Here and below, it is absent if no model had a price. */
  cost?: number;
  workflows: WorkflowStats[];
}

/**
 * A summary of durations in milliseconds. The median and p95 use the nearest rank and three digits, and are null if the
 * count is 0.
 */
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
  cost?: number;
}

export interface WorkflowStats extends EventCounts, ConversationCounts {
  kind: Kind;
  name: string;
  runs: number;
  statuses: Record<RunStatus, number>;
  /** The time of the runs that have ended. `elapsed` is divided into `working`, `people` and `other`. */
  time: { elapsed: DurationStats; working: DurationStats; people: DurationStats; other: DurationStats };
  /** The runs by the UTC day on which they started. */
  days: { day: string; runs: number; failed: number }[];
  /** The runs by their release, in the order in which the releases were first used. */
  releases: ReleaseStats[];
  steps: StepStats[];
  checks_never_failed: { step: string; passed: number }[];
  splits: { step: string; arms: ArmStats[] }[];
  policies: PolicyStats[];
}

export interface ReleaseStats {
  release: string;
  runs: number;
  failed: number;
  feedback?: FeedbackTotals;
  cost?: number;
}

export interface StepStats extends EventCounts {
  step: string;
  kind: string;
  target: string | null;
  /** The releases of the counted runs that reached this step. */
  releases: string[];
  attempts: number;
  completed: number;
  failed: number;
  stopped: number;
  skipped: number;
  errors: { code: string; count: number }[];
  /** The durations of the attempts that completed or failed. */
  time: DurationStats;
  /** The same durations, less the time in which the attempts only waited for people. */
  time_without_people: DurationStats;
  /** The durations of the step's finished waits for a person. The waits inside one attempt count as one. */
  people: DurationStats;
}

export interface ArmStats {
  arm: string;
  runs: number;
  /** How many of the runs that took this arm failed, at any step. */
  failed_runs: number;
  /** How often the arm was taken. This exceeds `runs` if the split is in a loop or is retried. */
  taken: number;
  failed: number;
  time: DurationStats;
  tokens: TokenUsage;
  cost?: number;
}

export interface PolicyStats extends Record<Decision, number> {
  /** Null where no policy applied to a call that an agent chose. */
  policy: string | null;
  tool: string;
}
