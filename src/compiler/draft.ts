import type { Plan } from '../plan/plan.ts';
import type { Reporter } from './diagnostics/finding.ts';
import type { Origins } from './origins.ts';

/** A catalog that is parsed but not yet known to be right. A name in it may refer to nothing, and calls may cycle. */
export interface DraftPlan {
  plan: Plan;
  origins: Origins;
}

/** One check over the whole catalog. */
export type CatalogRule = (draft: DraftPlan, report: Reporter) => void;
