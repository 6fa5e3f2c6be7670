// Gets an evaluation its models' replies, from the cache or from the provider.
import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONTEXT_OVERFLOW, type ModelRequest, TRANSIENT_FAILURES } from '../engine/agent/messages.ts';
import { delayAfter, LONGEST_DELAY } from '../engine/agent/model-turn.ts';
import { costOfOutcome } from '../engine/agent/spending.ts';
import type { ModelSettings } from '../plan/model.ts';
import type { CallOrigin } from '../runtime/calls/context.ts';
import { toCallFailure } from '../runtime/calls/failure.ts';
import type { DirectModels } from '../testing/direct-models.ts';
import { CaseError, CostLimit, ModelPace } from './pacing.ts';
import type { ReplyCache, TimedOutcome } from './reply-cache.ts';

/** Asks a model on behalf of one run. Throws `CaseError` if no reply can be had. */
export type AskModel = (model: ModelSettings, request: ModelRequest, origin: CallOrigin) => Promise<TimedOutcome>;

/** After this many requests in a row have failed for good, a model is not asked again. */
const MAX_FAILURES_IN_A_ROW = 20;

interface Endpoint {
  pace: ModelPace;
  failuresInARow: number;
  lastFailure: string;
}

/**
 * Retries here, in real time, and never hands an outage to the run. The run's clock is virtual, so its own retries would
 * not wait, and its fallbacks would be scored in place of the model that is being evaluated.
 */
export class ModelCaller {
  /** How many requests were sent, and how many replies were reused. */
  readonly counts = { requests: 0, cached: 0 };
  readonly cost: CostLimit;
  readonly #endpoints = new Map<string, Endpoint>();
  readonly #inFlight = new Map<string, Promise<TimedOutcome>>();

  constructor(
    private readonly models: DirectModels,
    private readonly cache: ReplyCache | undefined,
    maxCost: number | undefined,
  ) {
    this.cost = new CostLimit(maxCost);
  }

  /** `repeat` tells the repeats of a case apart, so that each gets replies of its own. */
  forRun(repeat: number): AskModel {
    const timesAsked = new Map<string, number>();
    return (model, request, origin) => {
      const { address, digest } = this.#identify(model, request, origin);
      // A run that asks the same again, as in a retry, would get another reply from the real model too.
      const count = timesAsked.get(digest) ?? 0;
      timesAsked.set(digest, count + 1);
      return this.#cached(`${digest} ${repeat} ${count}`, () => this.#fetch(address, model, request, origin));
    };
  }

  #identify(model: ModelSettings, request: ModelRequest, origin: CallOrigin): { address: string; digest: string } {
    try {
      const { endpoint, idleTimeout: _, ...exact } = this.models.requestFor(model, request, origin);
      // Secrets are left out, so that a new key does not empty the cache.
      const { model: id, url, headers } = this.models.environment.scrubber.json(endpoint);
      const address = JSON.stringify([model.provider, id, url, headers]);
      return { address, digest: hash('sha256', address + JSON.stringify(exact)) };
    } catch (error) {
      throw new CaseError(this.models.environment.scrubber.text(toCallFailure(error).message));
    }
  }

  async #cached(key: string, fetch: () => Promise<TimedOutcome>): Promise<TimedOutcome> {
    if (!this.cache) return fetch();
    const known = this.#inFlight.get(key) ?? this.cache.get(key);
    if (known) {
      const reply = await known;
      this.counts.cached++;
      return reply;
    }
    const pending = fetch();
    this.#inFlight.set(key, pending);
    try {
      const reply = await pending;
      this.cache.set(key, reply);
      return reply;
    } finally {
      this.#inFlight.delete(key);
    }
  }

  async #fetch(
    address: string,
    model: ModelSettings,
    request: ModelRequest,
    origin: CallOrigin,
  ): Promise<TimedOutcome> {
    const endpoint = this.#endpoints.get(address) ?? { pace: new ModelPace(), failuresInARow: 0, lastFailure: '' };
    this.#endpoints.set(address, endpoint);
    const { pace } = endpoint;
    for (let failures = 1, answered = pace.answered; ; failures++) {
      const reply = await pace.send(() => this.#send(endpoint, model, request, origin));
      const { error } = reply.outcome;
      // An overflow is the definition's own doing, and its run deals with it.
      if (!error || error.code === CONTEXT_OVERFLOW) {
        pace.onAnswer();
        endpoint.failuresInARow = 0;
        return reply;
      }
      // While other requests get through, a rate limit only means that this one must wait for its turn.
      if (error.code === 'rate_limited' && pace.answered > answered) [failures, answered] = [1, pace.answered];
      const delay = TRANSIENT_FAILURES.includes(error.code) ? delayAfter(error, failures) : Number.POSITIVE_INFINITY;
      if (delay > LONGEST_DELAY || failures >= model.attempts) {
        endpoint.failuresInARow++;
        endpoint.lastFailure = error.message;
        throw new CaseError(error.message);
      }
      if (error.code === 'rate_limited') pace.onRateLimit(delay);
      else await sleep(delay);
    }
  }

  #send(endpoint: Endpoint, model: ModelSettings, request: ModelRequest, origin: CallOrigin): Promise<TimedOutcome> {
    if (endpoint.failuresInARow >= MAX_FAILURES_IN_A_ROW) throw new CaseError(endpoint.lastFailure);
    const attempt = async (): Promise<TimedOutcome> => {
      this.counts.requests++;
      const start = performance.now();
      const outcome = await this.models.ask(model, request, origin);
      return { outcome, duration: Math.round(performance.now() - start) };
    };
    return this.cost.spend(attempt, ({ outcome }) => costOfOutcome(model, outcome));
  }
}
