import { NOT_STARTED } from '../../engine/outcome.ts';
import { jsonByteLength } from '../payload.ts';
import type { AdvanceResponse, ReplayCursor, WorkflowCommand } from '../protocol.ts';
import { callCommand, commandsToOpen } from '../replay/commands.ts';
import type { RunReplay } from '../replay/run-replay.ts';

/** Of the orders in one reply, unless the first is larger by itself. */
const MAX_BATCH_BYTES = 500_000;

type QueuePosition = Pick<ReplayCursor, 'taken' | 'called'>;
type CommandBatch = Pick<AdvanceResponse, 'orders' | 'bytes' | 'more' | 'moreCalls' | 'stopped'>;

/** The orders that one execution of a run's workflow has yet to get. A replay makes the same ones again. */
export class CommandQueue {
  place: QueuePosition = { taken: 0, called: 0 };
  readonly #course: RunReplay;
  #orders: WorkflowCommand[];

  /** An execution begins with no call and no timer. The desks still have what they were told. */
  constructor(course: RunReplay) {
    const { live, watchers } = course;
    this.#course = course;
    const timers = [...live.work.values()].filter(({ request }) => request.kind === 'timer');
    this.#orders = timers.flatMap((opened) => commandsToOpen(live, opened));
    watchers.order = (make) => void this.#orders.push(...make());
  }

  skipTo({ taken, called }: QueuePosition): void {
    this.#orders = this.#orders.slice(taken);
    this.place = { taken, called };
  }

  take(wantsCalls: boolean, mayBeLarge: boolean): CommandBatch {
    const { live } = this.#course;
    const batch: CommandBatch = { orders: [], bytes: 0, more: false, moreCalls: false };
    const add = (order: WorkflowCommand): boolean => {
      const bytes = batch.bytes + (order.do === 'call' ? order.bytes : jsonByteLength(order));
      if (bytes > MAX_BATCH_BYTES && !(mayBeLarge && batch.bytes === 0)) return false;
      batch.orders.push(order);
      batch.bytes = bytes;
      return true;
    };
    batch.more = !this.#orders.every(add);
    this.place.taken += this.#orders.splice(0, batch.orders.length).length;
    live.stopped = live.stopped.filter((opened) => live.isOpen(opened));
    const stopped = new Set(live.stopped.map(({ ordinal }) => ordinal));
    const calls = [...stopped].filter((ordinal) => ordinal <= this.place.called);
    if (calls.length > 0) batch.stopped = { calls, isCancelled: live.isCancelled };
    for (const { request, ordinal } of live.work.values()) {
      if (ordinal <= this.place.called || (request.kind !== 'call' && request.kind !== 'model')) continue;
      const order = (): WorkflowCommand =>
        stopped.has(ordinal) ? { do: 'answer', ordinal, outcome: NOT_STARTED } : callCommand(live, request, ordinal);
      batch.moreCalls = !wantsCalls || batch.more || !add(order());
      if (batch.moreCalls) break;
      this.place.called = ordinal;
    }
    return batch;
  }
}
