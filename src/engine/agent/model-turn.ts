// Gets one reply from an agent's model: checks the budgets, retries, falls back, and shortens a request that is too long.
import { isObject, type JsonObject } from '../../expr/value.ts';
import { fallbackChain, type ModelSettings } from '../../plan/model.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { Failed } from '../exits.ts';
import type { Failure, Outcome } from '../outcome.ts';
import { awaitTimer, createRequest, sendRequest } from '../requests.ts';
import type { Coroutine } from '../scheduler.ts';
import {
  CONTEXT_OVERFLOW,
  FINAL_FAILURES,
  type ModelFailureData,
  type ModelRequest,
  type Reply,
  TRANSIENT_FAILURES,
} from './messages.ts';
import { addCost, type Budget, costOf, enforceBudgets, usageOf } from './spending.ts';
import type { Transcript } from './transcript.ts';

const FIRST_DELAY = 1_000;
/** A longer delay means that the quota is used up. The call then fails, so that a person or a fallback can react. */
export const LONGEST_DELAY = 3_600_000;

/** A request without its messages, which may be shortened between attempts. */
export interface TurnRequest extends Omit<ModelRequest, 'messages' | 'openingLength'> {
  /** Whether the user of a conversation sees the reply's text as it is written. */
  isSpoken: boolean;
}

/** A model that may still be asked in this turn. */
interface Candidate {
  name: string;
  settings: ModelSettings;
  attempts: number;
  /** The time before which it is not asked again. */
  readyAt: number;
}

/** One turn of an agent. Its delays are timers of the run, so they survive a restart. */
export class ModelTurn {
  /** The name of the model that was asked last. */
  model: string;
  /** The cost of all attempts so far, if any of their models has a price. */
  cost: number | undefined;
  /** How many earlier results were dropped or truncated to make room. */
  shortened: number;
  readonly #context: StepContext;
  readonly #transcript: Transcript;
  readonly #request: TurnRequest;

  constructor(context: StepContext, transcript: Transcript, request: TurnRequest) {
    this.#context = context;
    this.#transcript = transcript;
    this.#request = request;
    this.model = request.model;
    this.shortened = transcript.trimToBudget();
  }

  /** Asks the model, and its fallback at once if it is unavailable. A pause comes only when every model has failed. */
  *reply(): Coroutine<Reply> {
    const context = this.#context;
    const { machine } = context;
    const chain = fallbackChain(machine.plan.settings.models, this.model, machine.environment);
    let candidates = chain.map((name): Candidate => ({ name, settings: machine.model(name), attempts: 0, readyAt: 0 }));
    let candidate = candidates[0] as Candidate;
    for (let attempt = 2; ; attempt++) {
      const outcome = yield* this.#send(candidate);
      if (!outcome.error) return outcome.value as Reply;
      if (usageOf(outcome)) this.checkBudgets();
      const error = outcome.error.code === CONTEXT_OVERFLOW ? this.#shorten(outcome.error) : outcome.error;
      if (error.code !== CONTEXT_OVERFLOW) {
        const isTransient = TRANSIENT_FAILURES.includes(error.code);
        // A fallback that cannot be used, as when its key is wrong, must not cost the other models their attempts.
        if (!isTransient && (candidate.name === chain[0] || FINAL_FAILURES.includes(error.code)))
          throw new Failed(error);
        const delay = isTransient
          ? delayAfter(error, ++candidate.attempts, machine.isFormat1)
          : Number.POSITIVE_INFINITY;
        candidate.readyAt = machine.now + delay;
        if (delay > LONGEST_DELAY || candidate.attempts >= candidate.settings.attempts) {
          candidates = candidates.filter((other) => other !== candidate);
        }
        if (candidates.length === 0) throw new Failed(error);
        candidate = candidates.reduce((first, other) => (other.readyAt < first.readyAt ? other : first));
      }
      const delay = Math.max(0, candidate.readyAt - machine.now);
      emitEvent(context, {
        type: 'retrying',
        attempt,
        delay,
        error,
        ...(chain.length > 1 && { model: candidate.name }),
      });
      if (candidate.attempts > 0) yield* awaitTimer(context, 'retry', delay);
    }
  }

  /** Fails if the replies so far have exceeded a budget. */
  checkBudgets(): void {
    enforceBudgets(this.#budgets(), (budget) => budget.problemAfter());
  }

  *#send({ name, settings }: Candidate): Coroutine<Outcome> {
    const context = this.#context;
    const { price, maxContext } = settings;
    // A fallback may have less room than the agent's model, and some servers cut a long request without a word.
    const shortened = maxContext === undefined ? 0 : this.#transcript.fitWithin(maxContext);
    if (shortened === undefined) {
      const message = `The conversation does not fit models.${name}.max_context, which is ${maxContext}.`;
      return { error: { code: 'limit', message } };
    }
    this.shortened += shortened;
    const tokens = this.#transcript.leastInputTokens;
    const cached = Math.min(tokens, this.#transcript.cachedTokens);
    const input = { tokens, cost: price ? costOf(price, { input: tokens, output: 0, cached }) : 0 };
    if (!context.machine.isFormat1) enforceBudgets(context.budgets, (budget) => budget.problemBefore(input));
    this.model = name;
    const { isSpoken, ...request } = name === this.#request.model ? this.#request : this.#forFallback(name, settings);
    const { messages, openingLength } = this.#transcript;
    const modelRequest = { ...request, messages, openingLength };
    let outcome: Outcome;
    for (const budget of context.budgets) budget.reserve(input, 1);
    try {
      outcome = yield* sendRequest(context, createRequest(context, 'model', { kind: 'model', modelRequest, isSpoken }));
    } finally {
      for (const budget of context.budgets) budget.reserve(input, -1);
    }
    const usage = usageOf(outcome);
    if (!usage) return outcome;
    const cost = price ? costOf(price, usage) : 0;
    if (price) this.cost = addCost(this.cost ?? 0, cost);
    for (const budget of this.#budgets()) budget.charge({ tokens: usage.input + usage.output, cost });
    return outcome;
  }

  /** In journal format 1, an agent's budget did not cover the agents that it called. */
  #budgets(): readonly Budget[] {
    const { machine, budgets } = this.#context;
    return machine.isFormat1 ? budgets.slice(-1) : budgets;
  }

  /** The agent's `options.body` is in the words of its own model's provider, which another provider would refuse. */
  #forFallback(model: string, { provider }: ModelSettings): TurnRequest {
    const request = this.#request;
    if (provider === this.#context.machine.model(request.model).provider) return { ...request, model };
    const { body: _, ...options }: JsonObject = request.options ?? {};
    return { ...request, model, options };
  }

  /** Makes room after an overflow and returns it, or returns a `limit` failure if there is nothing left to drop. */
  #shorten(overflow: Failure): Failure {
    const { context_tokens: room, request_tokens: needed } = dataOf(overflow);
    const shortened = this.#transcript.shrink(room && needed && room < needed ? room / needed : 0.5);
    this.shortened += shortened;
    if (shortened > 0) return overflow;
    const advice = `No result of a call is left to drop. Shorten the prompt, or use a model with a larger context and give its size as models.${this.model}.max_context.`;
    return { code: 'limit', message: `${overflow.message}\n${advice}` };
  }
}

function dataOf({ data }: Failure): ModelFailureData {
  return isObject(data) ? data : {};
}

/** How long to wait before a model is asked again, after it has failed `failures` times in this turn. */
export function delayAfter(error: Failure, failures: number, isFormat1 = false): number {
  const { retry_after: asked, partial } = dataOf(error);
  // A request that timed out is paid for, and a model that was too slow to begin will be as slow again. A reply that
  // stalled midway gets one more try.
  if (error.code === 'timeout' && !isFormat1 && !(partial && failures === 1)) return Number.POSITIVE_INFINITY;
  // Quotas are counted by the minute, so the default attempts must outlast one.
  const factor = error.code === 'rate_limited' && !isFormat1 ? 4 : 2;
  return typeof asked === 'number' ? asked : FIRST_DELAY * factor ** (failures - 1);
}
