// One run's part in a conversation: it takes its turn, adds the user's message, and adds the reply.
import { asText, type Json, type JsonObject } from '../../expr/value.ts';
import type { ChatSettings } from '../../plan/definition.ts';
import type { Ref } from '../../plan/reference.ts';
import { CHAT_TURN_STEP } from '../../plan/step.ts';
import type { ToolCallResult } from '../agent/messages.ts';
import { type BlockContext, createStepContext, emitEvent, evaluateExpr, type StepContext } from '../context.ts';
import { asFailed, unwrapOutcome } from '../exits.ts';
import type { Host, RequestOf } from '../host.ts';
import { createRequest, sendRequest } from '../requests.ts';
import { CancelScope, type Coroutine, type Waker } from '../scheduler.ts';
import {
  type CallPart,
  type ChatMessage,
  type ConversationEntry,
  type ConversationHead,
  type ConversationUpdate,
  EMPTY_CONVERSATION,
  entryOfMessage,
  type ReplyEntry,
  type ReplyPart,
  textOfEntry,
  turnLockOf,
} from './conversation.ts';
import { clipForHistory } from './history.ts';
import { say } from './speech.ts';

/** A character may take three bytes, and the value that holds the messages needs room for its other fields. */
const MAX_SHARE_OF_VALUE = 4;

/** A conversation that the host stores. `key` identifies it among those of all users. */
export interface StoredConversation {
  id: string;
  key: string;
}

/** A call that an agent has begun. `digest` identifies a call that can have an effect. */
export interface BegunCall {
  part: CallPart | undefined;
  digest: string | undefined;
}

/**
 * Messages take turns on a lock. A run keeps its turn until it ends or waits, and takes another for each later entry
 * and before an agent's next write. It holds no other lock when it asks for a turn, so turns cause no deadlock.
 */
export class Exchange {
  /** The user's message. */
  message = '';
  readonly #context: StepContext;
  readonly #chat: ChatSettings;
  readonly #stored: StoredConversation | undefined;
  readonly #givenHistory: ConversationEntry[];
  #head = EMPTY_CONVERSATION;
  /** The number of entries before the user's message, once that has been added. */
  #historyLength: number | undefined;
  #turn: RequestOf<'lock'> | undefined;
  /** What has been said and called since the last entry, and the calls that were pending then. */
  #parts: ReplyPart[] = [];
  readonly #unsettled = new Set<BegunCall>();
  #newState: JsonObject | undefined;
  #hasSaid = false;
  #hasNews = true;
  /** Set while one of the run's tasks takes a turn or adds an entry. It lists the other tasks that wait for that. */
  #waiters: Waker[] | undefined;

  /** Without `stored`, the conversation has only the messages in `history`, and nothing is kept. */
  constructor(root: BlockContext, chat: ChatSettings, stored: StoredConversation | undefined, history: ChatMessage[]) {
    // An entry must be added even after a cancellation, so only the waits for a turn use the run's cancel scope.
    this.#context = createStepContext({ ...root, cancelScope: new CancelScope() }, CHAT_TURN_STEP);
    this.#chat = chat;
    this.#stored = stored;
    this.#givenHistory = history.map(entryOfMessage);
  }

  /** Waits for the run's turn, and adds the user's message. */
  *begin({ cancelScope, machine }: BlockContext, message: string): Coroutine<void> {
    this.message = message;
    if (!this.#stored) return;
    yield* this.#takeTurn(cancelScope);
    yield* this.#update(this.#context, {
      entry: { role: 'user', run: machine.run.id, at: machine.now, text: message },
    });
    this.#historyLength = this.#head.length;
  }

  /** Yields the entries before the user's message, newest first, each with its index. */
  *history(): Generator<[ConversationEntry, number]> {
    let index = this.#historyLength ?? this.#givenHistory.length;
    const entries = this.#stored ? this.#context.machine.host.history?.(index) : this.#givenHistory.toReversed();
    for (const entry of entries ?? []) yield [entry, --index];
  }

  /** What an expression of a definition reads as `conversation`. Only the definition that was started has the state. */
  valueFor({ kind, name }: Ref): JsonObject {
    const { machine, definition } = this.#context;
    const isStarted = kind === definition.kind && name === definition.name;
    // The messages are read only if an expression asks for them, so that a long conversation costs other runs nothing.
    let messages: ChatMessage[] | undefined;
    const readMessages = (): ChatMessage[] => (messages ??= this.#latestMessages());
    return {
      id: this.#stored?.id ?? machine.run.id,
      state: isStarted ? stateOf(machine.host, this.#chat, this.#head.state) : {},
      get messages(): ChatMessage[] {
        return readMessages();
      },
    };
  }

  addText(text: string): void {
    this.#parts.push({ text });
    this.#hasSaid = this.#hasNews = true;
  }

  /** Whether an equal call of another run is pending or uncertain. */
  *isUnsettled(context: StepContext, digest: string): Coroutine<boolean> {
    // While this run waited, later messages may have made calls, and the one that has the turn has not stored its own.
    if (context.locks.length === 0) yield* this.#regainTurn(context.cancelScope);
    // That run may be waiting for one of these locks, so only what is stored can be checked.
    else if (this.#stored && !this.#turn) yield* this.#update({ ...context, cancelScope: new CancelScope() }, {});
    const { id } = context.machine.run;
    return Object.entries(this.#head.unsettled).some(([run, digests]) => run !== id && digests.includes(digest));
  }

  beginCall(call: BegunCall): BegunCall {
    if (call.part) this.#parts.push(call.part);
    this.#unsettled.add(call);
    this.#hasNews = true;
    return call;
  }

  endCall(call: BegunCall, { text, isError, isUncertain }: ToolCallResult & { isUncertain?: boolean }): void {
    if (call.part) Object.assign(call.part, { result: clipForHistory(text) }, isError && { isError });
    if (!isUncertain) this.#unsettled.delete(call);
    this.#hasNews = true;
  }

  /** Call this when the run can only wait. It adds what the run has done so far, and lets the next message go on. */
  onIdle(): void {
    if (this.#historyLength === undefined || this.#waiters || !(this.#hasNews || this.#turn)) return;
    this.#context.machine.scheduler.spawn(this.#exclusively(this.#saveWhileWaiting()));
  }

  /** Computes `remember` from the state as it is now, and says the result if nothing has been said. */
  *complete(context: BlockContext, result: Json): Coroutine<void> {
    const { machine, definition } = this.#context;
    const { remember, state: schema } = this.#chat;
    if (remember) {
      yield* this.#regainTurn(context.cancelScope);
      const conversation = this.valueFor(definition);
      const frame = context.frame.withBindings({ conversation, result });
      const fields = evaluateExpr({ ...context, frame }, remember) as JsonObject;
      const describe = (): string => 'Invalid state from `remember`';
      machine.conform(schema, { ...(conversation.state as JsonObject), ...fields }, 'invalid_output', describe);
      context.cancelScope.throwIfStopped();
      // Stored fields that this release does not know stay, so that a revert finds them again.
      this.#newState = { ...this.#head.state, ...fields };
    }
    if (!this.#hasSaid && result !== null) say(this.#context, asText(result));
  }

  /** Adds the run's last entry, unless the run ended before its message was added. */
  *finish(status: ReplyEntry['status']): Coroutine<void> {
    if (this.#historyLength === undefined) this.#endTurn();
    else yield* this.#exclusively(this.#save(status));
  }

  *#saveWhileWaiting(): Coroutine<void> {
    try {
      yield* this.#save('waiting');
    } catch (thrown) {
      // The run goes on, and its next entry has all that this one would have had.
      emitEvent(this.#context, { type: 'faulted', error: asFailed(thrown).failure });
      this.#hasNews = false;
    }
  }

  /** Runs the work once no other task of the run is taking a turn or adding an entry. */
  *#exclusively(work: Coroutine<void>): Coroutine<void> {
    while (this.#waiters) {
      this.#waiters.push(this.#context.machine.scheduler.waker);
      yield;
    }
    const waiters: Waker[] = [];
    this.#waiters = waiters;
    try {
      yield* work;
    } finally {
      this.#waiters = undefined;
      for (const waiter of waiters) waiter.resume();
    }
  }

  /** Takes another turn if the run has given its own up, and reads what has changed meanwhile. */
  *#regainTurn(cancelScope: CancelScope): Coroutine<void> {
    if (this.#stored) yield* this.#exclusively(this.#readInTurn(cancelScope));
  }

  *#readInTurn(cancelScope: CancelScope): Coroutine<void> {
    if (this.#turn) return;
    yield* this.#takeTurn(cancelScope);
    yield* this.#update(this.#context, {});
  }

  *#save(status: ReplyEntry['status']): Coroutine<void> {
    const { machine, cancelScope } = this.#context;
    if (!this.#turn) yield* this.#takeTurn(cancelScope);
    const saved = this.#parts;
    const parts = saved.map((part) => ({ ...part }));
    const unsettled = [...this.#unsettled].flatMap(({ digest }) => digest ?? []);
    const entry: ReplyEntry = { role: 'assistant', run: machine.run.id, at: machine.now, status, parts };
    const pending = saved.filter((part) => 'agent' in part && part.result === undefined);
    this.#parts = [...pending];
    this.#hasNews = false;
    try {
      yield* this.#update(this.#context, { entry, unsettled, state: this.#newState });
    } catch (thrown) {
      this.#parts = [...saved, ...this.#parts.slice(pending.length)];
      throw thrown;
    } finally {
      this.#endTurn();
    }
  }

  *#takeTurn(cancelScope: CancelScope): Coroutine<void> {
    const name = turnLockOf((this.#stored as StoredConversation).key);
    const request = createRequest(this.#context, 'lock', { kind: 'lock', name, holding: [], isCleanup: false });
    unwrapOutcome(yield* sendRequest({ ...this.#context, cancelScope }, request));
    this.#turn = request;
  }

  #endTurn(): void {
    if (this.#turn) this.#context.machine.host.unlock(this.#turn);
    this.#turn = undefined;
  }

  *#update(context: StepContext, update: ConversationUpdate): Coroutine<void> {
    const request = createRequest(context, 'conversation', { kind: 'conversation', update });
    this.#head = unwrapOutcome(yield* sendRequest(context, request)) as ConversationHead;
  }

  /** The messages are bounded, so that passing them on never fails because the conversation is long. */
  #latestMessages(): ChatMessage[] {
    const messages: ChatMessage[] = [];
    let room = this.#context.machine.plan.settings.limits.valueBytes / MAX_SHARE_OF_VALUE;
    for (const [entry] of this.history()) {
      const message = { role: entry.role, text: textOfEntry(entry) };
      room -= JSON.stringify(message).length;
      if (room < 0) break;
      if (message.text !== '') messages.push(message);
    }
    return messages.reverse();
  }
}

/**
 * Fills in the defaults. A deploy may have changed the schema, and that must not end the conversation, so a stored
 * field that no longer fits reads as if it were not there.
 */
export function stateOf(host: Pick<Host, 'conform'>, { state: schema }: ChatSettings, stored: JsonObject): JsonObject {
  if (schema === undefined) return {};
  const whole = host.conform(schema, stored);
  if (whole.ok) return whole.value as JsonObject;
  const empty = host.conform(schema, {});
  let state = empty.ok ? (empty.value as JsonObject) : {};
  for (const [field, value] of Object.entries(stored)) {
    const extended = host.conform(schema, { ...state, [field]: value });
    if (extended.ok) state = extended.value as JsonObject;
  }
  return state;
}
