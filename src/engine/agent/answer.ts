// Decides what a model's reply means: a valid answer, an answer to correct, or a failure of the agent.
import { JsonError, parseJson } from '../../expr/json.ts';
import { isObject, type Json, type Value } from '../../expr/value.ts';
import { type AgentAction, judgeOf } from '../../plan/agent.ts';
import type { Schema } from '../../plan/reference.ts';
import type { SchemaResult } from '../../schema/validate.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { asFailed, fail } from '../exits.ts';
import type { Host } from '../host.ts';
import type { Machine } from '../machine.ts';
import { isReportedToModel } from '../modifiers/recovery.ts';
import type { Failure } from '../outcome.ts';
import type { Coroutine } from '../scheduler.ts';
import { withUndoScope } from '../undo-scope.ts';
import type { Reply } from './messages.ts';
import { enforceBudgets } from './spending.ts';
import { STOP_FUNCTION, STOP_PREFIX } from './toolset.ts';

export type AnswerReview = { accepted: Json; feedback?: undefined } | { feedback: string };

const CODE_FENCE = /^```[a-z]*[ \t]*\r?\n([\s\S]*)```$/i;

/** The part of the system prompt that asks for an answer of a given shape. */
export function outputInstruction(output: Schema): string {
  return `Give your final answer as JSON alone, with no other text. It must fit this JSON Schema:\n${JSON.stringify(output)}`;
}

/** Parses a model's answer, and validates it against the agent's `output` schema if there is one. */
export function parseAnswer(
  host: Pick<Host, 'conform'>,
  { output }: Pick<AgentAction, 'output'>,
  rawText: string,
  rules?: Pick<Machine, 'rounding' | 'isFormat1'>,
): SchemaResult {
  const text = rawText.trim();
  if (text === '') return { ok: false, problem: 'it is empty.' };
  if (output === undefined) return { ok: true, value: text };
  try {
    return host.conform(output, parseJson(CODE_FENCE.exec(text)?.[1] ?? text, 'string', rules?.rounding));
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    // Models tend to leave out the quotes when they are asked for a JSON string.
    const asText = host.conform(output, text);
    if (asText.ok) return asText;
    const fenced = rules?.isFormat1 ? undefined : onlyFencedBlock(text);
    if (fenced !== undefined && fenced !== text) return parseAnswer(host, { output }, fenced, rules);
    return { ok: false, problem: `it is not JSON. ${error.message}` };
  }
}

/** The code block in a text, with its fences. If there are several, it is unclear which is the answer. */
function onlyFencedBlock(text: string): string | undefined {
  const start = text.search(/^```/m);
  const hasOne = start >= 0 && text.match(/^```/gm)?.length === 2;
  return hasOne ? text.slice(start, text.lastIndexOf('\n```') + 4) : undefined;
}

/**
 * Reviews a model's answers during one attempt of an agent: first against the schema, then with the agent's `judge`.
 */
export class AnswerReviewer {
  readonly #action: AgentAction;
  #repairs = 0;
  #judgedCount = 0;

  constructor(action: AgentAction) {
    this.#action = action;
  }

  *review(context: StepContext, text: string): Coroutine<AnswerReview> {
    const parsed = parseAnswer(context.machine.host, this.#action, text, context.machine);
    if (parsed.ok) return yield* this.#judge(context, parsed.value);
    if (this.#repairs++ >= this.#action.maxRepairs)
      fail('invalid_output', `The model's answer is invalid: ${parsed.problem}`);
    emitEvent(context, { type: 'unfit', problem: parsed.problem });
    return { feedback: `Your answer is invalid: ${parsed.problem}\nGive the whole answer again, mended.` };
  }

  /** Reviews the answer of an agent that this one handed over to. */
  *reviewHandoff(context: StepContext, answer: Value): Coroutine<AnswerReview> {
    const describe = (): string => 'The answer of the agent that took over is invalid';
    const result = context.machine.conform(this.#action.output, answer, 'invalid_output', describe);
    const review = yield* this.#judge(context, result);
    if (review.feedback === undefined) return review;
    // This agent's model has not seen the answer that it is asked to mend.
    return { feedback: `The agent that took over answered for you: ${JSON.stringify(result)}\n${review.feedback}` };
  }

  *#judge(context: StepContext, result: Json): Coroutine<AnswerReview> {
    const judge = judgeOf(this.#action);
    if (!judge) return { accepted: result };
    const frame = context.frame.nested({ result });
    const branch = { state: context.branch.state };
    try {
      yield* withUndoScope({ ...context, frame, branch }, (scoped) =>
        scoped.runStep(scoped, judge, `#${this.#judgedCount++}`),
      );
      enforceBudgets(context.budgets);
      return { accepted: result };
    } catch (thrown) {
      const failed = asFailed(thrown);
      const { message, uncertain } = failed.failure;
      if (uncertain || !isReportedToModel(context, failed)) throw failed;
      if (this.#judgedCount >= (this.#action.judgeMax ?? 1)) {
        throw failed.with({
          code: 'limit',
          message: `The judge accepted none of ${this.#judgedCount} answers: ${message}`,
        });
      }
      return { feedback: `Your answer was not accepted: ${message}\nGive the whole answer again, mended.` };
    }
  }
}

/** The failure that a reply ends its agent with, if the model refused, was cut off or gave up. */
export function failureOfReply({ finish, text, calls }: Reply): Failure | undefined {
  if (finish === 'refused') return { code: 'refused', message: `The model refused. ${text}`.trim() };
  if (finish === 'cut_off') {
    const message = "The model's reply was cut off. Raise max_output_tokens under options, or ask for less.";
    return { code: 'cut_off', message };
  }
  const stop = calls.find(({ name }) => name === STOP_FUNCTION.name);
  if (stop) return gaveUp(stopReasonOf(stop.arguments) || text);
  const trimmed = text.trim();
  return calls.length === 0 && trimmed.startsWith(STOP_PREFIX)
    ? gaveUp(trimmed.slice(STOP_PREFIX.length).trim())
    : undefined;
}

function gaveUp(reason: string): Failure {
  return { code: 'gave_up', message: reason || 'The agent gave no reason.' };
}

/** The agent stops in any case, so arguments that are not valid JSON are used as the reason unchanged. */
function stopReasonOf(text: string): string {
  try {
    const given: unknown = JSON.parse(text);
    return isObject(given) && typeof given.reason === 'string' ? given.reason : '';
  } catch {
    return text;
  }
}
