// What models' replies cost, and the budgets that limit an agent's or a run's tokens and cost.
import { isObject } from '../../expr/value.ts';
import type { ModelSettings, Price } from '../../plan/model.ts';
import { fail } from '../exits.ts';
import type { Outcome } from '../outcome.ts';
import type { ModelFailureData, Reply, TokenUsage } from './messages.ts';

export interface Spending {
  tokens: number;
  cost: number;
}

/** Adds two costs. Rounding keeps a sum of decimal prices from passing a limit that it only reaches. */
export function addCost(a: number, b: number): number {
  return Math.round((a + b) * 1e12) / 1e12;
}

export function costOf(price: Price, { input, output, cached = 0, cacheWrite = 0 }: TokenUsage): number {
  const plain = Math.max(0, input - cached - cacheWrite);
  const inputCost = plain * price.input + cached * price.cachedInput + cacheWrite * price.cacheWrite;
  return addCost(inputCost / 1e6, (output * price.output) / 1e6);
}

/** The tokens that a request used. A request that failed may have used some too. */
export function usageOf(outcome: Outcome): TokenUsage | undefined {
  if (!outcome.error) return (outcome.value as Reply).tokens;
  const { data } = outcome.error;
  return isObject(data) ? (data as ModelFailureData).tokens : undefined;
}

/** What a request cost, or undefined if its model has no price or counted no tokens. */
export function costOfOutcome({ price }: ModelSettings, outcome: Outcome): number | undefined {
  const usage = price && usageOf(outcome);
  return usage && costOf(price, usage);
}

/** The spending of one agent, including the agents that it calls, or of a whole run. */
export class Budget {
  readonly spent: Spending = { tokens: 0, cost: 0 };
  /** Why the agent must end. It is set when this budget, or one around it, has stopped a request or a reply. */
  exhausted: string | undefined;
  /** The estimated input of the requests in flight, so that agents in parallel cannot each take the same remainder. */
  readonly #reserved: Spending = { tokens: 0, cost: 0 };
  readonly owner: 'agent' | 'run';
  readonly #max: Partial<Spending>;

  constructor(owner: 'agent' | 'run', max: Partial<Spending>) {
    this.owner = owner;
    this.#max = max;
  }

  /** Why the budget cannot afford a request whose input is about `next`, if it cannot. */
  problemBefore(next: Spending): string | undefined {
    for (const unit of UNITS) {
      const [used, max] = [addCost(this.spent[unit], this.#reserved[unit]), this.#max[unit]];
      if (max === undefined || addCost(used, next[unit]) < max) continue;
      return `${this.#describe(unit, used)}, its next request needs at least ${next[unit]} more, and ${this.#settingOf(unit)} is ${max}.`;
    }
    return undefined;
  }

  /** How the budget has been exceeded, if it has. */
  problemAfter(): string | undefined {
    for (const unit of UNITS) {
      const [used, max] = [this.spent[unit], this.#max[unit]];
      if (max === undefined || used <= max) continue;
      return `${this.#describe(unit, used)}, and ${this.#settingOf(unit)} is ${max}.`;
    }
    return undefined;
  }

  /** Sets aside the input of a request, or with `sign` -1 gives it back. */
  reserve(input: Spending, sign: 1 | -1): void {
    add(this.#reserved, input, sign);
  }

  charge(spending: Spending): void {
    add(this.spent, spending, 1);
  }

  #describe(unit: keyof Spending, used: number): string {
    return `The ${this.owner} ${unit === 'tokens' ? `used ${used} tokens` : `cost ${used}`}`;
  }

  #settingOf(unit: keyof Spending): string {
    return this.owner === 'run' ? 'limits.cost_per_run' : `max_${unit}`;
  }
}

/**
 * Fails if one of the budgets, which are listed outermost first, has a problem. Every agent within that budget then
 * ends too. The run itself may go on, since its `fallback` may need no model or a cheaper one.
 */
export function enforceBudgets(budgets: readonly Budget[], problemOf?: (budget: Budget) => string | undefined): void {
  for (const [index, budget] of budgets.entries()) {
    const problem = budget.exhausted ?? problemOf?.(budget);
    if (problem === undefined) continue;
    for (const inner of budgets.slice(index)) if (inner.owner === 'agent') inner.exhausted ??= problem;
    fail('limit', problem);
  }
}

export function isOverBudget(budgets: readonly Budget[]): boolean {
  return budgets.some(({ exhausted }) => exhausted !== undefined);
}

const UNITS = ['tokens', 'cost'] as const;

function add(total: Spending, { tokens, cost }: Spending, sign: 1 | -1): void {
  total.tokens += sign * tokens;
  total.cost = addCost(total.cost, sign * cost);
}
