// The conversation of the test host.
import {
  applyUpdate,
  type ConversationEntry,
  type ConversationHead,
  type ConversationUpdate,
  entryOfMessage,
} from '../engine/chat/conversation.ts';
import type { TestCase } from '../plan/format/test.ts';

/** A simulation has only one conversation. This is its key, and its id unless it is given another. */
export const TEST_CONVERSATION = 'test';

/** A conversation as it is before a simulation's first message. */
export interface ConversationStart {
  id: string;
  head: ConversationHead;
  /** Yields the entries, newest first. Those of a real conversation are read only as far as they are needed. */
  entries(): Iterable<ConversationEntry>;
}

export function conversationStartOf(given: TestCase['conversation'] = {}): ConversationStart {
  const { id = TEST_CONVERSATION, messages = [], state = {} } = given;
  return {
    id,
    head: { length: messages.length, state, unsettled: {} },
    entries: () => messages.map(entryOfMessage).reverse(),
  };
}

export class MemoryConversation {
  readonly id: string;
  head: ConversationHead;
  /** The entries that have been added since the start. */
  readonly added: ConversationEntry[] = [];
  readonly #start: ConversationStart;

  constructor(start: ConversationStart) {
    this.id = start.id;
    this.head = start.head;
    this.#start = start;
  }

  /** Applies an update, and returns the head from before it. */
  update(update: ConversationUpdate): ConversationHead {
    const before = this.head;
    this.head = applyUpdate(before, update);
    if (update.entry) this.added.push(update.entry);
    return before;
  }

  /** Yields the first `length` entries, newest first. */
  *history(length: number): Generator<ConversationEntry> {
    yield* this.added.slice(0, length - this.#start.head.length).reverse();
    yield* this.#start.entries();
  }
}
