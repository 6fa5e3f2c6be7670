// What the user of a conversation can do, on any host and through any interface.
import { randomUUID } from 'node:crypto';
import { type ChatMessage, type ConversationEntry, textOfEntry } from '../../engine/chat/conversation.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { type ConversationAddress, type ConversationRecord, ownerOf, runKeyOf } from '../core/conversations.ts';
import type { Conversation, ConversationMessage, ConversationSummary } from '../core/library-types.ts';
import { Refusal } from '../core/refusal.ts';
import type { Actor, Run, Runtime, StartRequest } from '../core/runtime.ts';
import { validateFilter, validateLabel } from '../core/validation.ts';
import { ReplyStream, waitsFor } from './reply-stream.ts';

interface MessageFields {
  /** The name of a workflow or an agent that has `chat`. */
  name: string;
  message: string;
  /** The other fields of the definition's input. */
  input?: unknown;
  environment?: string;
}

export interface StoredMessage extends MessageFields {
  /** A new id starts a conversation. */
  conversation: string;
  /** Messages of one conversation that have the same id count once. */
  id?: string;
  /** If this message was sent before and its run failed or was cancelled, it is sent again as a new message. */
  retry?: boolean;
}

export interface UnstoredMessage extends MessageFields {
  history: ChatMessage[];
  /** Messages of one user that have the same id count once. */
  id?: string;
  /**
   * For a client that gives no id but marks its retries. A retry joins the latest recent run with the same fingerprint.
   * Whoever may list runs sees a digest of the fingerprint, so it must not follow from the message alone.
   */
  attempt?: { fingerprint: string; isRetry: boolean };
  /** False if the reader wants only whole texts. */
  showsDrafts?: boolean;
}

/** A conversation is named by its id, and by its definition's name if the user has that id with several. */
export interface ConversationName {
  id: string;
  name?: string;
}

const MAX_RETRIES = 20;
/** OpenAI's SDKs wait ten minutes for a response, and try twice more. */
const RETRY_WINDOW_MS = 30 * 60_000;
const SEARCH_PAGE_SIZE = 200;

/** Every method sees only the conversations of the actor's user, and treats all others as if they did not exist. */
export class Chat {
  readonly #runtime: Runtime;
  readonly #actor: Actor;
  readonly #owner: string;

  constructor(runtime: Runtime, actor: Actor) {
    this.#runtime = runtime;
    this.#actor = actor;
    this.#owner = ownerOf(actor);
  }

  /** Resolves once the message is on disk. The reply goes on whether or not its stream is read. */
  async send(request: StoredMessage): Promise<ReplyStream> {
    const { name, conversation, id = randomUUID(), retry } = request;
    validateLabel("A conversation's id", conversation);
    validateLabel("A message's id", id);
    const address = { owner: this.#owner, name, id: conversation };
    const sentAt = Date.now();
    let run = await this.#start(request, { conversation }, runKeyOf(address, id));
    // Each new try has a key made from the run that failed, so that a retry that is sent twice counts once too.
    for (let tries = 0; retry && hadFailedBy(run, sentAt); tries++) {
      if (tries === MAX_RETRIES)
        throw new Refusal('conflict', `This message has failed ${tries} times. Send a new one.`);
      run = await this.#start(request, { conversation }, runKeyOf(address, id, run.id));
    }
    return new ReplyStream(this.#runtime, run, { said: run.pruned_at ? await this.#storedReply(address, run) : [] });
  }

  /** Sends a message whose client keeps the history. Nothing is stored but the run. */
  async sendWithHistory(request: UnstoredMessage): Promise<ReplyStream> {
    const { history, showsDrafts } = request;
    const run = await this.#start(request, { history }, await this.#keyOf(request));
    if (run.pruned_at) throw prunedReplyError();
    return new ReplyStream(this.#runtime, run, { showsDrafts });
  }

  /** Streams the reply that is being made from its beginning, if there is one. */
  async resume(conversation: Required<ConversationName>): Promise<ReplyStream | undefined> {
    const run = (await this.#replying(conversation)).at(-1);
    return run && new ReplyStream(this.#runtime, run);
  }

  /** Cancels the replies that are being made, but not those that wait for a person or an event. Returns their number. */
  async stop(conversation: Required<ConversationName>): Promise<number> {
    let stopped = 0;
    for (const { id } of (await this.#replying(conversation)).reverse()) {
      try {
        await this.#runtime.cancel(id, this.#actor);
        stopped++;
      } catch (error) {
        // The run has ended meanwhile.
        if (!(error instanceof Refusal && error.reason === 'conflict')) throw error;
      }
    }
    return stopped;
  }

  /** Lists conversations, the most recently changed first. */
  async list(filter: { name?: string; offset?: number; limit?: number } = {}): Promise<ConversationSummary[]> {
    const { name, offset } = filter;
    validatePosition('offset', offset);
    const { limit } = validateFilter({ limit: filter.limit });
    return (await this.#runtime.conversations.list(this.#owner, { name, offset, limit })).map(toSummary);
  }

  /** Reads the latest messages, or those before the position `before`. */
  async read(conversation: ConversationName, page: { before?: number; limit?: number } = {}): Promise<Conversation> {
    const { conversations } = this.#runtime;
    const { limit } = validateFilter({ limit: page.limit });
    validatePosition('before', page.before);
    // The runs are read first, so that a run that ends meanwhile is not taken to have ended without a reply.
    const unfinished = await conversations.unfinishedRuns(await this.#find(conversation));
    const record = await this.#find(conversation);
    const to = Math.min(page.before ?? record.length, record.length);
    const from = Math.max(0, to - limit);
    return {
      ...toSummary(record),
      messages: toMessages(await conversations.entries(record, from, to), from, unfinished),
      earlier: from > 0 ? from : null,
      replying: unfinished.some(isReplying),
    };
  }

  async delete(conversation: ConversationName): Promise<void> {
    await this.#runtime.conversations.delete(await this.#find(conversation));
  }

  #start(fields: MessageFields, chat: StartRequest['chat'], key: string | undefined): Promise<Run> {
    const { name, message, input = {}, environment } = fields;
    if (!isObject(input as Json)) throw new Refusal('invalid', 'The input beside a message must be an object.');
    const actor = this.#actor;
    return this.#runtime.start({ name, chat, input: { ...(input as object), message }, key, environment, actor });
  }

  /** A pruned run has no timeline, but its conversation still has what it said. */
  async #storedReply(address: ConversationAddress, { id, conversation }: Run): Promise<string[]> {
    if (conversation === undefined) throw prunedReplyError();
    const texts: string[] = [];
    for (let from = 0; ; from += SEARCH_PAGE_SIZE) {
      const entries = await this.#runtime.conversations.entries(address, from, from + SEARCH_PAGE_SIZE);
      texts.push(...entries.filter(({ run, role }) => run === id && role === 'assistant').map(textOfEntry));
      if (entries.length < SEARCH_PAGE_SIZE) return texts.filter((text) => text !== '');
    }
  }

  async #keyOf({ name, id, attempt }: UnstoredMessage): Promise<string | undefined> {
    // No stored conversation has an empty id.
    const address = { owner: this.#owner, name, id: '' };
    if (id !== undefined) {
      validateLabel("A message's id", id);
      return runKeyOf(address, id);
    }
    if (!attempt) return undefined;
    const prefix = runKeyOf(address, 'fingerprint', attempt.fingerprint);
    return (attempt.isRetry && (await this.#findRecentKey(name, prefix))) || `${prefix}:${randomUUID()}`;
  }

  /** The runs themselves are searched, so that a retry finds its run after a restart too, or through another server. */
  async #findRecentKey(name: string, prefix: string): Promise<string | undefined> {
    const since = Date.now() - RETRY_WINDOW_MS;
    const filter = { name, actor: this.#actor.name, limit: SEARCH_PAGE_SIZE };
    for (let before: string | undefined; ; ) {
      const page = await this.#runtime.list({ ...filter, before });
      const recent = page.filter((run) => Date.parse(run.started_at) >= since);
      const key = recent.find((run) => run.key?.startsWith(prefix))?.key;
      if (key || recent.length < SEARCH_PAGE_SIZE) return key ?? undefined;
      before = recent.at(-1)?.id;
    }
  }

  async #replying({ name, id }: Required<ConversationName>): Promise<Run[]> {
    const address: ConversationAddress = { owner: this.#owner, name, id };
    return (await this.#runtime.conversations.unfinishedRuns(address)).filter(isReplying);
  }

  async #find({ id, name }: ConversationName): Promise<ConversationRecord> {
    // Without an id, the filter would match any conversation of the user.
    validateLabel("A conversation's id", id);
    const [found, other] = await this.#runtime.conversations.list(this.#owner, { id, name, limit: 2 });
    if (!found) throw new Refusal('unknown', `There is no conversation ${JSON.stringify(id)}.`);
    if (other)
      throw new Refusal('invalid', `Both ${found.name} and ${other.name} have this conversation. Give the name.`);
    return found;
  }
}

function validatePosition(option: string, value: number | undefined): void {
  if (!Number.isSafeInteger(value ?? 0) || (value ?? 0) < 0)
    throw new Refusal('invalid', `\`${option}\` is a whole number from 0.`);
}

function prunedReplyError(): Refusal {
  return new Refusal('conflict', 'This message was sent before, and its reply has been erased. Send a new one.');
}

function hadFailedBy({ status, ended_at }: Run, time: number): boolean {
  return (status === 'failed' || status === 'cancelled') && Date.parse(ended_at as string) <= time;
}

/** A run that only waits for locks, such as that of its turn, will reply without anyone's help. */
function isReplying({ status, waiting }: Run): boolean {
  return status === 'running' || waiting.every(({ kind }) => kind === 'lock');
}

function toSummary({ id, name, title, created_at, updated_at }: ConversationRecord): ConversationSummary {
  const [created, updated] = [created_at, updated_at].map((time) => new Date(time).toISOString()) as [string, string];
  return { id, name, title, created_at: created, updated_at: updated };
}

/** `first` is the index of the first entry. An entry that has neither text nor anything to report is left out. */
function toMessages(entries: ConversationEntry[], first: number, unfinished: Run[]): ConversationMessage[] {
  const lastOfRun = new Map(entries.map((entry) => [entry.run, entry]));
  return entries.flatMap((entry, index): ConversationMessage[] => {
    const { role, run } = entry;
    const message = {
      position: first + index,
      role,
      text: textOfEntry(entry),
      run,
      at: new Date(entry.at).toISOString(),
    };
    if (entry.role === 'user') return [message];
    if (entry.status !== 'waiting') return [{ ...message, status: entry.status }];
    const waiting = lastOfRun.get(run) === entry && unfinished.find(({ id }) => id === run);
    if (waiting) return [{ ...message, status: 'waiting', waits_for: waitsFor(waiting) }];
    return message.text === '' ? [] : [{ ...message, status: 'completed' }];
  });
}
