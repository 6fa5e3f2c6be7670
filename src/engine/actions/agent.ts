// The `agent` step: builds the prompt, then alternates between calling the model and running the calls it asks for.
import { isObject, type Json, type Value } from '../../expr/value.ts';
import type { AgentAction } from '../../plan/agent.ts';
import { AnswerReviewer, failureOfReply } from '../agent/answer.ts';
import { Conversation } from '../agent/conversation.ts';
import { type ModelRequest, type PromptMessage, type Reply, TRANSIENT_FAILURES } from '../agent/messages.ts';
import { ToolCallRunner } from '../agent/tool-calls.ts';
import { STOP_PREFIX, type Toolset, toolsetOf } from '../agent/toolset.ts';
import { emitEvent, evaluateExpr, evaluateText, type StepContext } from '../context.ts';
import { Failed, fail } from '../exits.ts';
import type { Failure } from '../outcome.ts';
import { awaitTimer, createRequest, sendRequest } from '../requests.ts';
import type { Coroutine } from '../scheduler.ts';
import { countStep, pauseRun } from '../step-limits.ts';
import { type WriteLedger, withLedger } from '../write-ledger.ts';

/** Runs an agent turn by turn, until one of the model's answers is accepted. */
export function runAgent(outer: StepContext, action: AgentAction): Coroutine<Value> {
  const purpose = { kind: 'agent', step: outer.site.address } as const;
  return withLedger(withOwnInput(outer, action), purpose, (context) => runTurns(context, action));
}

function* runTurns(context: StepContext & { ledger: WriteLedger }, action: AgentAction): Coroutine<Value> {
  const { model, options, maxTurns = Number.POSITIVE_INFINITY, maxTokens = Number.POSITIVE_INFINITY } = action;
  const toolset = toolsetOf(context.machine.plan, action);
  const { system, reminder, opening } = buildPrompt(context, action, toolset);
  const conversation = new Conversation(action.maxContext, system + toolset.text + (reminder ?? ''));
  for (const message of opening) conversation.addMessage(message);
  const { messages } = conversation;
  const runner = new ToolCallRunner(context.ledger, toolset);
  const reviewer = new AnswerReviewer(action);
  let tokensUsed = 0;

  for (let turn = 1; ; turn++) {
    if (countStep(context)) yield* pauseRun(context);
    const shortened = conversation.trimToBudget();
    const request = { model, options, system, messages, functions: toolset.functions };
    // The first turn needs no reminder, as the constraints are in the system prompt just before it.
    const reply = yield* callModel(context, turn > 1 ? { ...request, reminder } : request);
    const { text, tokens } = reply;
    const toolCalls = reply.calls.map(({ name, arguments: given }) => ({ name, arguments: given }));
    emitEvent(context, {
      type: 'replied',
      turn,
      model,
      text,
      proposals: toolCalls,
      tokens,
      ...(shortened > 0 && { shortened }),
    });
    tokensUsed += tokens.input + tokens.output;
    if (tokensUsed > maxTokens) fail('limit', `The agent used ${tokensUsed} tokens, and max_tokens is ${maxTokens}.`);
    const failure = failureOfReply(reply);
    if (failure) fail(failure.code, failure.message);
    conversation.addReply(reply);

    const review = reply.calls.length === 0 ? yield* reviewer.review(context, text) : undefined;
    // The judge makes its writes again for each answer, so they must not be reused.
    context.ledger.finishAgentCall();
    if (review && review.feedback === undefined) return review.accepted;
    // The calls of the last turn are not run, because the model would never see their results.
    if (turn >= maxTurns) fail('limit', `The agent had no accepted answer after ${turn} turns, which is max_turns.`);
    if (review) conversation.addMessage({ role: 'user', content: review.feedback });
    else conversation.addResults(yield* runner.runAll(withAgentAsCaller(context, text), reply.calls));
  }
}

/** An inline agent that has `with` reads that value as `input`. */
function withOwnInput(context: StepContext, action: AgentAction): StepContext {
  if (!action.with) return context;
  const describeInput = (): string => `Invalid input for the agent in ${context.site.step.id}`;
  const input = context.machine.conform(
    action.input,
    evaluateExpr(context, action.with),
    'invalid_input',
    describeInput,
  );
  return { ...context, frame: context.frame.withBindings({ input }) };
}

/** Tells policies that this agent chose the calls. `rationale` is the text that the model wrote beside them. */
function withAgentAsCaller(context: StepContext, rationale: string): StepContext {
  const { definition, site } = context;
  const agent = definition.kind === 'agent' ? definition.name : site.step.id;
  return { ...context, caller: { ...context.caller, agent, rationale } };
}

/** The text that the author gives the model. `reminder` repeats the constraints on every later turn. */
interface Prompt {
  system: string;
  reminder: string | undefined;
  opening: PromptMessage[];
}

function buildPrompt(context: StepContext, action: AgentAction, toolset: Toolset): Prompt {
  const { instructions, constraints, output } = action;
  const rules = constraints?.map((constraint) => `- ${evaluateText(context, constraint)}`).join('\n');
  const reminder = rules && `These constraints always hold:\n${rules}`;
  const system = [
    instructions && evaluateText(context, instructions).trimEnd(),
    reminder,
    output !== undefined &&
      `Give your final answer as JSON alone, with no other text. It must fit this JSON Schema:\n${JSON.stringify(output)}`,
    toolset.functions.length === 0 && `If you cannot do the task, answer only "${STOP_PREFIX}" followed by the reason.`,
  ];
  return { system: system.filter((part) => part).join('\n\n'), reminder, opening: openingMessages(context, action) };
}

function openingMessages(context: StepContext, { prompt }: AgentAction): PromptMessage[] {
  const value: Json = prompt
    ? (evaluateExpr(context, prompt) ?? '')
    : JSON.stringify(context.frame.name('input') ?? null);
  return Array.isArray(value) ? (value as PromptMessage[]) : [{ role: 'user', content: String(value) }];
}

const FIRST_DELAY = 1_000;
/** A longer delay means that the quota is used up. The call then fails, so that a person or a fallback can react. */
const LONGEST_DELAY = 3_600_000;

/** Calls the model, and retries transient failures. The delays are timers of the run, so they survive a restart. */
function* callModel(context: StepContext, request: ModelRequest): Coroutine<Reply> {
  for (let attempt = 1; ; attempt++) {
    const outcome = yield* sendRequest(
      context,
      createRequest(context, 'model', { kind: 'model', modelRequest: request }),
    );
    if (!outcome.error) return outcome.value as Reply;
    const { error } = outcome;
    const pause = retryAfterOf(error) ?? FIRST_DELAY * 2 ** (attempt - 1);
    const attempts = context.machine.plan.settings.models[request.model]?.attempts ?? 1;
    if (attempt >= attempts || !TRANSIENT_FAILURES.includes(error.code) || pause > LONGEST_DELAY)
      throw new Failed(error);
    emitEvent(context, { type: 'retrying', attempt: attempt + 1, delay: pause, error });
    yield* awaitTimer(context, 'retry', pause);
  }
}

function retryAfterOf({ data }: Failure): number | undefined {
  return isObject(data) && typeof data.retry_after === 'number' ? data.retry_after : undefined;
}
