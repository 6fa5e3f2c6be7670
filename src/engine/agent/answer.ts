import { JsonError, parseJson } from '../../expr/json.ts';
import type { RoundingTest } from '../../expr/number.ts';
import type { Json } from '../../expr/value.ts';
import { type AgentAction, judgeOf } from '../../plan/agent.ts';
import type { Conformed } from '../../schema/conform.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { asFailed, fail } from '../exits.ts';
import type { Host } from '../host.ts';
import type { Task } from '../scheduler.ts';
import { withUndoScope } from '../undo-scope.ts';
import { isReportedToModel } from './feedback.ts';

export type AnswerReview = { accepted: Json; feedback?: undefined } | { feedback: string };

const CODE_FENCE = /^```[a-z]*[ \t]*\r?\n([\s\S]*)```$/i;

/** The value that a model's answer gives, if it has the form that the agent asks for. */
export function parseAnswer(
  host: Pick<Host, 'conform'>,
  { output }: AgentAction,
  written: string,
  rounding?: RoundingTest,
): Conformed {
  const text = written.trim();
  if (text === '') return { ok: false, problem: 'it is empty.' };
  if (output === undefined) return { ok: true, value: text };
  try {
    return host.conform(output, parseJson(CODE_FENCE.exec(text)?.[1] ?? text, 'string', rounding));
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    // Asked for a string, models tend to leave out the quotes.
    const asText = host.conform(output, text);
    return asText.ok ? asText : { ok: false, problem: `it is not JSON. ${error.message}` };
  }
}

/** Looks at a model's answers during one attempt of an agent: first their form, then what the judge makes of them. */
export class AnswerReviewer {
  readonly #action: AgentAction;
  #repairs = 0;
  #judged = 0;

  constructor(action: AgentAction) {
    this.#action = action;
  }

  *examine(context: StepContext, text: string): Task<AnswerReview> {
    const read = parseAnswer(context.machine.host, this.#action, text, context.machine.rounding);
    if (read.ok) return yield* this.#judge(context, read.value);
    if (this.#repairs++ >= this.#action.maxRepairs)
      fail('invalid_output', `The model's answer is invalid: ${read.problem}`);
    emitEvent(context, { type: 'unfit', problem: read.problem });
    return { feedback: `Your answer is invalid: ${read.problem}\nGive the whole answer again, mended.` };
  }

  *#judge(context: StepContext, result: Json): Task<AnswerReview> {
    const judge = judgeOf(this.#action);
    if (!judge) return { accepted: result };
    const frame = context.frame.nested({ result });
    const branch = { preceding: context.branch.preceding };
    try {
      yield* withUndoScope({ ...context, frame, branch }, (region) =>
        region.runStep(region, judge, `#${this.#judged++}`),
      );
      return { accepted: result };
    } catch (thrown) {
      const failed = asFailed(thrown);
      const { message, uncertain } = failed.failure;
      if (uncertain || !isReportedToModel(context, failed)) throw failed;
      if (this.#judged >= (this.#action.judgeMax ?? 1)) {
        throw failed.with({ code: 'limit', message: `The judge accepted none of ${this.#judged} answers: ${message}` });
      }
      return { feedback: `Your answer was not accepted: ${message}\nGive the whole answer again, mended.` };
    }
  }
}
