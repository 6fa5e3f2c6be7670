import type { Outcome } from '../../../engine/outcome.ts';
import { type Claim, resolveDeadlock } from '../../../runtime/deadlock.ts';
import type { Asker, LockMessage, LocksMemo } from '../../protocol.ts';
import { local } from '../chores.ts';
import type { Desk, Tell } from '../desk.ts';

type Entry = Claim<string> & Asker;

interface State {
  /** In the order that they came. The first with a name holds that lock. */
  entries: Entry[];
  /** In characters of JSON. */
  size: number;
  checkedAt: number;
}

const MOST_SIZE = 600_000;
/** How often the holders that others wait for are checked, since a run that is terminated gives nothing back. */
const CHECK_INTERVAL = 30_000;
const GRANTED: Outcome = { value: null };
const FULL: Outcome = {
  error: {
    code: 'limit',
    message: 'Too many steps hold or wait for a lock. On Temporal there is room for about 5,000.',
  },
};

const holderOf = ({ entries }: State, name: string): Entry | undefined => entries.find((each) => each.name === name);
const answer = (tell: Tell, { run, ordinal }: Asker, outcome: Outcome): void =>
  tell(run, { kind: 'answer', to: ordinal, outcome });

/** One desk has all the locks, since a deadlock may run through any of them. */
export const locks: Desk<State, LockMessage> = {
  empty: () => ({ entries: [], size: 0, checkedAt: Date.now() }),

  take(state, message, tell): undefined {
    const own = state.entries.find(({ run, key }) => run === message.run && key === message.key);
    if (message.kind === 'leave' && own) remove(state, own, tell);
    if (message.kind !== 'claim' || own) return;
    const { kind: _, ...entry } = message;
    claim(state, entry, tell);
  },

  forget,

  async review(state, tell) {
    if (state.entries.length === 0) return null;
    const holders = [...contested(state).values()].map(({ run }) => run);
    if (holders.length === 0) return Number.POSITIVE_INFINITY;
    if (Date.now() >= state.checkedAt + CHECK_INTERVAL) {
      state.checkedAt = Date.now();
      for (const run of await local['tenon:ended']([...new Set(holders)])) forget(state, run, tell);
    }
    return state.checkedAt + CHECK_INTERVAL;
  },

  memo: (state): LocksMemo => ({
    holders: [...contested(state)].map(([name, { run, ordinal }]) => [name, { run, ordinal }]),
  }),
};

function claim(state: State, entry: Entry, tell: Tell): void {
  const queues = {
    holderOf: (name: string) => holderOf(state, name),
    queuedBy: (run: string) => state.entries.filter((each) => each.run === run && holderOf(state, each.name) !== each),
    refuse(queued: Entry, outcome: Outcome): void {
      remove(state, queued, tell);
      answer(tell, queued, outcome);
    },
  };
  const size = JSON.stringify(entry).length;
  const refusal = state.size + size > MOST_SIZE ? FULL : resolveDeadlock(queues, entry);
  if (refusal || !holderOf(state, entry.name)) answer(tell, entry, refusal ?? GRANTED);
  else tell(entry.run, { kind: 'queued', to: entry.ordinal });
  if (refusal) return;
  state.entries.push(entry);
  state.size += size;
}

function remove(state: State, entry: Entry, tell: Tell): void {
  const wasHolder = holderOf(state, entry.name) === entry;
  state.entries.splice(state.entries.indexOf(entry), 1);
  state.size -= JSON.stringify(entry).length;
  const next = wasHolder && holderOf(state, entry.name);
  if (next) answer(tell, next, GRANTED);
}

function forget(state: State, run: string, tell: Tell): void {
  for (const entry of state.entries.filter((each) => each.run === run).reverse()) remove(state, entry, tell);
}

/** The holders of the locks that someone waits for. */
function contested({ entries }: State): Map<string, Entry> {
  const [holders, wanted] = [new Map<string, Entry>(), new Map<string, Entry>()];
  for (const entry of entries) {
    const holder = holders.get(entry.name);
    if (holder) wanted.set(entry.name, holder);
    else holders.set(entry.name, entry);
  }
  return wanted;
}
