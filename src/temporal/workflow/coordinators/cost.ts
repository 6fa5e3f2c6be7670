import type { CostMessage } from '../../protocol.ts';
import type { Coordinator } from '../coordinator.ts';

interface State {
  /** What each worker process has spent on this day. */
  totals: Record<string, number>;
  closesAt: number;
}

/** A day, and an hour for workers whose clocks are behind. */
const LIFETIME = 25 * 3_600_000;

/**
 * Adds up what models have cost on one day. A worker reports its whole total each time, so a message that arrives twice
 * or late changes nothing, and the next one makes up for one that was lost. The response is every other worker's total.
 */
export const costCoordinator: Coordinator<State, CostMessage> = {
  initialState: () => ({ totals: {}, closesAt: Date.now() + LIFETIME }),

  handle({ totals }, { worker, total }) {
    if (total > (totals[worker] ?? 0)) totals[worker] = total;
    return () => Object.entries(totals).reduce((sum, [other, spent]) => (other === worker ? sum : sum + spent), 0);
  },

  update: ({ closesAt }) => (closesAt > Date.now() ? closesAt : null),
};
