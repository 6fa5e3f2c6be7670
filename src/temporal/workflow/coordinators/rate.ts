import type { Rate } from '../../../plan/definition.ts';
import type { RateMessage, Requester } from '../../protocol.ts';
import type { Coordinator } from '../coordinator.ts';

interface State {
  /** When the latest calls were let through. */
  times: number[];
  /** When they no longer count. */
  idleAt: number;
  queue: (Requester & { rate: Rate; wasTold?: true })[];
}

/** No stretch of `per` milliseconds holds more than `calls` calls of the tool. */
export const rateCoordinator: Coordinator<State, RateMessage> = {
  empty: () => ({ times: [], idleAt: 0, queue: [] }),

  take({ queue }, message): undefined {
    const { run, ordinal } = message;
    const place = queue.findIndex((each) => each.run === run && each.ordinal === ordinal);
    if (message.kind === 'leave' && place >= 0) queue.splice(place, 1);
    if (message.kind === 'join' && place < 0) queue.push({ run, ordinal, rate: message.rate });
  },

  review(state, tell) {
    const { times, queue } = state;
    const now = Date.now();
    for (let first = queue[0]; first; first = queue[0]) {
      const { calls, per } = first.rate;
      const until = (times.at(-calls) ?? Number.NEGATIVE_INFINITY) + per;
      if (until > now) {
        for (const each of queue.filter(({ wasTold }) => !wasTold)) {
          each.wasTold = true;
          tell(each.run, { kind: 'queued', to: each.ordinal, until });
        }
        return until;
      }
      queue.shift();
      times.splice(0, times.push(now) - calls);
      state.idleAt = Math.max(state.idleAt, now + per);
      tell(first.run, { kind: 'answer', to: first.ordinal, outcome: { value: null } });
    }
    return state.idleAt > now ? state.idleAt : null;
  },
};
