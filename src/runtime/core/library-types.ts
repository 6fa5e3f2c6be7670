// The public types of what `open()` returns. Each release's declarations begin with this file, so it imports nothing.

export type Kind = 'tool' | 'skill' | 'workflow' | 'agent';
export type Status = 'running' | 'waiting' | 'completed' | 'failed' | 'cancelled';

export interface OpenOptions<Environment extends string = string> {
  state?: string;
  /** The environment of new runs. */
  env?: Environment;
  /** Receives what tools print, in place of standard error. */
  log?(entry: { run?: string; tool?: string; text: string }): void;
  /** Masks nothing in timelines, lists and logs. */
  reveal?: boolean;
}

export interface Actor {
  name: string;
  roles?: string[];
  administrator?: boolean;
  /** May decide any interrupted call, as a token with the right `cancel` may. */
  cancels?: boolean;
  /** The end user for whom the actor starts runs and holds conversations, if that is not the actor. */
  user?: string;
}

export interface ActingOptions {
  /** The person on whose behalf the method acts. The default is the administrator. */
  actor?: Actor;
}

export interface RunOptions<Environment extends string = string> extends ActingOptions {
  kind?: Kind;
  /** An idempotency key. Starting again with the same key returns the same run. */
  key?: string;
  env?: Environment;
}

export interface DecisionOptions extends ActingOptions {
  comment?: string;
  /** The values for the approval's form. */
  data?: unknown;
}

/** The fields of a run other than its status and its output. */
export interface RunFacts {
  id: string;
  kind: Kind;
  name: string;
  key: string | null;
  error: { code: string; message: string; step?: string; path?: string; data?: unknown } | null;
  waiting: Wait[];
  /** The calls that were interrupted or timed out, and may have had their effect. */
  uncertain: { step: string; path: string; tool: string }[];
  /** The total of all its model turns so far. It is absent if there were none. */
  tokens?: { input: number; output: number };
  /** What its models have cost so far. It is absent if none of them has a price. */
  cost?: number;
  release: string;
  commit: string | null;
  environment: string | null;
  actor: string;
  /** The end user, if that is not the actor. */
  user?: string;
  /** The id of the conversation that the run answers a message of. */
  conversation?: string;
  started_at: string;
  ended_at: string | null;
  pruned_at: string | null;
}

export interface Run extends RunFacts {
  status: Status;
  output: unknown;
}

/** A run whose `output` is typed once `status` has been narrowed to `completed`. */
export type RunOf<Output> = RunFacts &
  (
    | { status: 'completed'; output: Output extends undefined ? null : Output }
    | { status: Exclude<Status, 'completed'>; output: null }
  );

export interface Wait {
  id: string;
  kind: 'approval' | 'event' | 'sleep' | 'lock' | 'interrupted';
  /** The step's address in its definition. */
  step: string;
  /** The step's address, together with its `for_each` item, `repeat` round and state visit. */
  path: string;
  message?: string;
  approvers?: string[];
  form?: unknown;
  events?: { event: string; key: string }[];
  until?: string;
  lock?: string;
  /** The run that holds the lock. */
  holder?: string;
  tool?: string;
  input?: unknown;
}

/** An entry of a run's timeline. Each `type` has further fields of its own. */
export interface Entry {
  type: string;
  at: string;
  step: string;
  path: string;
  depth: number;
}

export interface Filter {
  status?: Status;
  name?: string;
  key?: string;
  release?: string;
  actor?: string;
  /** The end user, who is the actor unless the run was started for someone else. */
  user?: string;
  conversation?: string;
  /** Selects the runs with an open wait that this actor may approve. */
  approver?: Actor;
  /** Selects the runs that `resume` would continue. */
  due?: boolean;
  /** The id of the last run on the previous page. */
  before?: string;
  limit?: number;
}

export interface ChatOptions<Environment extends string = string> extends ActingOptions {
  /** The id of one of the user's conversations. A new id starts one, and so does leaving it out. */
  conversation?: string;
  /** Messages of one conversation that have the same id count once. */
  id?: string;
  /** The other fields of the definition's input. */
  input?: unknown;
  env?: Environment;
}

export type CallStatus = 'running' | 'waiting' | 'completed' | 'failed';

/** A reply begins with `start` and ends with `end`. It never holds a call's arguments, its result or an error's details. */
export type ChatEvent =
  /** If the conversation is not stored, its id is the run's. */
  | { type: 'start'; run: string; conversation: string }
  /** More text. `part` counts the `say` steps and the agents' turns that came before. */
  | { type: 'text'; part: number; text: string }
  | { type: 'call'; id: string; name: string; status: CallStatus }
  | ReplyEnd;

export interface ReplyEnd {
  type: 'end';
  /**
   * After `waiting` and `interrupted` the run goes on, and its reply joins the conversation later. `interrupted` means
   * that a model broke off after some of its text was sent, or that the process is stopping.
   */
  status: 'completed' | 'failed' | 'cancelled' | 'waiting' | 'interrupted';
  /** All that was said, without text that broke off. */
  text: string;
  waits_for?: 'person' | 'other';
  tokens?: { input: number; output: number };
}

export interface ConversationSummary {
  id: string;
  /** The workflow or agent. */
  name: string;
  /** The beginning of the first message. */
  title: string;
  created_at: string;
  updated_at: string;
}

export interface Conversation extends ConversationSummary {
  /** Oldest first. */
  messages: ConversationMessage[];
  /** What to give as `before` to read earlier messages, or null if there are none. */
  earlier: number | null;
  /** Whether a reply is being made now. */
  replying: boolean;
}

export interface ConversationMessage {
  position: number;
  role: 'user' | 'assistant';
  text: string;
  run: string;
  at: string;
  /** For a reply. When a run that waited goes on, the rest of its reply is a new message. */
  status?: 'completed' | 'failed' | 'cancelled' | 'waiting';
  waits_for?: 'person' | 'other';
}

/** `name` is needed only if the user has the same id with several definitions. */
export interface ConversationOptions extends ActingOptions {
  name?: string;
}

/**
 * The library's methods, for any name and any input. A method that advances a run resolves when the run ends or waits.
 */
export interface Client {
  run(name: string, input?: unknown, options?: RunOptions): Promise<Run>;
  /** Resolves as soon as the start is on disk. */
  start(name: string, input?: unknown, options?: RunOptions): Promise<Run>;
  follow(run: string, viewer?: ActingOptions & { reveal?: boolean }): Promise<Run>;
  get(run: string, viewer?: ActingOptions & { reveal?: boolean }): Promise<Run>;
  runs(filter?: Filter): Promise<Run[]>;
  timeline(run: string, options?: { reveal?: boolean }): Promise<Entry[]>;
  subscribe(run: string, signal?: AbortSignal): AsyncIterable<Entry>;
  approve(wait: string, options?: DecisionOptions): Promise<Run>;
  reject(wait: string, options?: Omit<DecisionOptions, 'data'>): Promise<Run>;
  /** The delivery is `kept` if no run waits for the event yet, so that it was stored for a later wait. */
  send(
    event: string,
    key: string,
    options?: { data?: unknown; id?: string },
  ): Promise<{ delivery: 'delivered' | 'kept' | 'duplicate' } & (Run | { id: null })>;
  cancel(run: string, options?: ActingOptions): Promise<Run>;
  cancelRelease(release: string, options?: ActingOptions): Promise<Run[]>;
  /** Sends a message when the iteration begins. The reply goes on even if the iteration is left. */
  chat(name: string, message: string, options?: ChatOptions): AsyncIterable<ChatEvent>;
  /** Lists the user's conversations, the most recently changed first. */
  conversations(options?: ConversationOptions & { offset?: number; limit?: number }): Promise<ConversationSummary[]>;
  conversation(id: string, options?: ConversationOptions & { before?: number; limit?: number }): Promise<Conversation>;
  /** Erases a conversation's messages, and the payloads of their runs. */
  deleteConversation(id: string, options?: ConversationOptions): Promise<void>;
  resume(run: string): Promise<Run>;
  resume(): Promise<Run[]>;
  close(options?: { grace?: number }): Promise<void>;
}
