// One conversation as the `chat` command shows it. Replies go to standard output, and all else to standard error.
import { TEXT_SEPARATOR } from '../../engine/chat/conversation.ts';
import type { JsonObject } from '../../expr/value.ts';
import { Chat } from '../../runtime/chat/chat.ts';
import { type ReplyStream, waitsFor } from '../../runtime/chat/reply-stream.ts';
import type { ConversationMessage, ReplyEnd } from '../../runtime/core/library-types.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { type Actor, hasEnded, type Run } from '../../runtime/core/runtime.ts';
import { describeFailure, exitCodeOfRun, uncertainCallLines, waitLines, worstExitCode } from '../render/run-status.ts';
import { printLines, printMessage } from '../render/terminal.ts';
import type { CommandSession } from '../session.ts';
import { printReply } from './reply-printer.ts';

/** How many earlier messages a terminal shows when a conversation goes on. */
const RECAP_LENGTH = 6;
/** Following a waiting run continues it if it is due. This is how many milliseconds the prompt waits for that. */
const FOLLOW_TIMEOUT = 50;

export interface ConversationSettings {
  name: string;
  id: string;
  actor: Actor;
  /** The fields of the input other than the message. */
  input: JsonObject;
  environment: string | undefined;
}

export class CommandConversation {
  readonly #session: CommandSession;
  readonly #settings: ConversationSettings;
  readonly #chat: Chat;
  /** The position of the first stored message that has not been looked at. */
  #position = 0;
  /** By run, the text that was streamed and has not yet been met among the stored messages. */
  readonly #streamed = new Map<string, string>();
  /** By unfinished run, the ids of the waits that the user has been told of. */
  readonly #unfinished = new Map<string, string>();
  /** By run, for the messages that this command has sent. */
  readonly #exitCodes = new Map<string, number>();
  #sending: Promise<ReplyStream> | undefined;
  #isStopped = false;

  constructor(session: CommandSession, settings: ConversationSettings) {
    this.#session = session;
    this.#settings = settings;
    this.#chat = new Chat(session.runtime, settings.actor);
  }

  get hasSent(): boolean {
    return this.#sending !== undefined;
  }

  get exists(): boolean {
    return this.#position > 0 || this.hasSent;
  }

  get exitCode(): number {
    return worstExitCode([...this.#exitCodes.values()]);
  }

  get hasUnfinishedRuns(): boolean {
    return this.#unfinished.size > 0;
  }

  /** Shows the replies that have joined since the user's last message, and with `recap` the messages before them. */
  async open(recap: boolean): Promise<void> {
    const messages = await this.#read();
    // The entry that follows a message is the reply that was streamed. Any later one has joined since.
    const last = messages.findLast(({ role }) => role === 'user');
    const seen = messages.filter(({ position }) => last && position <= last.position + 1);
    this.#position = (seen.at(-1)?.position ?? -1) + 1;
    for (const { role, text } of recap ? seen.slice(-RECAP_LENGTH) : [])
      if (text !== '') printMessage(role === 'user' ? `> ${text}` : text);
    for (const { run, status } of messages) if (status === 'waiting') this.#unfinished.set(run, '');
    await this.catchUp();
  }

  /** Sends a message, and shows its reply until the run ends or waits. */
  async send(message: string): Promise<void> {
    const { name, id: conversation, input, environment } = this.#settings;
    const { library, json, stopping } = this.#session;
    const [earlier, sending] = [this.#sending, this.#chat.send({ name, conversation, message, input, environment })];
    [this.#sending, this.#isStopped] = [sending, false];
    const stream = await sending.catch((error) => {
      this.#sending = earlier;
      throw error;
    });
    const end = await printReply(stream, json);
    if (stopping.aborted) return;
    if (end.status === 'interrupted' && !json) printMessage('The reply broke off, but its run goes on.');
    const run = await library.follow(stream.run, { actor: this.#settings.actor });
    if (!this.#isStopped) this.#exitCodes.set(run.id, exitCodeOfRun(run));
    if (json) return printLines([JSON.stringify({ ...run, text: await this.#wholeText(run, end) })]);
    this.#streamed.set(run.id, end.text);
    this.#unfinished.set(run.id, '');
    await this.catchUp();
  }

  /** Cancels the reply that is being made. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#sending?.catch(() => {});
    await this.#chat.stop(this.#settings);
  }

  /** Shows the replies that have joined, and the runs that have failed or wait anew. `onNews` is called before that. */
  async catchUp(onNews = (): void => {}): Promise<void> {
    if (this.#session.json) return;
    // The runs are read first, so that no run is seen to have ended before its reply is stored.
    const runs = await Promise.all([...this.#unfinished.keys()].map((id) => this.#follow(id)));
    const replies = (await this.#read()).map((message) => this.#unseenText(message)).filter(Boolean);
    const reports = runs.flatMap((run) => this.#report(run));
    if (replies.length + reports.length > 0) onNews();
    for (const text of replies) {
      printMessage('A later reply:');
      printLines([text]);
    }
    for (const line of reports) printMessage(line);
  }

  #follow(run: string): Promise<Run> {
    const viewer = { actor: this.#settings.actor, reveal: this.#session.reveal };
    return this.#session.runtime.follow(run, { timeout: FOLLOW_TIMEOUT }, viewer);
  }

  async #read(): Promise<ConversationMessage[]> {
    try {
      return (await this.#chat.read(this.#settings)).messages;
    } catch (error) {
      if (error instanceof Refusal && error.reason === 'unknown') return [];
      throw error;
    }
  }

  async #wholeText({ id }: Run, { status, text }: ReplyEnd): Promise<string> {
    if (status !== 'interrupted') return text;
    const replies = (await this.#read()).filter(({ run, role }) => run === id && role === 'assistant');
    return replies.map((reply) => reply.text).join(TEXT_SEPARATOR);
  }

  #unseenText({ position, role, run, text }: ConversationMessage): string {
    if (position < this.#position) return '';
    this.#position = position + 1;
    if (role === 'user') return '';
    const streamed = this.#streamed.get(run) ?? '';
    this.#streamed.set(run, streamed.slice(text.length + TEXT_SEPARATOR.length));
    return streamed === '' ? text : text.slice(streamed.length + TEXT_SEPARATOR.length);
  }

  /** Returns what there is to say of a run that had not ended when it was last seen. */
  #report(run: Run): string[] {
    const { id, status, error } = run;
    if (this.#exitCodes.has(id)) this.#exitCodes.set(id, exitCodeOfRun(run));
    if (hasEnded(status)) {
      this.#unfinished.delete(id);
      this.#streamed.delete(id);
      const outcome =
        status === 'cancelled' ? 'The reply was stopped.' : error && describeFailure(this.#session, run, error);
      return [...(outcome ? [outcome] : []), ...uncertainCallLines(run)];
    }
    const waits = run.waiting.map((wait) => wait.id).join();
    if (status === 'running' || waits === this.#unfinished.get(id)) return [];
    this.#unfinished.set(id, waits);
    const what = waitsFor(run) === 'person' ? 'waits for a person' : 'is waiting';
    return [`Run ${id} ${what}. Its reply joins the conversation later.`, ...waitLines(this.#session, run)];
  }
}
