// A stored conversation, and how a run changes it. Hosts and journals store these shapes, so their fields must keep
// their names.
import type { JsonObject } from '../../expr/value.ts';

/** A message as expressions read it, and as a client that keeps the history itself passes it. */
export type ChatMessage = { role: 'user' | 'assistant'; text: string };

/** A conversation is a list of entries that only grows. `at` is in milliseconds since 1970. */
export type ConversationEntry = UserEntry | ReplyEntry;

export type UserEntry = { role: 'user'; run: string; at: number; text: string };

/** What a run has said and done since its last entry. A run that waits adds one entry then, and another later. */
export type ReplyEntry = {
  role: 'assistant';
  run: string;
  at: number;
  status: 'waiting' | 'completed' | 'failed' | 'cancelled';
  parts: ReplyPart[];
};

export type ReplyPart = { text: string } | CallPart;

/** A call that an agent made. It has no `result` while it is pending, and then appears again in a later entry. */
export type CallPart = { agent: string; name: string; arguments: string; result?: string; isError?: true };

/** All of a conversation other than its entries. */
export type ConversationHead = {
  /** The number of entries. */
  length: number;
  state: JsonObject;
  /** By run, the digests of its agents' calls that are pending or uncertain. */
  unsettled: Record<string, string[]>;
};

export const EMPTY_CONVERSATION: ConversationHead = { length: 0, state: {}, unsettled: {} };

/** A run's change to its conversation. An empty update only reads. */
export type ConversationUpdate = {
  entry?: ConversationEntry;
  state?: JsonObject;
  /** Replaces the list of the entry's run. */
  unsettled?: string[];
};

export function applyUpdate(head: ConversationHead, { entry, state, unsettled }: ConversationUpdate): ConversationHead {
  if (!entry) return head;
  const { [entry.run]: _, ...others } = head.unsettled;
  return {
    length: head.length + 1,
    state: state ?? head.state,
    unsettled: unsettled?.length ? { ...others, [entry.run]: unsettled } : others,
  };
}

/** The name of the lock on which a conversation's messages take turns. */
export function turnLockOf(conversationKey: string): string {
  return `conversation ${conversationKey}`;
}

/** What comes between two texts of one reply. */
export const TEXT_SEPARATOR = '\n\n';

export function textOfEntry(entry: ConversationEntry): string {
  if (entry.role === 'user') return entry.text;
  return entry.parts.flatMap((part) => ('text' in part ? part.text : [])).join(TEXT_SEPARATOR);
}

/**
 * The field of a run's stored input that holds the earlier messages, if its client keeps them. The interpreter removes
 * it before it checks the input.
 */
export const HISTORY_FIELD = '@history';

export function entryOfMessage({ role, text }: ChatMessage): ConversationEntry {
  const unstored = { run: '', at: 0 };
  return role === 'user' ? { role, ...unstored, text } : { role, ...unstored, status: 'completed', parts: [{ text }] };
}
