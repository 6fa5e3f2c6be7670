// Turns a run's timeline and its models' drafts into what the user of a conversation may see.
import { TEXT_SEPARATOR } from '../../engine/chat/conversation.ts';
import { needsHumanDecision } from '../core/authorization.ts';
import type { RunListener } from '../core/conversations.ts';
import type { CallStatus, ChatEvent, ReplyEnd } from '../core/library-types.ts';
import type { Run, Runtime, TimelineEntry } from '../core/runtime.ts';

interface ReplyOptions {
  /** What the run has said that its timeline no longer holds. */
  said?: string[];
  /** Without drafts, text comes only when it is whole, so a model that breaks off does not interrupt the stream. */
  showsDrafts?: boolean;
}

/**
 * The events of one reply, for one reader. They queue up here, with adjacent texts joined, so a slow reader holds up
 * nothing. Only one part of the text is open at a time, even if several agents speak at once.
 */
export class ReplyStream implements AsyncIterableIterator<ChatEvent>, RunListener {
  readonly run: string;
  readonly #runtime: Runtime;
  readonly #showsDrafts: boolean;
  readonly #stop = new AbortController();
  #queue: ChatEvent[];
  #wake: (() => void) | undefined;
  #error: unknown;
  #isDone = false;
  /** Set once a draft that the reader has seen has come to nothing. */
  #isBroken = false;
  /** What each agent's model has written in its current turn, by path. */
  readonly #drafts = new Map<string, string>();
  /** The path of the agent whose draft is being sent. */
  #speaker: string | undefined;
  /** What others have said meanwhile. */
  readonly #deferred: string[] = [];
  readonly #said: string[] = [];
  readonly #calls = new Map<string, { id: string; name: string }>();

  constructor(runtime: Runtime, { id, conversation }: Run, { said = [], showsDrafts = true }: ReplyOptions = {}) {
    this.run = id;
    this.#showsDrafts = showsDrafts;
    this.#runtime = runtime;
    this.#queue = [{ type: 'start', run: id, conversation: conversation ?? id }];
    for (const text of said) this.#onSaid('', text);
    runtime.conversations.watch(id, this, this.#stop.signal).then(
      (run) => this.#end(run),
      (error) => this.#close(error),
    );
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<ChatEvent, undefined>> {
    while (this.#queue.length === 0 && !this.#isDone) {
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
    const value = this.#queue.shift();
    if (value) return { value, done: false };
    if (this.#error) throw this.#error;
    return { value: undefined, done: true };
  }

  /** Stops listening. The run goes on. */
  async return(): Promise<IteratorResult<ChatEvent, undefined>> {
    this.#queue = [];
    this.#close();
    return { value: undefined, done: true };
  }

  onDraft(path: string, offset: number, text: string): void {
    const known = this.#drafts.get(path) ?? '';
    if (offset > known.length || !this.#showsDrafts) return;
    if (offset < known.length && !text.startsWith(known.slice(offset, offset + text.length))) {
      this.#dropDraft(path);
      if (offset === 0) this.#drafts.set(path, text);
      return;
    }
    const added = text.slice(known.length - offset);
    this.#drafts.set(path, known + added);
    if (this.#speaker === path) this.#sendText(added);
    else if (this.#speaker === undefined && added.trim() !== '') {
      this.#speaker = path;
      this.#sendText(known + added);
    }
  }

  onEntry(entry: TimelineEntry): void {
    const { type, path } = entry;
    if (type === 'said') this.#onSaid(path, entry.text);
    // A draft that was never shown, such as a line break before a call, has no `said` entry to end it.
    else if (type === 'replied' && this.#speaker !== path) this.#drafts.delete(path);
    else if (type === 'retrying' || type === 'failed' || type === 'stopped') this.#dropDraft(path);
    else if (type === 'started' && entry.kind === 'tool' && !this.#calls.has(path))
      this.#calls.set(path, { id: `call-${this.#calls.size}`, name: entry.target as string });
    const [call, status] = [this.#calls.get(path), callStatusAfter(entry)];
    if (call && status && !this.#isBroken) this.#send({ type: 'call', ...call, status });
  }

  #onSaid(path: string, text: string): void {
    const draft = this.#drafts.get(path) ?? '';
    if (this.#speaker === path && !text.startsWith(draft)) this.#dropDraft(path);
    else if (this.#speaker === path) {
      this.#sendText(text.slice(draft.length));
      this.#said.push(text);
      this.#speaker = undefined;
    } else this.#deferred.push(text);
    this.#drafts.delete(path);
    if (this.#speaker !== undefined) return;
    for (const whole of this.#deferred.splice(0)) {
      this.#sendText(whole);
      this.#said.push(whole);
    }
  }

  /** If the reader has seen part of the draft, nothing may follow it, or half an answer would be joined to a whole one. */
  #dropDraft(path: string): void {
    this.#drafts.delete(path);
    if (this.#speaker !== path || this.#isBroken) return;
    this.#isBroken = true;
    this.#runtime.get(this.run).then(
      (run) => this.#end(run),
      (error) => this.#close(error),
    );
  }

  #sendText(text: string): void {
    if (text === '' || this.#isBroken) return;
    const [part, last] = [this.#said.length, this.#queue.at(-1)];
    if (last?.type === 'text' && last.part === part) last.text += text;
    else this.#send({ type: 'text', part, text });
  }

  #send(event: ChatEvent): void {
    if (this.#isDone) return;
    this.#queue.push(event);
    this.#wake?.();
  }

  #end(run: Run): void {
    const hasFailed = run.status === 'failed' || run.status === 'cancelled';
    const isCutOff = !hasFailed && (this.#isBroken || this.#speaker !== undefined);
    const status: ReplyEnd['status'] = isCutOff || run.status === 'running' ? 'interrupted' : run.status;
    this.#send({
      type: 'end',
      status,
      text: this.#said.join(TEXT_SEPARATOR),
      ...(status === 'waiting' && { waits_for: waitsFor(run) }),
      ...(run.tokens && { tokens: { input: run.tokens.input, output: run.tokens.output } }),
    });
    this.#close();
  }

  #close(error?: unknown): void {
    if (this.#isDone) return;
    this.#isDone = true;
    this.#error = error;
    this.#stop.abort(null);
    this.#wake?.();
  }
}

function callStatusAfter(entry: TimelineEntry): CallStatus | undefined {
  switch (entry.type) {
    case 'started':
      return 'running';
    case 'waiting':
      return needsHumanDecision(entry.wait) ? 'waiting' : undefined;
    case 'completed':
      return 'completed';
    case 'failed':
    case 'stopped':
      return 'failed';
    default:
      return undefined;
  }
}

/** All that a user is told of a run's waits. */
export function waitsFor({ waiting }: Run): 'person' | 'other' {
  return waiting.some(needsHumanDecision) ? 'person' : 'other';
}
