// Turns a conversation's entries into the earlier messages that one agent's model sees.
import { refKey } from '../../plan/reference.ts';
import type { Message, ToolCall } from '../agent/messages.ts';
import type { Toolset } from '../agent/toolset.ts';
import { CUT, DROPPED, tokensOfMessages } from '../agent/transcript.ts';
import type { StepSite } from '../run-event.ts';
import { type CallPart, type ConversationEntry, type ReplyEntry, TEXT_SEPARATOR } from './conversation.ts';

/** A longer message or result is cut, so that it cannot crowd out all that came before it. */
const MAX_TEXT_LENGTH = 20_000;

const PENDING = 'This call is pending: it waits for a person or for an event. Do not make it again.';
/** These stand in for a reply without text. Some providers refuse a user's message that does not follow a reply. */
const MISSING_REPLIES: Record<ReplyEntry['status'], string> = {
  waiting: '[The reply is pending.]',
  completed: '[No reply.]',
  failed: '[The reply failed.]',
  cancelled: '[The reply was stopped.]',
};

export interface HistoryReader {
  /** An agent sees only its own calls. See `agentIdOf`. */
  agent: string;
  toolset: Toolset;
  maxMessages: number;
  maxTokens: number;
}

/** Identifies an agent from one message to the next, wherever it is called from. */
export function agentIdOf({ definition, step }: StepSite): string {
  return `${refKey(definition)}/${step.id}`;
}

/** Shortens a text for the history. */
export function clipForHistory(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? text.slice(0, MAX_TEXT_LENGTH).toWellFormed() + CUT : text;
}

/**
 * Reads entries, newest first, for as long as they fit. Returns rounds, oldest first, each of which is a user's message
 * and all that followed it. A round is kept or dropped whole, so that no result is parted from its call.
 */
export function readHistory(entries: Iterable<[ConversationEntry, number]>, reader: HistoryReader): Message[][] {
  const rounds: { index: number; messages: Message[] }[] = [];
  const laterRuns = new Set<string>();
  let replies: ReplyEntry[] = [];
  let [count, room] = [0, reader.maxTokens];
  for (const [entry, index] of entries) {
    if (++count > reader.maxMessages) break;
    if (entry.role === 'assistant') {
      // A call that was pending appears again in its run's later entry.
      const isCurrent = (part: ReplyEntry['parts'][number]): boolean =>
        'text' in part || (isOwn(part, reader) && (part.result !== undefined || !laterRuns.has(entry.run)));
      replies.unshift({ ...entry, parts: entry.parts.filter(isCurrent) });
      laterRuns.add(entry.run);
      continue;
    }
    const roundOf = (resultOf: (part: CallPart) => string): Message[] => [
      { role: 'user', content: clipForHistory(entry.text) },
      ...messagesOfReplies(replies, index, resultOf),
    ];
    let messages = roundOf(({ result = PENDING }) => result);
    // The latest round matters most, so it stays even if its results have no room.
    if (rounds.length === 0 && tokensOfMessages(messages) > room)
      messages = roundOf(({ result }) => (result === undefined ? PENDING : DROPPED));
    room -= tokensOfMessages(messages);
    if (room < 0) return fromStableStart(rounds.reverse());
    rounds.push({ index, messages });
    replies = [];
  }
  return rounds.reverse().map(({ messages }) => messages);
}

/** A provider may refuse a call of a function that the request does not offer. */
function isOwn(call: CallPart, { agent, toolset }: HistoryReader): boolean {
  return call.agent === agent && toolset.entries.has(call.name);
}

/**
 * Drops up to a quarter more, so that the history begins at the same entry for many messages in a row. Otherwise every
 * message of a long conversation would miss the provider's prompt cache.
 */
function fromStableStart(rounds: { index: number; messages: Message[] }[]): Message[][] {
  const [first = 0, last = 0] = [rounds[0]?.index, rounds.at(-1)?.index];
  const step = 2 ** Math.floor(Math.log2(Math.max(1, (last - first) / 4)));
  const start = Math.ceil(first / step) * step;
  return rounds.flatMap(({ index, messages }) => (index >= start ? [messages] : []));
}

function messagesOfReplies(replies: ReplyEntry[], round: number, resultOf: (part: CallPart) => string): Message[] {
  const messages: Message[] = [];
  const texts: string[] = [];
  const takeText = (): string => clipForHistory(texts.splice(0).join(TEXT_SEPARATOR));
  for (const part of replies.flatMap(({ parts }) => parts)) {
    if ('text' in part) {
      texts.push(part.text);
      continue;
    }
    const { name, isError = false } = part;
    const call: ToolCall = { id: callId(round, messages.length), name, arguments: part.arguments };
    messages.push(
      { role: 'model', reply: { text: takeText(), calls: [call], finish: 'done', tokens: { input: 0, output: 0 } } },
      { role: 'tool', results: [{ id: call.id, name, text: resultOf(part), isError }] },
    );
  }
  const status = replies.at(-1)?.status ?? 'failed';
  if (texts.length === 0 || status === 'failed' || status === 'cancelled') texts.push(MISSING_REPLIES[status]);
  return [...messages, { role: 'assistant', content: takeText() }];
}

/** Ids must be unique in a request, which a model's own may not be across runs. Mistral wants nine letters or digits. */
function callId(round: number, position: number): string {
  return `h${round.toString(36).padStart(5, '0')}${position.toString(36).padStart(3, '0')}`;
}
