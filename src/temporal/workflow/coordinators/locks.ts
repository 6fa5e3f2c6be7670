import type { Outcome } from '../../../engine/outcome.ts';
import { type LockRequest, resolveDeadlock } from '../../../runtime/core/deadlock.ts';
import type { LockMessage, LocksMemo, Requester } from '../../protocol.ts';
import { localActivities } from '../activities.ts';
import type { Coordinator, Notify } from '../coordinator.ts';

type QueuedLock = LockRequest<string> & Requester;

interface State {
  /** The requests in order of arrival. The first with a given name holds that lock. */
  entries: QueuedLock[];
  /** The size of `entries`, in characters of JSON. */
  size: number;
  checkedAt: number;
}

const MAX_STATE_SIZE = 600_000;
/** How often the holders of contested locks are checked, since a terminated run never releases its locks. */
const CHECK_INTERVAL = 30_000;
const GRANTED: Outcome = { value: null };
const FULL: Outcome = {
  error: {
    code: 'limit',
    message: 'Too many steps hold or wait for a lock. On Temporal there is room for about 5,000.',
  },
};

const holderOf = ({ entries }: State, name: string): QueuedLock | undefined =>
  entries.find((each) => each.name === name);
const answer = (notify: Notify, { run, ordinal }: Requester, outcome: Outcome): void =>
  notify(run, { kind: 'answer', to: ordinal, outcome });

/** One coordinator has all the locks, since a deadlock can involve any of them. */
export const lockCoordinator: Coordinator<State, LockMessage> = {
  initialState: () => ({ entries: [], size: 0, checkedAt: Date.now() }),

  handle(state, message, notify): undefined {
    const existing = state.entries.find(({ run, key }) => run === message.run && key === message.key);
    if (message.kind === 'leave' && existing) remove(state, existing, notify);
    if (message.kind !== 'claim' || existing) return;
    const { kind: _, ...entry } = message;
    requestLock(state, entry, notify);
  },

  removeRun,

  async update(state, notify) {
    if (state.entries.length === 0) return null;
    const holders = [...contestedLocks(state).values()].map(({ run }) => run);
    if (holders.length === 0) return Number.POSITIVE_INFINITY;
    if (Date.now() >= state.checkedAt + CHECK_INTERVAL) {
      state.checkedAt = Date.now();
      for (const run of await localActivities['tenon:ended']([...new Set(holders)])) removeRun(state, run, notify);
    }
    return state.checkedAt + CHECK_INTERVAL;
  },

  memo: (state): LocksMemo => ({
    holders: [...contestedLocks(state)].map(([name, { run, ordinal }]) => [name, { run, ordinal }]),
  }),
};

function requestLock(state: State, entry: QueuedLock, notify: Notify): void {
  const queues = {
    holderOf: (name: string) => holderOf(state, name),
    queuedBy: (run: string) => state.entries.filter((each) => each.run === run && holderOf(state, each.name) !== each),
    refuse(queued: QueuedLock, outcome: Outcome): void {
      remove(state, queued, notify);
      answer(notify, queued, outcome);
    },
  };
  const size = JSON.stringify(entry).length;
  const refusal = state.size + size > MAX_STATE_SIZE ? FULL : resolveDeadlock(queues, entry);
  if (refusal || !holderOf(state, entry.name)) answer(notify, entry, refusal ?? GRANTED);
  else notify(entry.run, { kind: 'queued', to: entry.ordinal });
  if (refusal) return;
  state.entries.push(entry);
  state.size += size;
}

function remove(state: State, entry: QueuedLock, notify: Notify): void {
  const wasHolder = holderOf(state, entry.name) === entry;
  state.entries.splice(state.entries.indexOf(entry), 1);
  state.size -= JSON.stringify(entry).length;
  const next = wasHolder && holderOf(state, entry.name);
  if (next) answer(notify, next, GRANTED);
}

function removeRun(state: State, run: string, notify: Notify): void {
  for (const entry of state.entries.filter((each) => each.run === run).reverse()) remove(state, entry, notify);
}

/** Returns the holder of each lock that another request waits for. */
function contestedLocks({ entries }: State): Map<string, QueuedLock> {
  const [holders, contested] = [new Map<string, QueuedLock>(), new Map<string, QueuedLock>()];
  for (const entry of entries) {
    const holder = holders.get(entry.name);
    if (holder) contested.set(entry.name, holder);
    else holders.set(entry.name, entry);
  }
  return contested;
}
