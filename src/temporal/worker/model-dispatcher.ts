import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { addCost, costOfOutcome } from '../../engine/agent/spending.ts';
import type { Outcome } from '../../engine/outcome.ts';
import type { ModelSettings } from '../../plan/model.ts';
import type { Settings } from '../../plan/settings.ts';
import { checkDailyLimit, dailyLimitOf, dayOf, isPaid } from '../../runtime/core/daily-cost.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { CoordinatorAddress, CostMessage } from '../protocol.ts';
import { costCoordinatorOf } from '../workflow-ids.ts';

/** This worker's part in one day's cost. */
interface DayTotal {
  day: string;
  coordinator: CoordinatorAddress;
  message: CostMessage;
  /** The question in flight about the other workers' total. Requests share it, as Temporal allows only a few at once. */
  others: Promise<number> | undefined;
}

/** Makes a worker's model requests within `limits.cost_per_day`. Without that limit, no coordinator is involved. */
export class ModelDispatcher {
  readonly #cluster: Cluster;
  readonly #stopping: AbortSignal;
  #total: DayTotal | undefined;

  constructor(cluster: Cluster, stopping: AbortSignal) {
    this.#cluster = cluster;
    this.#stopping = stopping;
  }

  /** Calls `send`, unless the limit has been reached. Throws if the day's total cannot be read. */
  async request(settings: Settings, model: ModelSettings, send: () => Promise<Outcome>): Promise<Outcome> {
    const limit = isPaid(model) && dailyLimitOf(settings, (await this.#cluster.deployments.active())?.plan.settings);
    if (!limit) return send();
    const now = Date.now();
    const refusal = checkDailyLimit(limit, await this.#spent(this.#totalAt(now)), now);
    if (refusal) return refusal;
    const outcome = await send();
    const cost = costOfOutcome(model, outcome);
    if (cost) await this.#charge(this.#totalAt(Date.now()), cost);
    return outcome;
  }

  #totalAt(now: number): DayTotal {
    const day = dayOf(now);
    if (this.#total?.day !== day) {
      const message = { worker: randomUUID(), total: 0 };
      this.#total = { day, coordinator: costCoordinatorOf(day), message, others: undefined };
    }
    return this.#total;
  }

  async #spent(total: DayTotal): Promise<number> {
    total.others ??= this.#askForOthers(total).finally(() => {
      total.others = undefined;
    });
    return addCost(await total.others, total.message.total);
  }

  /** A worker that is stopping takes no more workflow tasks, so it must not wait for a coordinator. */
  async #askForOthers({ coordinator, message }: DayTotal): Promise<number> {
    const { connection } = this.#cluster;
    this.#stopping.throwIfAborted();
    // Temporal's client never removes its listener from a signal, so each request gets a signal of its own.
    const request = new AbortController();
    const listener = addAbortListener(this.#stopping, () => request.abort());
    return connection.client
      .withAbortSignal(request.signal, () => connection.askCoordinator<number>(coordinator, message))
      .finally(() => listener[Symbol.dispose]());
  }

  async #charge({ coordinator, message }: DayTotal, cost: number): Promise<void> {
    message.total = addCost(message.total, cost);
    // A failure must not lose a reply that has been paid for. This worker's next message carries the cost too.
    await this.#cluster.connection.signalCoordinator(coordinator, message).catch(() => {});
  }
}
