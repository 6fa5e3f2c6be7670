// The interpreter's entry point. A host creates one `Execution` for each run.
import type { Json, JsonObject, Value } from '../expr/value.ts';
import { type ChatSettings, chatOf, type Definition, type Routine } from '../plan/definition.ts';
import type { Ref } from '../plan/reference.ts';
import { findDefinition } from './actions/call.ts';
import { Budget } from './agent/spending.ts';
import { checkInput, rootFrame, routineFrame, runRoutine } from './block.ts';
import { INITIAL_BRANCH_STATE } from './branch-state.ts';
import { type ChatMessage, HISTORY_FIELD } from './chat/conversation.ts';
import { Exchange, type StoredConversation } from './chat/exchange.ts';
import type { BlockContext } from './context.ts';
import { asFailed } from './exits.ts';
import { Machine, type MachineOptions } from './machine.ts';
import { type Ending, type Failure, failedStepOf, type Outcome } from './outcome.ts';
import type { Coroutine } from './scheduler.ts';
import { CancelScope } from './scheduler.ts';
import { runStep } from './step.ts';
import { UndoScope, withUndoScope } from './undo-scope.ts';

/**
 * If the host's clock goes back by up to this many milliseconds, the run's time stands still until the clock catches
 * up. A larger jump is taken as a correction of the clock and the run follows it, as otherwise all its later sleeps and
 * timeouts would be late by that much.
 */
export const CLOCK_TOLERANCE = 1_000;

export interface ExecutionOptions extends MachineOptions {
  target: Ref;
  input: Json;
  /** The external agent, such as an MCP client, that started the run. Policies treat it as having chosen every call. */
  agent?: string | null;
  /** The stored conversation that the run's input is a message of. */
  conversation?: StoredConversation;
  /** Further names that the target's own expressions can read, such as `case` for an evaluation's scores. */
  names?: JsonObject;
}

/**
 * One run in the interpreter. Each input (`start`, `settle` or `cancel`) advances the run synchronously, until it ends
 * or can only wait for its open requests.
 */
export class Execution {
  ending: Ending | undefined;
  readonly #machine: Machine;
  readonly #cancelScope = new CancelScope();
  readonly #target: Definition;
  readonly #input: Json;
  readonly #agent: string | null;
  readonly #budget: Budget;
  readonly #conversation: StoredConversation | undefined;
  readonly #names: JsonObject | undefined;

  constructor(start: ExecutionOptions) {
    this.#machine = new Machine(start);
    this.#target = findDefinition(this.#machine, start.target);
    this.#input = start.input;
    this.#agent = start.agent ?? null;
    this.#conversation = start.conversation;
    this.#names = start.names;
    this.#budget = new Budget('run', { cost: start.plan.settings.limits.costPerRun });
  }

  /** What the run's models have cost so far. A model without a price counts as free. */
  get cost(): number {
    return this.#budget.spent.cost;
  }

  get now(): number {
    return this.#machine.now;
  }

  /** Whether the run has ended, or only waits for a person, an event or a distant time. */
  get isIdle(): boolean {
    return this.#machine.isIdle;
  }

  start(): void {
    this.#machine.scheduler.spawn(this.#main());
    this.#drain();
  }

  /** Gives the outcome of an open request, at the time `at`. Throws if no request with that key is open. */
  settle(key: string, outcome: Outcome, at: number): void {
    this.#machine.settle(key, outcome);
    this.#advance(at);
  }

  get isFormat1(): boolean {
    return this.#machine.isFormat1;
  }

  /** Switches from the rules of journal format 1 to the current ones, starting with the next input. */
  upgrade(): void {
    this.#machine.isFormat1 = false;
  }

  /**
   * Cancels the run. Calls in flight finish first, and then the `undo` and `finally` steps run. Each further
   * cancellation ends the waits that those steps have open.
   */
  cancel(at: number): void {
    if (!this.#cancelScope.isStopped) this.#cancelScope.stop('gently');
    else if (!this.#machine.isFormat1) for (const wait of this.#machine.waits) wait.stop('gently');
    this.#advance(at);
  }

  #advance(at: number): void {
    const { now } = this.#machine;
    if (at > now || at < now - CLOCK_TOLERANCE) this.#machine.now = at;
    this.#machine.stepsSinceInput = 0;
    this.#machine.effortSinceInput = 0;
    this.#drain();
  }

  #drain(): void {
    const machine = this.#machine;
    machine.scheduler.drain();
    if (!machine.exchange || this.ending || !machine.isIdle) return;
    machine.exchange.onIdle();
    machine.scheduler.drain();
  }

  *#main(): Coroutine<void> {
    let ending: Ending;
    try {
      const output = yield* withUndoScope(this.#rootContext(), (context) => this.#runTarget(context));
      ending = { status: 'completed', output: output ?? null };
    } catch (thrown) {
      const error = appendUndoFailures(asFailed(thrown).failure);
      ending = { status: this.#cancelScope.isStopped ? 'cancelled' : 'failed', error };
    }
    try {
      if (this.#machine.exchange) yield* this.#machine.exchange.finish(ending.status);
    } catch (thrown) {
      if (ending.status === 'completed') ending = { status: 'failed', error: asFailed(thrown).failure };
    }
    this.ending = ending;
  }

  *#runTarget(context: BlockContext): Coroutine<Value> {
    const target = this.#target;
    const chat = chatOf(target);
    if (chat) return yield* this.#runChat(context, target as Routine, chat);
    const frame = this.#names && context.frame.withBindings(this.#names);
    const output = yield* 'body' in target
      ? runRoutine(context, target, checkInput(this.#machine, target, this.#input), frame)
      : runStep(context, {
          id: target.name,
          action: { kind: 'call', target: context.definition, with: { t: 'name', name: 'input' } },
        });
    context.cancelScope.throwIfStopped();
    return output;
  }

  *#runChat(context: BlockContext, target: Routine, chat: ChatSettings): Coroutine<Value> {
    const machine = this.#machine;
    const { [HISTORY_FIELD]: history = [], ...given } = this.#input as JsonObject;
    const input = checkInput(machine, target, given) as JsonObject;
    const exchange = new Exchange(context, chat, this.#conversation, history as ChatMessage[]);
    machine.exchange = exchange;
    yield* exchange.begin(context, input.message as string);
    const frame = routineFrame(machine, target, input);
    const output = yield* runRoutine(context, target, input, frame);
    context.cancelScope.throwIfStopped();
    yield* exchange.complete({ ...context, frame }, output);
    return output;
  }

  #rootContext(): BlockContext {
    return {
      machine: this.#machine,
      runStep,
      definition: { kind: this.#target.kind, name: this.#target.name },
      caller: { workflow: null, agent: this.#agent, rationale: null },
      frame: rootFrame(this.#machine, this.#input),
      cancelScope: this.#cancelScope,
      undoScope: new UndoScope(),
      addressPrefix: '',
      pathPrefix: '',
      depth: 0,
      deadlines: [],
      locks: [],
      branch: { state: INITIAL_BRANCH_STATE },
      ledger: undefined,
      finallyScopes: [],
      budgets: [this.#budget],
      handedOver: undefined,
      countsSteps: true,
    };
  }
}

function appendUndoFailures(failure: Failure): Failure {
  const lines = (failure.failedUndos ?? []).map((undo) => `Then ${failedStepOf(undo)} failed too: ${undo.message}`);
  return { ...failure, message: [failure.message, ...lines].join('\n') };
}
