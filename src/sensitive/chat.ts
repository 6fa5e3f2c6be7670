// Follows data from one message of a conversation to the next, through the history and through the state.
import { maySayResult } from '../plan/conversation-use.ts';
import { chatOf, type Routine } from '../plan/definition.ts';
import { bindTaints, type FixpointStore, type TaintContext, taintInContext } from './context.ts';
import { taintOfList } from './functions.ts';
import { taintOfSchemaError, withSchemaMarks } from './schema-marks.ts';
import { SYMBOLIC_HISTORY } from './summary.ts';
import { CLEAN, computedFrom, joinTaints, makeTaint, type Taint, taintAtKey, withProvenance } from './taint.ts';

/** The keys under which a routine's store holds what earlier messages left. */
const [HISTORY, STATE] = [Symbol('history'), Symbol('state')];

/**
 * Returns the taints of the history and of the name `conversation` when a run begins. A routine that is called takes
 * part in its caller's conversation, even if it has a chat of its own.
 */
export function conversationAtStart(
  definition: Routine,
  store: FixpointStore,
): { history: Taint; conversation: Taint } {
  const chat = chatOf(definition);
  if (!chat) return { history: SYMBOLIC_HISTORY, conversation: CLEAN };
  const history = joinTaints(SYMBOLIC_HISTORY, withProvenance(store.read(HISTORY), { type: 'kept', definition }));
  const parts = {
    messages: taintOfList(makeTaint([], [['text', history]])),
    state: withSchemaMarks(store.read(STATE), chat.state),
  };
  return { history, conversation: makeTaint([], Object.entries(parts)) };
}

/**
 * Stores what a run of a chat leaves for later messages, which makes the store repeat the analysis until nothing more
 * is left. Returns the taint of the failure with which `remember` may end the run.
 */
export function leaveForLaterMessages(context: TaintContext, result: Taint): Taint {
  const { definition, store, names, addedToHistory } = context;
  const chat = chatOf(definition);
  if (!chat) return CLEAN;
  const message = taintAtKey(names.get('input') ?? CLEAN, 'message');
  store.add(HISTORY, computedFrom(message, maySayResult(definition) ? result : CLEAN, ...addedToHistory));
  if (!chat.remember) return CLEAN;
  store.add(STATE, taintInContext(bindTaints(context, { result }), chat.remember, 'remember'));
  return taintOfSchemaError(withSchemaMarks(store.read(STATE), chat.state), chat.state);
}
