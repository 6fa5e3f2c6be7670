import { applyUpdate, type ConversationHead, EMPTY_CONVERSATION } from '../../../engine/chat/conversation.ts';
import type { Outcome } from '../../../engine/outcome.ts';
import type {
  AdmissionReply,
  ConversationMemo,
  ConversationMessage,
  ConversationPage,
  ConversationPosition,
} from '../../protocol.ts';
import { localActivities, signalActivities } from '../activities.ts';
import type { Coordinator, Notify } from '../coordinator.ts';

/** A run's place in the queue for turns. */
interface Turn {
  run: string;
  /** The run's request. It is absent while a run that has been admitted has yet to ask. */
  ordinal?: number;
  /** What the run has been told. */
  told?: 'queued' | 'granted';
}

interface State {
  /** Empty until the first message. See `ConversationPosition`. */
  generation: string;
  record?: ConversationMemo['record'];
  head: ConversationHead;
  /** How many pages are in blobs. */
  pages: number;
  tail: ConversationPage;
  /** The runs that have not ended, oldest first, each with the ordinal of its latest request. */
  runs: { run: string; ordinal: number }[];
  /** The first has the turn. */
  queue: Turn[];
  /** When to check that the first in the queue still exists. */
  checkAt?: number;
  /** When to close if there is no entry by then. Until then the generation holds, so a message still counts once. */
  closesAt: number;
  isBeingDeleted?: true;
}

/** The size at which the tail becomes a page, in characters of JSON. Each run gets a copy of the tail. */
const PAGE_CHARACTERS = 16_000;
/** A terminated run never ends its turn, and a client may die before it has started the run that was admitted. */
const CHECK_INTERVAL = 10_000;
const EMPTY_LIFETIME = 3_600_000;
const DELETED: Outcome = { error: { code: 'limit', message: 'The conversation is no longer in Temporal.' } };

/**
 * Keeps one conversation, and gives its messages their turns in the order in which they were admitted. Only the latest
 * entries are here, so a message costs the same however long the conversation is.
 */
export const conversationCoordinator: Coordinator<State, ConversationMessage> = {
  initialState: () => ({
    generation: '',
    head: EMPTY_CONVERSATION,
    pages: 0,
    tail: { first: 0, entries: [], runs: [] },
    runs: [],
    queue: [],
    closesAt: Date.now() + EMPTY_LIFETIME,
  }),

  handle(state, message, notify) {
    if (message.kind === 'admit') {
      const reply = admit(state, message);
      return () => reply;
    }
    if (message.kind === 'delete') {
      const isRefused = state.runs.some(({ run }) => !message.ended.includes(run));
      if (!isRefused) Object.assign(state, { isBeingDeleted: true, runs: [], queue: [] });
      return () => (isRefused ? null : positionOf(state));
    }
    if (message.kind === 'end') removeRun(state, message.run);
    else if (message.kind === 'leave')
      state.queue = state.queue.filter(({ run, ordinal }) => run !== message.run || ordinal !== message.ordinal);
    else handleRequest(state, message, notify);
    return undefined;
  },

  removeRun,

  async update(state, notify) {
    const { generation, pages, tail } = state;
    if (JSON.stringify(tail).length > PAGE_CHARACTERS && !state.isBeingDeleted) {
      await signalActivities['tenon:page'](generation, pages, tail);
      Object.assign(state, { pages: pages + 1, tail: { first: state.head.length, entries: [], runs: [] } });
    }
    await removeFirstIfEnded(state);
    giveTurn(state, notify);
    if (!state.record && state.runs.length === 0) {
      state.checkAt = undefined;
      return state.generation && state.closesAt > Date.now() ? state.closesAt : null;
    }
    const isHeldUp = state.queue.length > 1 || state.queue.some(({ ordinal }) => ordinal === undefined);
    state.checkAt = isHeldUp ? (state.checkAt ?? Date.now() + CHECK_INTERVAL) : undefined;
    return state.checkAt ?? Number.POSITIVE_INFINITY;
  },

  memo: ({ generation, record, runs }): ConversationMemo => ({ generation, record, runs: runs.map(({ run }) => run) }),

  view: positionOf,
};

function positionOf({ generation, pages, tail }: State): ConversationPosition {
  return { generation, pages, tail };
}

function admit(state: State, message: Extract<ConversationMessage, { kind: 'admit' }>): AdmissionReply {
  const { run, generation, maxQueued } = message;
  state.generation ||= generation;
  if (state.isBeingDeleted) return 'deleting';
  if (generation !== state.generation) return { generation: state.generation };
  if (state.runs.some((each) => each.run === run)) return 'admitted';
  if (state.queue.length > maxQueued) return 'full';
  addRun(state, run);
  return 'admitted';
}

function addRun(state: State, run: string): void {
  state.runs.push({ run, ordinal: 0 });
  state.queue.push({ run });
  state.tail.runs.push(run);
}

function removeRun(state: State, run: string): void {
  state.runs = state.runs.filter((each) => each.run !== run);
  state.queue = state.queue.filter((each) => each.run !== run);
}

/** A run's requests arrive in order, but may arrive again. One that is no later than the latest is such a copy. */
function handleRequest(
  state: State,
  message: Extract<ConversationMessage, { kind: 'claim' | 'update' }>,
  notify: Notify,
): void {
  const { run, ordinal } = message;
  // The run's client was so slow to start it that it was given up.
  if (message.kind === 'claim' && !state.runs.some((each) => each.run === run)) {
    state.generation ||= run;
    addRun(state, run);
  }
  const known = state.runs.find((each) => each.run === run);
  if (!known) notify(run, { kind: 'answer', to: ordinal, outcome: DELETED });
  if (!known || ordinal <= known.ordinal) return;
  known.ordinal = ordinal;
  if (message.kind === 'claim') {
    const admitted = state.queue.find((each) => each.run === run);
    if (admitted) admitted.ordinal = ordinal;
    else state.queue.push({ run, ordinal });
    return;
  }

  const { update, about } = message;
  const { entry } = update;
  // The entries are copied, since the answer is sent after this one has been added.
  const tail = { ...state.tail, entries: [...state.tail.entries], runs: [] };
  const history = entry?.role === 'user' ? { ...positionOf(state), tail } : undefined;
  notify(run, { kind: 'answer', to: ordinal, outcome: { value: state.head }, history });
  if (!entry) return;
  state.head = applyUpdate(state.head, update);
  state.tail.entries.push(entry);
  const record = state.record ?? (about && { ...about, created_at: entry.at });
  state.record = record && { ...record, length: state.head.length, updated_at: entry.at };
}

async function removeFirstIfEnded(state: State): Promise<void> {
  const [first] = state.queue;
  if (!first || state.checkAt === undefined || Date.now() < state.checkAt) return;
  state.checkAt = undefined;
  for (const run of await localActivities['tenon:ended']([first.run])) removeRun(state, run);
}

function giveTurn({ queue }: State, notify: Notify): void {
  for (const [index, turn] of queue.entries()) {
    const news = index === 0 ? 'granted' : 'queued';
    if (turn.ordinal === undefined || turn.told === news) continue;
    turn.told = news;
    const to = turn.ordinal;
    notify(turn.run, index === 0 ? { kind: 'answer', to, outcome: { value: null } } : { kind: 'queued', to });
  }
}
