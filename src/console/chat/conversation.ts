// Keeps one conversation up to date. The stored messages are the truth, and a stream only shows a reply until it is
// stored. So a reload, a second tab and a broken connection all lead to the same page.
import { useEffect, useState } from 'preact/hooks';
import { TEXT_SEPARATOR } from '../../engine/chat/conversation.ts';
import type { CallStatus, Conversation, ConversationMessage } from '../../runtime/core/library-types.ts';
import { type ApiError, announceChange, apiPath, post, request } from '../api/client.ts';
import { objectsOf, readEventBatches } from '../api/events.ts';
import { POLL_INTERVAL_MS, poll } from '../api/hooks.ts';

const PAGE_SIZE = '50';

/** The parts of the AI SDK's UI message stream that the page uses. */
type StreamPart =
  | { type: 'start'; messageMetadata: { run: string } }
  | { type: 'text-start' | 'error' }
  | { type: 'finish'; finishReason: string }
  | { type: 'text-delta'; delta: string }
  | { type: 'data-call'; id: string; data: Call };

interface Call {
  name: string;
  status: CallStatus;
}

/** A reply that has not been stored yet. */
export interface LiveReply {
  run: string;
  text: string;
  calls: Map<string, Call>;
  /** Whether its stream broke off. The run may still go on. */
  isInterrupted: boolean;
}

export interface OutgoingMessage {
  /** Messages with the same id count once. */
  id: string;
  text: string;
  input?: unknown;
}

export class LiveConversation {
  /** The stored messages that have been loaded, oldest first. It is absent until the first have been. */
  messages: ConversationMessage[] | undefined;
  /** The position before which there are more messages. */
  earlier: number | null = null;
  /** Why the last attempt to load failed. */
  error: ApiError | undefined;
  /** The user's message, until it is stored. `run` is set once the server has accepted it. */
  outgoing: { text: string; run?: string } | undefined;
  reply: LiveReply | undefined;
  readonly name: string;
  readonly id: string;
  readonly #onChange: () => void;
  readonly #closing = new AbortController();
  #isNew: boolean;
  #isStreaming = false;
  /** Whether the server said that it is making the first reply to the latest message. */
  #isReplyDue = false;
  /** Loads are numbered, so that a slow one does not replace the result of a later one. */
  #loadsBegun = 0;
  #loadShown = 0;

  constructor(name: string, id: string, isNew: boolean, onChange: () => void) {
    [this.name, this.id, this.#isNew, this.#onChange] = [name, id, isNew, onChange];
    if (isNew) this.messages = [];
  }

  /** Whether the latest message is being answered. A reply that waits for someone does not count. */
  get isReplying(): boolean {
    return this.#isStreaming || this.#isReplyDue;
  }

  /** Loads the conversation and follows it, until the function that it returns is called. */
  open(): () => void {
    poll(() => this.refresh(), POLL_INTERVAL_MS, this.#closing.signal);
    this.refresh();
    return () => this.#closing.abort();
  }

  /** Loads the latest messages, and joins the stream of a reply that is being made. */
  async refresh(): Promise<void> {
    await this.#load();
    if (!this.#isReplyDue || this.#isStreaming || this.error) return;
    // If this fails, the next refresh tries again.
    await this.#stream(apiPath(['chat', this.name, this.id, 'stream'])).catch(() => {});
  }

  async loadEarlier(): Promise<void> {
    const before = this.earlier;
    const page = await this.#read(String(before));
    if (before !== this.earlier) return;
    this.messages = [...page.messages, ...(this.messages ?? [])];
    this.earlier = page.earlier;
    this.#onChange();
  }

  /** Resolves once the server has accepted the message. */
  async send({ id, text, input }: OutgoingMessage): Promise<void> {
    const messages = [{ id, role: 'user', parts: [{ type: 'text', text }] }];
    const body = JSON.stringify({ id: this.id, messages, trigger: 'submit-message', input });
    this.outgoing = { text };
    try {
      await this.#stream(apiPath(['chat', this.name]), { method: 'POST', body });
    } catch (error) {
      this.outgoing = undefined;
      throw error;
    } finally {
      this.#isNew = false;
      announceChange();
    }
  }

  async stop(): Promise<void> {
    await post(apiPath(['chat', this.name, this.id, 'stop']));
  }

  async delete(): Promise<void> {
    await request(this.#path(), { method: 'DELETE' });
    announceChange();
  }

  /** Whether a message of this run and role has been loaded. */
  has(run: string | undefined, role: ConversationMessage['role']): boolean {
    return !!this.messages?.some((message) => message.run === run && message.role === role);
  }

  #path(query = {}): string {
    return apiPath(['conversations', this.id], { name: this.name, ...query });
  }

  async #read(before?: string): Promise<Pick<Conversation, 'messages' | 'earlier' | 'replying'>> {
    try {
      return await (await request(this.#path({ before, limit: PAGE_SIZE }), { signal: this.#closing.signal })).json();
    } catch (error) {
      // An id that the server does not know is that of a conversation that has not begun.
      if ((error as ApiError).code === 'unknown') return { messages: [], earlier: null, replying: false };
      throw error;
    }
  }

  async #load(): Promise<void> {
    if (this.#isNew) return;
    const number = ++this.#loadsBegun;
    try {
      const { messages, earlier, replying } = await this.#read();
      if (number < this.#loadShown) return;
      this.#loadShown = number;
      // The earlier messages stay, unless so many have come since that there would be a gap.
      const known = this.messages ?? [];
      const isAdjacent = earlier !== null && (known.at(-1)?.position ?? -1) >= earlier - 1;
      const kept = isAdjacent ? known.filter(({ position }) => position < earlier) : [];
      this.messages = [...kept, ...messages];
      if (kept.length === 0) this.earlier = earlier;
      this.#isReplyDue = replying && messages.at(-1)?.role === 'user';
      this.error = undefined;
      if (!this.#isStreaming) this.#dropStored(replying);
    } catch (error) {
      if (number > this.#loadShown) this.error = error as ApiError;
    }
    this.#onChange();
  }

  /** Forgets what has been stored, and what never will be because its run has ended. */
  #dropStored(replying: boolean): void {
    if (!replying || this.has(this.outgoing?.run, 'user')) this.outgoing = undefined;
    if (!replying || this.has(this.reply?.run, 'assistant')) this.reply = undefined;
  }

  /** Resolves once the server has answered. The stream is then read in the background. */
  async #stream(path: string, init: RequestInit = {}): Promise<void> {
    this.#isStreaming = true;
    this.#onChange();
    // Leaving the page closes the connection only after the answer, so that it does not lose a message on its way.
    const connection = new AbortController();
    try {
      const response = await request(path, { ...init, signal: connection.signal });
      const { signal } = this.#closing;
      if (signal.aborted) connection.abort();
      signal.addEventListener('abort', () => connection.abort(), { signal: connection.signal });
      this.#follow(response).finally(() => connection.abort());
    } catch (error) {
      this.#isStreaming = false;
      this.#onChange();
      throw error;
    }
  }

  async #follow(response: Response): Promise<void> {
    let isWhole = false;
    for await (const events of response.status === 204 ? [] : readEventBatches(response)) {
      for (const part of objectsOf<StreamPart>(events)) {
        this.#apply(part);
        isWhole ||= part.type === 'finish' && part.finishReason !== 'error';
      }
      this.#onChange();
    }
    await this.#load();
    // A reply that has not been stored when its stream ends was interrupted, unless the server cannot be asked.
    if (this.reply && !(isWhole && this.error)) this.reply.isInterrupted = true;
    this.#isStreaming = false;
    if (!this.error) this.#dropStored(this.#isReplyDue);
    this.#onChange();
  }

  #apply(part: StreamPart): void {
    const { reply, outgoing } = this;
    if (part.type === 'start') {
      const { run } = part.messageMetadata;
      this.reply = { run, text: '', calls: new Map(), isInterrupted: false };
      if (outgoing) outgoing.run ??= run;
    } else if (!reply) return;
    else if (part.type === 'text-start' && reply.text !== '') reply.text += TEXT_SEPARATOR;
    else if (part.type === 'text-delta') reply.text += part.delta;
    else if (part.type === 'data-call') reply.calls.set(part.id, part.data);
    else if (part.type === 'error') reply.text = '';
  }
}

/** Opens a conversation for as long as the component lives, and renders at most once a frame as it changes. */
export function useConversation(name: string, id: string, isNew: boolean): LiveConversation {
  const [, rerender] = useState({});
  const [conversation] = useState(() => {
    let frame = 0;
    return new LiveConversation(name, id, isNew, () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => rerender({}));
    });
  });
  useEffect(() => conversation.open(), []);
  return conversation;
}
