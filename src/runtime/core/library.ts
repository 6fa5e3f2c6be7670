import { randomUUID } from 'node:crypto';
import { UserError } from '../../plan/user-error.ts';
import { Chat } from '../chat/chat.ts';
import { applyToRuns, listAllRuns, listUnfinishedRuns } from './bulk-actions.ts';
import type {
  ActingOptions,
  ChatEvent,
  ChatOptions,
  Client,
  Conversation,
  ConversationOptions,
  ConversationSummary,
  DecisionOptions,
  OpenOptions,
  RunOptions,
} from './library-types.ts';
import type { Actor, Delivery, Run, RunFilter, Runtime, StartRequest, TimelineEntry, Viewer } from './runtime.ts';
import { validateLabel } from './validation.ts';

/** The result of sending an event, with the run that received it or whose id is its key, if there is one. */
export type SendResult = Pick<Delivery, 'delivery'> & (Run | { id: null });

/** If another process owns the run, that process continues it. Waiting this long lets a quick end still be reported. */
const OTHER_OWNER_TIMEOUT = { otherOwner: 1_000 };

export const administratorName = (): string => process.env.USER || process.env.USERNAME || 'administrator';

/**
 * The object that `open()` returns, which the run commands use too. A method that advances a run resolves when the run
 * ends or waits.
 */
export class Library implements Client {
  readonly #runtime: Runtime;
  readonly #env: string | undefined;
  readonly #reveal: boolean | undefined;
  readonly #administrator: Actor = { name: administratorName(), administrator: true };

  constructor(runtime: Runtime, { env, reveal }: OpenOptions) {
    this.#runtime = runtime;
    this.#env = env;
    this.#reveal = reveal;
  }

  async run(name: string, input: unknown = {}, options: RunOptions = {}): Promise<Run> {
    return this.#runtime.run(this.#request(name, input, options));
  }

  /** Resolves as soon as the start is on disk. */
  async start(name: string, input: unknown = {}, options: RunOptions = {}): Promise<Run> {
    return this.#runtime.start(this.#request(name, input, options));
  }

  async follow(run: string, viewer: Viewer = {}): Promise<Run> {
    return this.#runtime.follow(run, {}, this.#viewer(viewer));
  }

  async get(run: string, viewer: Viewer = {}): Promise<Run> {
    return this.#runtime.get(run, this.#viewer(viewer));
  }

  runs(filter?: RunFilter): Promise<Run[]> {
    return this.#runtime.list(filter, { reveal: this.#reveal, seesMessages: true });
  }

  timeline(run: string, { reveal = this.#reveal }: Pick<Viewer, 'reveal'> = {}): Promise<TimelineEntry[]> {
    return this.#runtime.timeline(run, { reveal, seesMessages: true });
  }

  subscribe(run: string, signal?: AbortSignal): AsyncIterable<TimelineEntry> {
    return this.#runtime.subscribe(run, signal, { reveal: this.#reveal, seesMessages: true });
  }

  async approve(wait: string, { comment, data, ...acting }: DecisionOptions = {}): Promise<Run> {
    return this.#followBriefly(
      await this.#runtime.approve(wait, { actor: this.#actor(acting), comment, data }),
      acting,
    );
  }

  async reject(wait: string, { comment, ...acting }: Omit<DecisionOptions, 'data'> = {}): Promise<Run> {
    return this.#followBriefly(await this.#runtime.reject(wait, { actor: this.#actor(acting), comment }), acting);
  }

  async send(event: string, key: string, { data, id }: { data?: unknown; id?: string } = {}): Promise<SendResult> {
    const { delivery, run } = await this.#runtime.send({ event, key, data, id });
    if (run !== null) return { ...(await this.#followBriefly({ id: run })), delivery };
    const named = await this.get(key).catch(() => undefined);
    return named?.id === key ? { ...named, delivery } : { id: null, delivery };
  }

  async cancel(run: string, acting: ActingOptions = {}): Promise<Run> {
    return this.#followBriefly(await this.#runtime.cancel(run, this.#actor(acting)), acting);
  }

  /** Cancels every unfinished run of a release. */
  async cancelRelease(release: string, acting: ActingOptions = {}): Promise<Run[]> {
    const runs = await listUnfinishedRuns(this.#runtime, release);
    return this.#applyToRuns(runs, (id) => this.#runtime.cancel(id, this.#actor(acting)), acting);
  }

  async *chat(name: string, message: string, options: ChatOptions = {}): AsyncIterable<ChatEvent> {
    const { conversation = randomUUID(), id, input, env: environment = this.#env } = options;
    yield* await this.#chat(options).send({ name, conversation, id, message, input, environment });
  }

  async conversations(
    options: ConversationOptions & { offset?: number; limit?: number } = {},
  ): Promise<ConversationSummary[]> {
    return this.#chat(options).list(options);
  }

  async conversation(
    id: string,
    options: ConversationOptions & { before?: number; limit?: number } = {},
  ): Promise<Conversation> {
    return this.#chat(options).read({ id, name: options.name }, options);
  }

  async deleteConversation(id: string, options: ConversationOptions = {}): Promise<void> {
    return this.#chat(options).delete({ id, name: options.name });
  }

  /** Resumes one run, or every run that has work to do and no owner. */
  resume(run: string): Promise<Run>;
  resume(): Promise<Run[]>;
  async resume(run?: string): Promise<Run | Run[]> {
    if (run !== undefined) return this.#followBriefly(await this.#runtime.resume(run));
    return this.#applyToRuns(await listAllRuns(this.#runtime, [{ due: true }]), (id) => this.#runtime.resume(id));
  }

  close(options?: { grace?: number }): Promise<void> {
    return this.#runtime.close(options);
  }

  #actor({ actor = this.#administrator }: ActingOptions): Actor {
    if (typeof actor?.name === 'string' && Array.isArray(actor.roles ?? [])) return actor;
    throw new UserError('An actor is { name, roles }: a text, and a list of texts.');
  }

  #chat(acting: ActingOptions): Chat {
    const actor = this.#actor(acting);
    if (actor.user !== undefined) validateLabel("A user's name", actor.user);
    return new Chat(this.#runtime, actor);
  }

  #request(name: string, input: unknown, { kind, key, env = this.#env, ...acting }: RunOptions): StartRequest {
    return { name, kind, input, key, environment: env, actor: this.#actor(acting) };
  }

  #viewer(viewer: Viewer): Viewer {
    return { reveal: this.#reveal, ...viewer, actor: this.#actor(viewer) };
  }

  #followBriefly({ id }: { id: string }, acting: ActingOptions = {}): Promise<Run> {
    return this.#runtime.follow(id, OTHER_OWNER_TIMEOUT, this.#viewer(acting));
  }

  async #applyToRuns(runs: Run[], action: (id: string) => Promise<Run>, acting: ActingOptions = {}): Promise<Run[]> {
    const { succeeded, problems } = await applyToRuns(
      runs,
      ({ id }) => action(id),
      (run) => this.#followBriefly(run, acting),
    );
    if (problems.length > 0)
      throw new UserError([...problems, `${succeeded.length} other runs were moved on.`].join('\n'));
    return succeeded;
  }
}
