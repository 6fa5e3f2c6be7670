import type { Rate } from '../../../plan/definition.ts';
import type { RateMessage, Requester } from '../../protocol.ts';
import type { Coordinator } from '../coordinator.ts';

interface State {
  /** When the latest calls were allowed. */
  times: number[];
  /** When the last of those calls leaves the window. */
  idleAt: number;
  /** The waiting requests, oldest first. `wasTold` is set once the run has been told that it has to wait. */
  queue: (Requester & { rate: Rate; wasTold?: true })[];
}

/**
 * Coordinates one tool's rate limit as a sliding window: no period of `per` milliseconds has more than `calls` calls.
 */
export const rateCoordinator: Coordinator<State, RateMessage> = {
  initialState: () => ({ times: [], idleAt: 0, queue: [] }),

  handle({ queue }, message): undefined {
    const { run, ordinal } = message;
    const index = queue.findIndex((each) => each.run === run && each.ordinal === ordinal);
    if (message.kind === 'leave' && index >= 0) queue.splice(index, 1);
    if (message.kind === 'join' && index < 0) queue.push({ run, ordinal, rate: message.rate });
  },

  update(state, notify) {
    const { times, queue } = state;
    const now = Date.now();
    for (let first = queue[0]; first; first = queue[0]) {
      const { calls, per } = first.rate;
      const until = (times.at(-calls) ?? Number.NEGATIVE_INFINITY) + per;
      if (until > now) {
        for (const each of queue.filter(({ wasTold }) => !wasTold)) {
          each.wasTold = true;
          notify(each.run, { kind: 'queued', to: each.ordinal, until });
        }
        return until;
      }
      queue.shift();
      times.splice(0, times.push(now) - calls);
      state.idleAt = Math.max(state.idleAt, now + per);
      notify(first.run, { kind: 'answer', to: first.ordinal, outcome: { value: null } });
    }
    return state.idleAt > now ? state.idleAt : null;
  },
};
