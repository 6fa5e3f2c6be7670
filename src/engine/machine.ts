// The state that all the steps of one run share: its plan, clock, counters and open requests.
import { EvaluationBudget, sizeProblemWithin } from '../expr/budget.ts';
import { ExpressionError } from '../expr/error.ts';
import { type EvaluationScope, evaluateWithin } from '../expr/evaluate.ts';
import { type RoundingTest, roundingInFormat1, roundingOf } from '../expr/number.ts';
import type { Expr } from '../expr/tree.ts';
import type { Json, JsonObject, Value } from '../expr/value.ts';
import { type ModelSettings, modelIn } from '../plan/model.ts';
import type { Plan } from '../plan/plan.ts';
import type { Schema } from '../plan/reference.ts';
import type { Exchange } from './chat/exchange.ts';
import { fail } from './exits.ts';
import type { Host, HostRequest } from './host.ts';
import type { Outcome } from './outcome.ts';
import { isLongWait } from './requests.ts';
import { Scheduler, type Stoppable } from './scheduler.ts';

/** What expressions read as `run`. A run that began in journal format 1 has no `user`, as it may pass `run` on whole. */
export type RunMetadata = { id: string; key: string | null; started_at: string; actor: string; user?: string };

export interface MachineOptions {
  plan: Plan;
  host: Host;
  vars: JsonObject;
  /** The environment that the run is in, which may replace models. */
  environment: string | null;
  run: RunMetadata;
  /** When the run started, in milliseconds since 1970. */
  now: number;
  /** Whether the run's journal begins in format 1. See `Machine.isFormat1`. */
  isFormat1?: boolean;
}

export class Machine {
  readonly plan: Plan;
  readonly host: Host;
  readonly vars: JsonObject;
  readonly environment: string | null;
  readonly run: RunMetadata;
  readonly scheduler = new Scheduler();
  /** The time of the latest input. The interpreter has no other clock. */
  now: number;
  stepsTaken = 0;
  stepsSinceInput = 0;
  /** The work done by expressions and size checks since the latest input, in the units of `Budget`. */
  effortSinceInput = 0;
  /**
   * True while a journal of format 1, the first version of the journal, is replayed. Its entries were made under
   * different rules for retries, locks and policy approvals, and must lead to the same requests again. The current
   * rules apply from the first newer entry on.
   */
  isFormat1: boolean;
  /** The open requests that a second cancellation ends, even inside a cleanup. */
  readonly waits = new Set<Stoppable>();
  undosRegistered = 0;
  /** Set if the run is of a definition that has `chat`. */
  exchange: Exchange | undefined;
  readonly #pending = new Map<string, { request: HostRequest; onOutcome(outcome: Outcome): void }>();

  constructor({ plan, host, vars, environment, run, now, isFormat1 = false }: MachineOptions) {
    this.plan = plan;
    this.host = host;
    this.vars = vars;
    this.environment = environment;
    this.run = run;
    this.now = now;
    this.isFormat1 = isFormat1;
  }

  open(request: HostRequest, onOutcome: (outcome: Outcome) => void): void {
    this.#pending.set(request.key, { request, onOutcome });
    this.host.open(request);
  }

  /** Withdraws an open request, and returns whether it was a call that is known never to have started. */
  withdraw(request: HostRequest): boolean {
    return this.#pending.delete(request.key) && this.host.withdraw(request) === true && request.kind === 'call';
  }

  settle(key: string, outcome: Outcome): void {
    const onOutcome = this.#pending.get(key)?.onOutcome;
    if (!onOutcome) throw new Error(`The run is not waiting for "${key}".`);
    this.#pending.delete(key);
    onOutcome(outcome);
  }

  /** Whether nothing more will happen in the run until a person, an event or a distant time comes. */
  get isIdle(): boolean {
    for (const { request } of this.#pending.values()) if (!isLongWait(request, this.now)) return false;
    return true;
  }

  model(name: string): ModelSettings {
    return modelIn(this.plan.settings.models, name, this.environment);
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

  /**
   * Fails if a value is larger than `limits.value_bytes`. Call it before a value is validated or serialised, because
   * `for_each` and `parallel` collect results whose total size no expression has measured.
   */
  checkSize<V extends Value>(value: V, describe: () => string): V {
    const budget = new EvaluationBudget(0, this.plan.settings.limits.valueBytes);
    const excess = sizeProblemWithin(value, budget);
    this.effortSinceInput += budget.effort;
    return excess ? fail('limit', `${describe()}: ${excess}. See limits.value_bytes in tenon.yaml.`) : value;
  }

  /**
   * Validates a value and returns it with its defaults filled in. `describe` names the value in the failure's message.
   */
  conform(schema: Schema | undefined, value: Value, code: string, describe: () => string): Json {
    this.checkSize(value, describe);
    if (schema === undefined) return value ?? null;
    const checked = this.host.conform(schema, value ?? null);
    return checked.ok ? checked.value : fail(code, `${describe()}: ${checked.problem}`);
  }
}
