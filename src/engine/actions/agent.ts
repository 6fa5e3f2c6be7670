// The `agent` step: builds the prompt, then alternates between calling the model and running the calls it asks for.
import { asText, type Json, type Value } from '../../expr/value.ts';
import type { AgentAction } from '../../plan/agent.ts';
import { AnswerReviewer, failureOfReply } from '../agent/answer.ts';
import { type Handover, handOff, messagesToHandOver } from '../agent/handoff.ts';
import type { Reply } from '../agent/messages.ts';
import { ModelTurn, type TurnRequest } from '../agent/model-turn.ts';
import { buildSystemPrompt, historyOf, openTranscript } from '../agent/opening.ts';
import { Budget } from '../agent/spending.ts';
import { ToolCallRunner } from '../agent/tool-calls.ts';
import { toolsetOf } from '../agent/toolset.ts';
import type { Transcript } from '../agent/transcript.ts';
import { agentIdOf } from '../chat/history.ts';
import { say, speechOf } from '../chat/speech.ts';
import { emitEvent, evaluateExpr, type StepContext } from '../context.ts';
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
  const prompt = buildSystemPrompt(context, action, toolset);
  const { system, reminder, output } = prompt;
  const transcript = openTranscript(outer, action, toolset, prompt);
  const history = historyOf(outer, action);
  const speech = speechOf(outer, action, prompt.givesUpInText);
  const isSpoken = speech === 'as written';
  const request = { model, options, system, functions: toolset.functions, output, isSpoken };
  const runner = new ToolCallRunner(context.ledger, toolset, history ? agentIdOf(context.site) : undefined);
  const reviewer = new AnswerReviewer(action);
  const accept = (answer: Json): Json => {
    if (speech === 'once accepted') say(context, asText(answer));
    return answer;
  };

  for (let turn = 1; ; turn++) {
    if (countStep(context)) yield* pauseRun(context);
    // The first turn needs no reminder, as the constraints are in the system prompt just before it.
    if (turn > 2 && reminder && !context.machine.isFormat1) transcript.addText(reminder);
    const reply = yield* takeTurn(context, transcript, turn > 1 ? { ...request, reminder } : request, turn);
    const { text, calls } = reply;
    if (isSpoken) say(context, text);

    const review = calls.length === 0 ? yield* reviewer.review(context, text) : undefined;
    // The judge makes its writes again for each answer, so they must not be reused.
    context.ledger.finishAgentCall();
    if (review && review.feedback === undefined) return accept(review.accepted);
    const handoff = calls.find(({ name }) => toolset.entries.get(name)?.isHandoff);
    const failIfLast = (): void => {
      if (turn >= maxTurns) fail('limit', `The agent had no accepted answer after ${turn} turns, which is max_turns.`);
    };
    // The calls of the last turn are not run, because no model would see their results.
    if (!handoff) failIfLast();
    if (review) {
      transcript.addMessage({ role: 'user', content: review.feedback });
      continue;
    }
    const results = yield* runner.runAll(withAgentAsCaller(context, text), calls, handoff);
    if (handoff) {
      const messages = messagesToHandOver(transcript.withoutHistory);
      const handedOver: Handover = { messages: [...messages, { role: 'tool', results }], history, isSpoken };
      const answer = yield* handOff(
        context,
        (scoped) => runner.run({ ...withAgentAsCaller(scoped, text), handedOver }, handoff),
        (scoped, given) => reviewer.reviewHandoff(scoped, given),
      );
      if (answer.feedback === undefined) return accept(answer.accepted);
      failIfLast();
      results[calls.indexOf(handoff)] = { ...handoff, text: answer.feedback, isError: true, isPermanent: false };
    }
    transcript.addResults(results);
  }
}

/** Gets the model's next reply, records it, and fails if it exceeds a budget or ends the agent. */
function* takeTurn(context: StepContext, transcript: Transcript, request: TurnRequest, turn: number): Coroutine<Reply> {
  const modelTurn = new ModelTurn(context, transcript, request);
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
  transcript.addReply(reply);
  return reply;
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
