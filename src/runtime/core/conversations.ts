// What a host provides for conversations, and how conversations and their messages are identified on every host.
import { hash } from 'node:crypto';
import type { ConversationEntry } from '../../engine/chat/conversation.ts';
import { Refusal } from './refusal.ts';
import type { RunHeader } from './run-record.ts';
import type { Actor, Run, TimelineEntry } from './runtime.ts';

/** A conversation's id is chosen by its client, and is unique only for one owner and one definition. */
export interface ConversationAddress {
  /** See `ownerOf`. */
  owner: string;
  /** The name of the workflow or agent. Its kind is left out, so that a workflow can take over from an agent. */
  name: string;
  id: string;
}

export interface ConversationRecord extends ConversationAddress {
  /** The beginning of the first message. */
  title: string;
  /** The number of entries. */
  length: number;
  created_at: number;
  updated_at: number;
}

export interface ConversationFilter {
  name?: string;
  id?: string;
  /** How many of the latest to skip. */
  offset?: number;
  limit: number;
}

/** Receives what a run does, in order. Neither method may throw. */
export interface RunListener {
  onEntry(entry: TimelineEntry): void;
  /**
   * Some text that the model of the agent at `path` is writing for the user, and where in its reply that text begins.
   * It is not stored. A host may repeat text, or leave it all out: a `said` entry follows with the whole.
   */
  onDraft(path: string, offset: number, text: string): void;
}

/** A host's conversations. Nothing here is masked or checks who asks, so users reach it only through `Chat`. */
export interface ConversationStore {
  /** Lists an owner's conversations, the most recently changed first. */
  list(owner: string, filter: ConversationFilter): Promise<ConversationRecord[]>;
  /** Returns the entries from index `from` up to, but not including, `to`. */
  entries(address: ConversationAddress, from: number, to: number): Promise<ConversationEntry[]>;
  /** Returns the runs that have not ended, oldest first. */
  unfinishedRuns(address: ConversationAddress): Promise<Run[]>;
  /** Erases a conversation and the payloads of its runs. It is refused while one of them is unfinished. */
  delete(address: ConversationAddress): Promise<void>;
  /** Follows a run until it ends or waits, and tells the listener of its whole timeline until the signal aborts. */
  watch(run: string, listener: RunListener, signal: AbortSignal): Promise<Run>;
}

/** The most messages of one conversation that may wait for their turn. */
export const MAX_QUEUED_MESSAGES = 20;
const TITLE_LENGTH = 100;
/** The keys of messages' runs begin with this. No other start of a chat may use such a key. */
export const MESSAGE_KEY_PREFIX = 'chat:';

export function tooManyMessagesError(): Refusal {
  return new Refusal(
    'conflict',
    `${MAX_QUEUED_MESSAGES} messages of this conversation are waiting for their turn already.`,
  );
}

export function unfinishedConversationError(): Refusal {
  return new Refusal(
    'conflict',
    'A reply in this conversation is still being made, or waits. Delete it when that has ended.',
  );
}

/** Identifies an end user. An actor and a delegated user of the same name are different people. */
export function ownerOf({ name, user }: Pick<Actor, 'name' | 'user'>): string {
  return user === undefined ? `actor:${name}` : `delegated:${user}`;
}

export function conversationOf({
  name,
  actor,
  user,
  conversation,
}: Pick<RunHeader, 'name' | 'actor' | 'user' | 'conversation'>): ConversationAddress | undefined {
  if (!conversation) return undefined;
  const owner = ownerOf({ name: JSON.parse(actor), user: user ? JSON.parse(user) : undefined });
  return { owner, name, id: JSON.parse(conversation) };
}

const digestOf = (...parts: string[]): string => hash('sha256', JSON.stringify(parts)).slice(0, 32);

export function conversationKey({ owner, name, id }: ConversationAddress): string {
  return digestOf(owner, name, id);
}

/** What the keys of all the runs of a conversation begin with. */
export function runKeyPrefix(address: ConversationAddress): string {
  return `${MESSAGE_KEY_PREFIX}${conversationKey(address)}:`;
}

/** The key of a message's run, so that a message that is sent twice counts once. */
export function runKeyOf(address: ConversationAddress, ...messageId: string[]): string {
  return runKeyPrefix(address) + digestOf(...messageId);
}

export function titleOf(firstMessage: string): string {
  return firstMessage.trim().slice(0, TITLE_LENGTH).replace(/\s+/g, ' ').toWellFormed();
}
