import {
  type EventMessage,
  type EventOffer,
  type EventReply,
  type EventWaitRef,
  MAX_VALUE_BYTES,
} from '../../protocol.ts';
import type { Coordinator, Notify } from '../coordinator.ts';

interface Waiter extends EventWaitRef {
  /** The event that has been offered to this wait. */
  offered?: number;
  /** The events that do not match this wait's schema. */
  unfit: number[];
  /** True until the run has been told whether an event is available. */
  isNew: boolean;
}

interface State {
  waiters: Waiter[];
  events: (EventOffer & { bytes: number })[];
  /** The latest events that had an id, each with the run that received it. */
  seen: { ids: string[]; seq: number; at: number; run: string | null }[];
  /** How many events have been posted. It gives each event its `seq`. */
  count: number;
}

const DEDUPLICATION = { ids: 500, time: 30 * 86_400_000 };
/** The approximate size of the fields that are stored with an event's data. */
const EVENT_OVERHEAD_BYTES = 80;

const isSameWait = (a: EventWaitRef | null, b: EventWaitRef | null): boolean =>
  a?.run === b?.run && a?.ordinal === b?.ordinal && a?.choice === b?.choice;

/**
 * Coordinates the events of one name and key. Each event is offered to the oldest wait, and stays here until that run
 * confirms it, since the wait may have ended or accepted another event meanwhile.
 */
export const eventCoordinator: Coordinator<State, EventMessage> = {
  initialState: () => ({ waiters: [], events: [], seen: [], count: 0 }),

  handle(state, message, notify) {
    if (message.kind === 'look' || message.kind === 'post') return handleSender(state, message, notify);
    const { run, ordinal, choice } = message;
    const waiter = state.waiters.find((each) => isSameWait(each, message));
    if (message.kind === 'listen' && !waiter) state.waiters.push({ run, ordinal, choice, unfit: [], isNew: true });
    if (message.kind === 'unfit' && waiter?.offered === message.seq) {
      Object.assign(waiter, { offered: undefined, isNew: true, unfit: [...waiter.unfit, message.seq] });
    }
    if (message.kind === 'leave') {
      state.waiters = state.waiters.filter((each) => each !== waiter);
      state.events = state.events.filter(({ seq }) => seq !== message.took);
      for (const seen of state.seen) if (seen.seq === message.took) seen.run = run;
    }
    return undefined;
  },

  removeRun(state, run) {
    state.waiters = state.waiters.filter((waiter) => waiter.run !== run);
  },

  update(state, notify) {
    offerEvents(state, notify);
    state.seen = state.seen.filter(({ at }) => at + DEDUPLICATION.time > Date.now()).slice(-DEDUPLICATION.ids);
    if (state.waiters.length + state.events.length > 0) return Number.POSITIVE_INFINITY;
    const latest = state.seen.at(-1);
    return latest ? latest.at + DEDUPLICATION.time : null;
  },
};

function handleSender(
  state: State,
  message: Extract<EventMessage, { ids: string[] }>,
  notify: Notify,
): () => EventReply {
  const receiverOf = (seq: number): string | null => state.waiters.find(({ offered }) => offered === seq)?.run ?? null;
  const earlier = state.seen.find(({ ids }) => ids.some((id) => message.ids.includes(id)));
  if (earlier) return () => ({ delivery: 'duplicate', run: earlier.run ?? receiverOf(earlier.seq) });
  offerEvents(state, notify);
  const first = state.waiters.find(({ offered }) => offered === undefined) ?? null;
  if (message.kind === 'look' || !isSameWait(first, message.checkedFor)) return () => ({ first });

  const { ids, data, bytes } = message;
  const storedBytes = state.events.reduce((sum, event) => sum + event.bytes + EVENT_OVERHEAD_BYTES, 0);
  if (storedBytes + bytes > MAX_VALUE_BYTES) return () => ({ isFull: true });
  const seq = ++state.count;
  state.events.push({ seq, data, bytes, sentAt: Date.now() });
  if (ids.length > 0) state.seen.push({ ids, seq, at: Date.now(), run: null });
  return () => ({ delivery: receiverOf(seq) ? 'delivered' : 'kept', run: receiverOf(seq) });
}

function offerEvents({ waiters, events }: State, notify: Notify): void {
  const offered = new Set(waiters.map((waiter) => waiter.offered));
  for (const waiter of waiters.filter((each) => each.offered === undefined)) {
    const event = events.find(({ seq }) => !offered.has(seq) && !waiter.unfit.includes(seq));
    if (!event && !waiter.isNew) continue;
    offered.add(event?.seq);
    Object.assign(waiter, { offered: event?.seq, isNew: false });
    notify(waiter.run, { kind: 'offer', to: waiter.ordinal, choice: waiter.choice, offer: event ?? null });
  }
}
