// Hands an agent's conversation to another agent, whose answer becomes the first agent's answer.
import type { Json, Value } from '../../expr/value.ts';
import type { AgentAction } from '../../plan/agent.ts';
import type { StepContext } from '../context.ts';
import { asFailed, fail } from '../exits.ts';
import type { Coroutine } from '../scheduler.ts';
import { withUndoScope } from '../undo-scope.ts';
import type { WriteLedger } from '../write-ledger.ts';
import type { AnswerReview } from './answer.ts';
import type { Message } from './messages.ts';

/** What an agent passes to the agent that takes over. */
export interface Handover {
  /** The messages of this run so far. */
  messages: readonly Message[];
  history: AgentAction['history'];
  /** Whether the answer would have gone to the user as it was written. */
  isSpoken: boolean;
}

/** Leaves out the caller's system messages, and its reasoning, whose signature is void under other instructions. */
export function messagesToHandOver(messages: readonly Message[]): Message[] {
  return messages
    .filter(({ role }) => role !== 'system')
    .map((one) => (one.role === 'model' ? { ...one, reply: { ...one.reply, echo: undefined } } : one));
}

/**
 * Makes the call and reviews its answer. An answer that is sent back counts as a failed call: its steps are undone, and
 * its other writes are reused, since an agent that takes over again does not know that it has made them.
 */
export function* handOff(
  context: StepContext & { ledger: WriteLedger },
  call: (context: StepContext) => Coroutine<{ isError: boolean; text: string; output?: Value }>,
  review: (context: StepContext, answer: Value) => Coroutine<AnswerReview>,
): Coroutine<AnswerReview> {
  let feedback: string | undefined;
  try {
    const accepted = yield* withUndoScope(context, function* (scoped): Coroutine<Value> {
      const result = yield* call(scoped);
      context.ledger.allowReuse();
      const answer = result.isError ? { feedback: result.text } : yield* review(scoped, result.output);
      context.ledger.finishAgentCall();
      if (answer.feedback === undefined) return answer.accepted;
      feedback = answer.feedback;
      return fail('check', feedback);
    });
    return { accepted: accepted as Json };
  } catch (thrown) {
    if (feedback === undefined || asFailed(thrown).failure.failedUndos) throw thrown;
    return { feedback };
  }
}
