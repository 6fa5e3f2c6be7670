import { EvaluationBudget, sizeProblemWithin } from '../expr/budget.ts';
import { ExpressionError } from '../expr/error.ts';
import { type EvaluationScope, evaluateWithin } from '../expr/evaluate.ts';
import { type RoundingTest, roundingInFormat1, roundingOf } from '../expr/number.ts';
import type { Expr } from '../expr/tree.ts';
import type { Json, JsonObject, Value } from '../expr/value.ts';
import type { Plan } from '../plan/plan.ts';
import type { Schema } from '../plan/reference.ts';
import { fail } from './exits.ts';
import type { Host, HostRequest } from './host.ts';
import type { Outcome } from './outcome.ts';
import { Scheduler, type Stoppable } from './scheduler.ts';

/** What expressions read as `run`. */
export type RunMetadata = { id: string; key: string | null; started_at: string; actor: string };

export interface MachineOptions {
  plan: Plan;
  host: Host;
  vars: JsonObject;
  run: RunMetadata;
  /** When the run started, in milliseconds since 1970. */
  now: number;
  /** The run's journal begins in format 1. See `Machine.isFormat1`. */
  isFormat1?: boolean;
}

/** The state that all steps of one run share. */
export class Machine {
  readonly plan: Plan;
  readonly host: Host;
  readonly vars: JsonObject;
  readonly run: RunMetadata;
  readonly scheduler = new Scheduler();
  /** The time of the latest input. The interpreter has no other clock. */
  now: number;
  stepsTaken = 0;
  stepsSinceInput = 0;
  /** The effort of the expressions and checks since the latest input, as `EvaluationBudget` counts it. */
  effortSinceInput = 0;
  /**
   * Set while a journal of format 1 is replayed. Its entries were made under other rules for retries, locks and holds,
   * and must lead to the same requests again. Today's rules hold from the first newer entry on.
   */
  isFormat1: boolean;
  /** The open requests that a second cancellation ends, even inside a cleanup. */
  readonly waits = new Set<Stoppable>();
  undosRegistered = 0;
  readonly #pending = new Map<string, (outcome: Outcome) => void>();

  constructor({ plan, host, vars, run, now, isFormat1 = false }: MachineOptions) {
    this.plan = plan;
    this.host = host;
    this.vars = vars;
    this.run = run;
    this.now = now;
    this.isFormat1 = isFormat1;
  }

  open(request: HostRequest, onOutcome: (outcome: Outcome) => void): void {
    this.#pending.set(request.key, onOutcome);
    this.host.open(request);
  }

  /** Says whether it is a call that is known never to have begun. */
  withdraw(request: HostRequest): boolean {
    return this.#pending.delete(request.key) && this.host.withdraw(request) === true && request.kind === 'call';
  }

  settle(key: string, outcome: Outcome): void {
    const onOutcome = this.#pending.get(key);
    if (!onOutcome) throw new Error(`The run is not waiting for "${key}".`);
    this.#pending.delete(key);
    onOutcome(outcome);
  }

  get rounding(): RoundingTest {
    return this.isFormat1 ? roundingInFormat1 : roundingOf;
  }

  evaluate(expr: Expr, scope: EvaluationScope): Value {
    const { expressionWork, valueBytes } = this.plan.settings.limits;
    const budget = new EvaluationBudget(expressionWork, valueBytes, this.rounding);
    try {
      return evaluateWithin(expr, scope, budget);
    } catch (error) {
      if (error instanceof ExpressionError) fail(error.code, error.message);
      throw error;
    } finally {
      this.effortSinceInput += budget.effort;
    }
  }

  /** For a value about to be read whole. `for_each` and `parallel` gather results that no expression has measured. */
  checkSize<V extends Value>(value: V, describe: () => string): V {
    const budget = new EvaluationBudget(0, this.plan.settings.limits.valueBytes);
    const excess = sizeProblemWithin(value, budget);
    this.effortSinceInput += budget.effort;
    return excess ? fail('limit', `${describe()}: ${excess}. See limits.value_bytes in tenon.yaml.`) : value;
  }

  /** The value with its defaults filled in. `what` names it in the failure. */
  conform(schema: Schema | undefined, value: Value, code: string, describe: () => string): Json {
    this.checkSize(value, describe);
    if (schema === undefined) return value ?? null;
    const checked = this.host.conform(schema, value ?? null);
    return checked.ok ? checked.value : fail(code, `${describe()}: ${checked.problem}`);
  }
}
