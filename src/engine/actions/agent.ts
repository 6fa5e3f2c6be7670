// The `agent` step: builds the prompt, then alternates between calling the model and running the calls it asks for.
import type { Json, Value } from '../../expr/value.ts';
import type { AgentAction } from '../../plan/agent.ts';
import { DEFAULT_MAX_CONTEXT } from '../../plan/agent.ts';
import type { Schema } from '../../plan/reference.ts';
import { AnswerReviewer, failureOfReply, outputInstruction } from '../agent/answer.ts';
import { Conversation } from '../agent/conversation.ts';
import { handOff, messagesToHandOver } from '../agent/handoff.ts';
import type { Message, ModelRequest, PromptMessage, Reply } from '../agent/messages.ts';
import { ModelTurn } from '../agent/model-turn.ts';
import { Budget } from '../agent/spending.ts';
import { ToolCallRunner } from '../agent/tool-calls.ts';
import { STOP_PREFIX, type Toolset, toolsetOf } from '../agent/toolset.ts';
import { emitEvent, evaluateExpr, evaluateText, type StepContext } from '../context.ts';
import { fail } from '../exits.ts';
import type { Coroutine } from '../scheduler.ts';
import { countStep, pauseRun } from '../step-limits.ts';
import { type WriteLedger, withLedger } from '../write-ledger.ts';

/** Runs an agent turn by turn, until one of the model's answers is accepted. */
export function runAgent(outer: StepContext, action: AgentAction): Coroutine<Value> {
  const purpose = { kind: 'agent', step: outer.site.address } as const;
  return withLedger(withOwnInput(outer, action), purpose, (context) => runTurns(context, action));
}

function* runTurns(outer: StepContext & { ledger: WriteLedger }, action: AgentAction): Coroutine<Value> {
  const { model, options, maxTurns = Number.POSITIVE_INFINITY } = action;
  const budget = new Budget('agent', { tokens: action.maxTokens, cost: action.maxCost });
  const context = { ...outer, budgets: [...outer.budgets, budget], handedOver: undefined };
  const toolset = toolsetOf(context.machine.plan, action);
  const { system, reminder, output } = buildPrompt(context, action, toolset);
  const conversation = new Conversation(maxContextOf(context, action), system + toolset.text + (reminder ?? ''));
  for (const message of openingMessages(outer, action)) conversation.addEarlier(message);
  const { messages } = conversation;
  const request = {
    model,
    options,
    system,
    messages,
    openingLength: messages.length,
    functions: toolset.functions,
    output,
  };
  const runner = new ToolCallRunner(context.ledger, toolset);
  const reviewer = new AnswerReviewer(action);

  for (let turn = 1; ; turn++) {
    if (countStep(context)) yield* pauseRun(context);
    // The first turn needs no reminder, as the constraints are in the system prompt just before it.
    if (turn > 2 && reminder && !context.machine.isFormat1) conversation.addText(reminder);
    const reply = yield* takeTurn(context, conversation, turn > 1 ? { ...request, reminder } : request, turn);
    const { text, calls } = reply;

    const review = calls.length === 0 ? yield* reviewer.review(context, text) : undefined;
    // The judge makes its writes again for each answer, so they must not be reused.
    context.ledger.finishAgentCall();
    if (review && review.feedback === undefined) return review.accepted;
    const handoff = calls.find(({ name }) => toolset.entries.get(name)?.isHandoff);
    const failIfLast = (): void => {
      if (turn >= maxTurns) fail('limit', `The agent had no accepted answer after ${turn} turns, which is max_turns.`);
    };
    // The calls of the last turn are not run, because no model would see their results.
    if (!handoff) failIfLast();
    if (review) {
      conversation.addMessage({ role: 'user', content: review.feedback });
      continue;
    }
    const results = yield* runner.runAll(withAgentAsCaller(context, text), calls, handoff);
    if (handoff) {
      const handedOver: Message[] = [...messagesToHandOver(messages), { role: 'tool', results }];
      const answer = yield* handOff(
        context,
        (scoped) => runner.run({ ...withAgentAsCaller(scoped, text), handedOver }, handoff),
        (scoped, given) => reviewer.reviewHandoff(scoped, given),
      );
      if (answer.feedback === undefined) return answer.accepted;
      failIfLast();
      results[calls.indexOf(handoff)] = { ...handoff, text: answer.feedback, isError: true, isPermanent: false };
    }
    conversation.addResults(results);
  }
}

/** Gets the model's next reply, records it, and fails if it exceeds a budget or ends the agent. */
function* takeTurn(
  context: StepContext,
  conversation: Conversation,
  request: ModelRequest,
  turn: number,
): Coroutine<Reply> {
  const modelTurn = new ModelTurn(context, conversation, request);
  let reply: Reply;
  try {
    reply = yield* modelTurn.reply();
  } catch (thrown) {
    const { model, cost } = modelTurn;
    if (cost !== undefined) emitEvent(context, { type: 'unanswered', turn, model, cost });
    throw thrown;
  }
  const { model, cost, shortened } = modelTurn;
  emitEvent(context, {
    type: 'replied',
    turn,
    model,
    text: reply.text,
    proposals: reply.calls.map(({ name, arguments: given }) => ({ name, arguments: given })),
    tokens: reply.tokens,
    ...(cost !== undefined && { cost }),
    ...(shortened > 0 && { shortened }),
  });
  modelTurn.checkBudgets();
  const failure = failureOfReply(reply);
  if (failure) fail(failure.code, failure.message);
  conversation.addReply(reply);
  return reply;
}

/** The smaller of the agent's and the model's `max_context`. */
function maxContextOf({ machine }: StepContext, { model, maxContext }: AgentAction): number {
  const stated = [maxContext, machine.model(model).maxContext].filter((size) => size !== undefined);
  return stated.length > 0 ? Math.min(...stated) : DEFAULT_MAX_CONTEXT;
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
  /** The schema that the provider may enforce. */
  output: Schema | undefined;
}

function buildPrompt(context: StepContext, action: AgentAction, toolset: Toolset): Prompt {
  const { instructions, constraints, output } = action;
  const rules = constraints?.map((constraint) => `- ${evaluateText(context, constraint)}`).join('\n');
  const reminder = rules && `These constraints always hold:\n${rules}`;
  // A model with functions gives up by calling one.
  const givesUpInText = toolset.functions.length === 0 && action.canGiveUp !== false;
  const system = [
    instructions && evaluateText(context, instructions).trimEnd(),
    reminder,
    output !== undefined && outputInstruction(output),
    givesUpInText && `If you cannot do the task, answer only "${STOP_PREFIX}" followed by the reason.`,
  ];
  // A provider that enforced the schema would leave the model no way to say that it gives up.
  return { system: system.filter((part) => part).join('\n\n'), reminder, output: givesUpInText ? undefined : output };
}

/** The messages before the first turn: those of the agent that handed over, if any, and then the prompt. */
function openingMessages(context: StepContext, { prompt }: AgentAction): readonly Message[] {
  const { handedOver = [], frame } = context;
  const value: Json = prompt ? (evaluateExpr(context, prompt) ?? '') : JSON.stringify(frame.name('input') ?? null);
  if (handedOver.length > 0 && !prompt && value === '{}') return handedOver;
  const own = Array.isArray(value) ? (value as PromptMessage[]) : [{ role: 'user' as const, content: String(value) }];
  return [...handedOver, ...own];
}
