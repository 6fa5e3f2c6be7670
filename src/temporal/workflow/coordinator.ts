// The loop that every coordinator's workflow runs. A coordinator owns something that runs share, such as the locks.
import {
  allHandlersFinished,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  getExternalWorkflowHandle,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
} from '@temporalio/workflow';
import {
  COORDINATOR_QUERY,
  COORDINATOR_SIGNAL,
  COORDINATOR_UPDATE,
  MESSAGE_SIGNAL,
  RUN_PREFIX,
  type RunMessage,
} from '../protocol.ts';
import { isHistoryLong } from './history-budget.ts';

/** Temporal allows a workflow 2,000 pending signals. */
const SIGNAL_BATCH_SIZE = 500;

export type Notify = (run: string, message: RunMessage) => void;

/** The rules of one kind of coordinator. Its state is JSON, and is carried from one execution to the next. */
export interface Coordinator<State, Message> {
  initialState(): State;
  /** Handles a message. The returned function computes the response, and is called once the runs have been notified. */
  handle(state: State, message: Message, notify: Notify): (() => unknown) | undefined;
  /**
   * Called for a run whose workflow no longer exists, as after a termination, and which therefore will never release
   * what it holds.
   */
  removeRun?(state: State, run: string, notify: Notify): void;
  /**
   * Called after each batch of messages. Returns when to be called again, or null to close the workflow until it is
   * needed.
   */
  update(state: State, notify: Notify): number | null | Promise<number | null>;
  memo?(state: State): Record<string, unknown>;
  /** Answers a client's query. */
  view?(state: State): unknown;
}

export async function runCoordinator<State, Message>(
  coordinator: Coordinator<State, Message>,
  carriedState: State | undefined,
): Promise<void> {
  const state = carriedState ?? coordinator.initialState();
  const inbox: { message: Message; reply?(reply: unknown): void }[] = [];
  const notifications: [string, RunMessage][] = [];
  const notify: Notify = (run, message) => void notifications.push([run, message]);
  setHandler(defineSignal<[Message]>(COORDINATOR_SIGNAL), (message) => void inbox.push({ message }));
  setHandler(
    defineUpdate<unknown, [Message]>(COORDINATOR_UPDATE),
    (message) => new Promise((reply) => inbox.push({ message, reply })),
  );
  setHandler(defineQuery(COORDINATOR_QUERY), () => coordinator.view?.(state));
  const hasMessages = (): boolean => inbox.length > 0;

  for (let publishedMemo: string | undefined; ; ) {
    const replies = inbox
      .splice(0)
      .map(({ message, reply }) => ({ reply, computeReply: coordinator.handle(state, message, notify) }));
    let nextUpdateAt: number | null;
    do {
      nextUpdateAt = await coordinator.update(state, notify);
      const memo = coordinator.memo?.(state);
      if (memo && JSON.stringify(memo) !== publishedMemo) upsertMemo(memo);
      publishedMemo = JSON.stringify(memo);
    } while (
      await signalRuns(notifications.splice(0, SIGNAL_BATCH_SIZE), (run) => coordinator.removeRun?.(state, run, notify))
    );
    for (const { reply, computeReply } of replies) reply?.(computeReply?.());

    await condition(() => allHandlersFinished() || hasMessages());
    if (hasMessages()) continue;
    if (nextUpdateAt === null) return;
    if (isHistoryLong()) await makeContinueAsNewFunc({ memo: coordinator.memo?.(state) })(state);
    await (Number.isFinite(nextUpdateAt)
      ? condition(hasMessages, Math.max(1, nextUpdateAt - Date.now()))
      : condition(hasMessages));
  }
}

/**
 * Signals each run, and calls `onRunMissing` for each that cannot be signalled. Returns false if the batch was empty.
 */
async function signalRuns(batch: [string, RunMessage][], onRunMissing: (run: string) => void): Promise<boolean> {
  const send = ([run, message]: [string, RunMessage]): Promise<void> =>
    getExternalWorkflowHandle(RUN_PREFIX + run)
      .signal(MESSAGE_SIGNAL, message)
      .catch(() => onRunMissing(run));
  return (await Promise.all(batch.map(send))).length > 0;
}
