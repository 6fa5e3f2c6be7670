import { NOT_STARTED } from '../../engine/outcome.ts';
import type { Course } from '../course/course.ts';
import { callOrder, ordersToOpen } from '../course/orders.ts';
import { bytesOf } from '../payload.ts';
import type { Cursor, Order, Progress } from '../protocol.ts';

/** Of the orders in one reply, unless the first is larger by itself. */
const BATCH_BYTES = 500_000;

type Place = Pick<Cursor, 'taken' | 'called'>;
type Batch = Pick<Progress, 'orders' | 'bytes' | 'more' | 'moreCalls' | 'stopped'>;

/** The orders that one execution of a run's workflow has yet to get. A replay makes the same ones again. */
export class Outbox {
  place: Place = { taken: 0, called: 0 };
  readonly #course: Course;
  #orders: Order[];

  /** An execution begins with no call and no timer. The desks still have what they were told. */
  constructor(course: Course) {
    const { live, watchers } = course;
    this.#course = course;
    const timers = [...live.work.values()].filter(({ request }) => request.kind === 'timer');
    this.#orders = timers.flatMap((opened) => ordersToOpen(live, opened));
    watchers.order = (make) => void this.#orders.push(...make());
  }

  skipTo({ taken, called }: Place): void {
    this.#orders = this.#orders.slice(taken);
    this.place = { taken, called };
  }

  take(wantsCalls: boolean, mayBeLarge: boolean): Batch {
    const { live } = this.#course;
    const batch: Batch = { orders: [], bytes: 0, more: false, moreCalls: false };
    const add = (order: Order): boolean => {
      const bytes = batch.bytes + (order.do === 'call' ? order.bytes : bytesOf(order));
      if (bytes > BATCH_BYTES && !(mayBeLarge && batch.bytes === 0)) return false;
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
      const order = (): Order =>
        stopped.has(ordinal) ? { do: 'answer', ordinal, outcome: NOT_STARTED } : callOrder(live, request, ordinal);
      batch.moreCalls = !wantsCalls || batch.more || !add(order());
      if (batch.moreCalls) break;
      this.place.called = ordinal;
    }
    return batch;
  }
}
