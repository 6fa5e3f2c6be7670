// Runs the tool calls in a model's reply, and turns their results and failures into text for the model.
import { canonicalJson, isObject, type Json, ownField, type Value } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import { refKey } from '../../plan/reference.ts';
import { MODEL_ARGUMENTS } from '../actions/call.ts';
import { hashToFraction } from '../actions/choice.ts';
import { INITIAL_BRANCH_STATE } from '../branch-state.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { asFailed } from '../exits.ts';
import { isReportedToModel } from '../modifiers/recovery.ts';
import type { Failure } from '../outcome.ts';
import type { Coroutine } from '../scheduler.ts';
import { TaskGroup } from '../task-group.ts';
import { withUndoScope } from '../undo-scope.ts';
import type { WriteGenerations, WriteLedger } from '../write-ledger.ts';
import type { ToolCall, ToolCallResult } from './messages.ts';
import { enforceBudgets } from './spending.ts';
import type { Toolset, ToolsetEntry } from './toolset.ts';
import { validateToolCall } from './toolset.ts';

type AgentCallResult = ToolCallResult & { isPermanent: boolean; isUncertain?: boolean; output?: Value };

/** The numbers of an agent's calls in each `retry`. A call keeps its number, and so its path, across attempts. */
const numbersByRetry = new WeakMap<WriteGenerations, Map<string, number>>();

/** One instance serves one attempt of an agent. */
export class ToolCallRunner {
  readonly #ledger: WriteLedger;
  readonly #toolset: Toolset;
  readonly #agentId: string | undefined;
  readonly #numbers: Map<string, number>;
  /** How often each call was made, keyed by its step and arguments. */
  readonly #callCounts = new Map<string, number>();
  readonly #uncertainCalls = new Set<string>();

  /** `agentId` is given for an agent with `history`, whose calls are kept in the conversation. */
  constructor(ledger: WriteLedger, toolset: Toolset, agentId: string | undefined) {
    const { generations } = ledger;
    this.#ledger = ledger;
    this.#toolset = toolset;
    this.#agentId = agentId;
    this.#numbers = (generations && numbersByRetry.get(generations)) ?? new Map();
    if (generations) numbersByRetry.set(generations, this.#numbers);
  }

  /**
   * Runs the calls of one turn: concurrently if all of them are reads, and otherwise in the order given. Handoffs are
   * not run. `handoff` is the one that will follow, and its result is what the agent that takes over reads.
   */
  *runAll(context: StepContext, toolCalls: ToolCall[], handoff: ToolCall | undefined): Coroutine<AgentCallResult[]> {
    const results: AgentCallResult[] = [];
    const isRead = ({ name }: ToolCall): boolean => isReadTool(this.#toolset.entries.get(name)?.callee);
    const runOne = this.run.bind(this);
    if (toolCalls.length > 1 && toolCalls.every(isRead)) {
      const group = new TaskGroup(context);
      for (const [index, toolCall] of toolCalls.entries()) {
        group.start(function* (member): Coroutine<Value> {
          results[index] = yield* runOne(member, toolCall);
          return undefined;
        });
      }
      yield* group.join();
      return results;
    }
    for (const toolCall of toolCalls) {
      const isHandoff = this.#toolset.entries.get(toolCall.name)?.isHandoff;
      results.push(isHandoff ? handoffResult(toolCall, toolCall === handoff) : yield* runOne(context, toolCall));
    }
    return results;
  }

  *run(context: StepContext, toolCall: ToolCall): Coroutine<AgentCallResult> {
    const { id, name } = toolCall;
    const reject = (problem: string): AgentCallResult => {
      emitEvent(context, { type: 'unfit', name, problem });
      return { id, name, text: problem, isError: true, isPermanent: false };
    };
    const validated = validateToolCall(context.machine.host, this.#toolset, toolCall, context.machine.rounding);
    if (validated.problem !== undefined) return reject(validated.problem);
    const { entry, input } = validated;
    const callKey = `${context.site.path}\n${entry.step.id}\n${canonicalJson(input)}`;
    if (this.#uncertainCalls.has(callKey))
      return reject('The same call may already have had its effect, so it is not made again.');
    const { exchange } = context.machine;
    const work = this.#runStep(context, toolCall, entry, input, callKey);
    if (!exchange) return yield* work;

    const digest = digestOf(entry, input);
    if (digest && (yield* exchange.isUnsettled(context, digest)))
      return reject(
        'The same call is pending from an earlier message, or may have had its effect. It is not made again.',
      );
    const part =
      this.#agentId === undefined ? undefined : { agent: this.#agentId, name, arguments: toolCall.arguments };
    const call = exchange.beginCall({ part, digest });
    // The agent that takes over adds its own text and calls.
    if (entry.isHandoff) exchange.endCall(call, handoffResult(toolCall, true));
    let result: AgentCallResult | undefined;
    try {
      result = yield* work;
      return result;
    } catch (thrown) {
      result = this.#resultOfFailure(context, toolCall, asFailed(thrown).failure);
      throw thrown;
    } finally {
      if (result && !entry.isHandoff) exchange.endCall(call, result);
    }
  }

  *#runStep(
    context: StepContext,
    toolCall: ToolCall,
    { step, callee, isHandoff }: ToolsetEntry,
    input: Json,
    callKey: string,
  ): Coroutine<AgentCallResult> {
    const { id, name } = toolCall;
    const frame = context.frame.nested({ [MODEL_ARGUMENTS]: input });
    const pathSuffix = `[${this.#numberOf(callKey)}]`;
    // An approval before the agent started cannot cover a call that its model has only just chosen.
    const branch = { state: INITIAL_BRANCH_STATE };
    try {
      const output = yield* withUndoScope({ ...context, frame, branch }, (scoped) =>
        scoped.runStep(scoped, step, pathSuffix),
      );
      // A handoff is finished only when its answer is accepted.
      if (!isHandoff) this.#ledger.finishAgentCall();
      // A `fallback` inside the call may have caught the failure of this agent's budget.
      enforceBudgets(context.budgets);
      const text = typeof output === 'string' ? output : JSON.stringify(output ?? null);
      const instructions = callee.kind === 'skill' ? callee.instructions : undefined;
      if (instructions === undefined) return { id, name, text, isError: false, isPermanent: false, output };
      const resultText = text !== instructions ? `\n\nResult:\n${text}` : '';
      return { id, name, text: instructions + resultText, isError: false, isPermanent: true };
    } catch (thrown) {
      const failed = asFailed(thrown);
      if (!isReportedToModel(context, failed)) throw failed;
      const result = this.#resultOfFailure(context, toolCall, failed.failure);
      // If the model tries again, the writes that the failed call completed are reused.
      this.#ledger.allowReuse();
      if (result.isUncertain) this.#uncertainCalls.add(callKey);
      return result;
    }
  }

  #resultOfFailure({ machine }: StepContext, { id, name }: ToolCall, failure: Failure): AgentCallResult {
    const hasUncertainWrite = this.#ledger.current.some(({ isUncertain, isUndone }) => isUncertain && !isUndone);
    const isUncertain = failure.uncertain || (hasUncertainWrite && !machine.isFormat1);
    const text = `Error (${failure.code}): ${failure.message}${isUncertain ? ' The call may have had its effect.' : ''}`;
    return { id, name, text, isError: true, isPermanent: false, isUncertain };
  }

  /** The number that identifies this occurrence of a call in its path, such as the 3 in `search[3]`. */
  #numberOf(callKey: string): number {
    const count = (this.#callCounts.get(callKey) ?? 0) + 1;
    this.#callCounts.set(callKey, count);
    const key = `${count}\n${callKey}`;
    const number = this.#numbers.get(key) ?? this.#numbers.size;
    this.#numbers.set(key, number);
    return number;
  }
}

function isReadTool(callee: Definition | undefined): boolean {
  return callee?.kind === 'tool' && callee.effect === 'read';
}

/**
 * Identifies a call that can have an effect, across the messages of a conversation. Fixed arguments are left out: if
 * one of them held the run's id, no two calls would ever be equal.
 */
function digestOf({ callee, isHandoff }: ToolsetEntry, input: Json): string | undefined {
  if (isHandoff || isReadTool(callee)) return undefined;
  // An argument that has its default value counts as left out.
  const properties = isObject(callee.input) && isObject(callee.input.properties) ? callee.input.properties : {};
  const isDefault = ([field, value]: [string, Json]): boolean => {
    const schema = ownField(properties, field);
    return isObject(schema) && canonicalJson(schema.default) === canonicalJson(value);
  };
  const chosen = isObject(input) ? Object.fromEntries(Object.entries(input).filter((one) => !isDefault(one))) : input;
  const text = `${refKey(callee)}\n${canonicalJson(chosen)}`;
  return [text, `${text.length}${text}`].map((one) => hashToFraction(one).toString(36).slice(2)).join('');
}

function handoffResult({ id, name }: ToolCall, isTaken: boolean): AgentCallResult {
  const text = isTaken ? `The conversation is now with ${name}.` : 'Only the first handoff of a turn is made.';
  return { id, name, text, isError: !isTaken, isPermanent: false };
}
