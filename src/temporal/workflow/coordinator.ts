import {
  allHandlersFinished,
  condition,
  continueAsNew,
  defineSignal,
  defineUpdate,
  getExternalWorkflowHandle,
  setHandler,
  upsertMemo,
} from '@temporalio/workflow';
import { COORDINATOR_SIGNAL, COORDINATOR_UPDATE, MESSAGE_SIGNAL, RUN_PREFIX, type RunMessage } from '../protocol.ts';
import { isHistoryLong } from './history-budget.ts';

/** Temporal allows a workflow 2,000 signals on their way. */
const SIGNAL_BATCH_SIZE = 500;

export type Notify = (run: string, news: RunMessage) => void;

/** The rules of something that runs share. Its state is JSON, and is carried from one execution to the next. */
export interface Coordinator<State, Message> {
  empty(): State;
  /** A reply is worked out once the runs have been told. */
  take(state: State, message: Message, tell: Notify): (() => unknown) | undefined;
  /** The run was ended from outside, and will never give back what it has. */
  forget?(state: State, run: string, tell: Notify): void;
  /** Called after each batch of messages, and at the time that it gives. With null the desk closes until it is needed. */
  review(state: State, tell: Notify): number | null | Promise<number | null>;
  memo?(state: State): Record<string, unknown>;
}

export async function runCoordinator<State, Message>(
  desk: Coordinator<State, Message>,
  carried: State | undefined,
): Promise<void> {
  const state = carried ?? desk.empty();
  const inbox: { message: Message; reply?(reply: unknown): void }[] = [];
  const outbox: [string, RunMessage][] = [];
  const tell: Notify = (run, news) => void outbox.push([run, news]);
  setHandler(defineSignal<[Message]>(COORDINATOR_SIGNAL), (message) => void inbox.push({ message }));
  setHandler(
    defineUpdate<unknown, [Message]>(COORDINATOR_UPDATE),
    (message) => new Promise((reply) => inbox.push({ message, reply })),
  );
  const hasMail = (): boolean => inbox.length > 0;

  for (let published: string | undefined; ; ) {
    const replies = inbox.splice(0).map(({ message, reply }) => ({ reply, work: desk.take(state, message, tell) }));
    let next: number | null;
    do {
      next = await desk.review(state, tell);
      const memo = desk.memo?.(state);
      if (memo && JSON.stringify(memo) !== published) upsertMemo(memo);
      published = JSON.stringify(memo);
    } while (await signalRuns(outbox.splice(0, SIGNAL_BATCH_SIZE), (run) => desk.forget?.(state, run, tell)));
    for (const { reply, work } of replies) reply?.(work?.());

    await condition(() => allHandlersFinished() || hasMail());
    if (hasMail()) continue;
    if (next === null) return;
    if (isHistoryLong()) await continueAsNew(state);
    await (Number.isFinite(next) ? condition(hasMail, Math.max(1, next - Date.now())) : condition(hasMail));
  }
}

/** Says whether there was anything to send. */
async function signalRuns(batch: [string, RunMessage][], isGone: (run: string) => void): Promise<boolean> {
  const send = ([run, news]: [string, RunMessage]): Promise<void> =>
    getExternalWorkflowHandle(RUN_PREFIX + run)
      .signal(MESSAGE_SIGNAL, news)
      .catch(() => isGone(run));
  return (await Promise.all(batch.map(send))).length > 0;
}
