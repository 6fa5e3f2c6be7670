// Reads finished runs from a state folder as scenarios, for `tenon record` and for replaying them against a change.
import { resolve } from 'node:path';
import { type ChatMessage, EMPTY_CONVERSATION, HISTORY_FIELD } from '../engine/chat/conversation.ts';
import type { Ending } from '../engine/outcome.ts';
import type { RunEvent } from '../engine/run-event.ts';
import type { Json, JsonObject } from '../expr/value.ts';
import { isChat } from '../plan/definition.ts';
import type { Plan } from '../plan/plan.ts';
import type { Ref } from '../plan/reference.ts';
import { UserError } from '../plan/user-error.ts';
import { ReleaseCache } from '../runtime/core/releases/release.ts';
import { loadSqlite } from '../runtime/core/sqlite.ts';
import { LiveRun } from '../runtime/embedded/driver/live-run.ts';
import { feedJournal } from '../runtime/embedded/driver/replay.ts';
import { MAX_CRASHES } from '../runtime/embedded/store/crashes.ts';
import { hasStore, stateFolderError } from '../runtime/embedded/store/folder.ts';
import type { RunRow } from '../runtime/embedded/store/runs.ts';
import { Store } from '../runtime/embedded/store/store.ts';
import { conversationStartOf } from './memory-conversation.ts';
import { MockRecorder } from './mock-recorder.ts';
import type { Scenario } from './virtual-host.ts';

/** A run that has ended. Its values are the real ones, with nothing masked. */
export interface FinishedRun {
  id: string;
  target: Ref;
  /** The plan of the run's own release. It can be read until the `RunHistory` is closed. */
  plan: Plan;
  /** The run's input, and every response that it got as a mock, keyed by step path. */
  scenario: Scenario;
  events: RunEvent[];
  ending: Ending;
}

/** Reads the runs of a state folder. It never advances a run or calls a tool. */
export class RunHistory {
  readonly #store: Store;
  readonly #releases: ReleaseCache;

  constructor(state: string, addon: () => string) {
    const folder = resolve(state);
    if (!hasStore(folder)) throw new UserError(`There are no runs in ${folder}. See --state.`);
    loadSqlite(addon);
    try {
      this.#store = new Store(folder);
      this.#store.prepare();
    } catch (error) {
      throw stateFolderError(folder, error);
    }
    this.#releases = new ReleaseCache(folder, () => {});
  }

  /** The ids of the latest runs that have ended. */
  recent(limit: number): string[] {
    const ended = (['completed', 'failed', 'cancelled'] as const).flatMap((status) =>
      this.#store.runs.list({ status, limit }),
    );
    return ended
      .filter((row) => row.pruned_at === null && row.crashes < MAX_CRASHES)
      .sort((a, b) => b.seq - a.seq)
      .slice(0, limit)
      .map(({ id }) => id);
  }

  /** Reads a run by its id or by a prefix of its id. */
  read(id: string): FinishedRun {
    return this.#store.snapshot(() => this.#replay(this.#store.runs.find(id)));
  }

  async close(): Promise<void> {
    this.#store.close();
    await this.#releases.close();
  }

  #replay(row: RunRow): FinishedRun {
    const { seq, id, kind, name, status, environment, started_at } = row;
    if (row.ending === null) throw new UserError(`Run ${id} is ${status}. Only a run that has ended can be recorded.`);
    if (row.crashes >= MAX_CRASHES) throw new UserError(`Run ${id} was set aside, and cannot be replayed.`);
    const input = this.#store.journal.inputOf(seq);
    if (input === undefined) throw new UserError(`The journal of run ${id} has been erased.`);
    const run = new LiveRun(this.#store, seq, row, this.#releases.get(row.release, 'plan'), input);
    run.secrets.isReadOnly = true;
    const recorder = new MockRecorder(run.release.plan, environment, started_at);
    const { secrets } = run;
    for (const entry of feedJournal(this.#store, run)) {
      const outcome = secrets.restore(entry.outcome);
      recorder.add({ ...entry, outcome: outcome.error ? { error: secrets.scrubber.failure(outcome.error) } : outcome });
    }
    const { ending } = run;
    const { locks = {}, ...recorded } = recorder.toScenario();
    if (!ending) throw new UserError(`The journal of run ${id} stops before its end.`);
    const { key, ...metadata } = run.metadata;
    const scenario = {
      ...(isChat(run.release.plan, row) ? messageOf(run, input, recorder) : { input }),
      env: environment ?? undefined,
      run: { ...metadata, actor: run.actor, key: key ?? undefined },
      ...recorded,
      locks: secrets.scrubber.json(locks),
      secrets,
    };
    return { id, target: { kind, name }, plan: run.release.plan, scenario, events: recorder.events, ending };
  }
}

/** The input of a chat's run, and the conversation that it met, whether that is stored or came with the input. */
function messageOf(
  run: LiveRun,
  given: Json,
  { firstHead: head = EMPTY_CONVERSATION }: MockRecorder,
): Pick<Scenario, 'input' | 'storedConversation'> {
  const { [HISTORY_FIELD]: messages, ...input } = given as JsonObject;
  const storedConversation = run.conversation
    ? { id: run.conversation.id, head, entries: () => run.history(head.length) }
    : conversationStartOf({ id: run.metadata.id, messages: messages as ChatMessage[] | undefined });
  return { input, storedConversation };
}
