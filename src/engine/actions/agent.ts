import type { Value } from '../../expr/value.ts';
import type { AgentAction } from '../../plan/agent.ts';
import { AnswerReviewer } from '../agent/answer.ts';
import { buildPrompt } from '../agent/briefing.ts';
import { Conversation } from '../agent/conversation.ts';
import { ToolCallRunner } from '../agent/tool-calls.ts';
import { toolsetOf } from '../agent/toolset.ts';
import { callModel } from '../agent/turn.ts';
import { failureOfReply } from '../agent/unfinished.ts';
import { emitEvent, evaluateExpr, type StepContext } from '../context.ts';
import { fail } from '../exits.ts';
import type { Task } from '../scheduler.ts';
import { countStep } from '../step-limits.ts';
import { type WriteLedger, withLedger } from '../write-ledger.ts';

/** The model proposes and the interpreter acts, turn by turn, until an answer is accepted. */
export function runAgent(around: StepContext, action: AgentAction): Task<Value> {
  const purpose = { kind: 'agent', step: around.site.address } as const;
  return withLedger(withOwnInput(around, action), purpose, (context) => runTurns(context, action));
}

function* runTurns(context: StepContext & { ledger: WriteLedger }, action: AgentAction): Task<Value> {
  const { model, options, maxTurns = Number.POSITIVE_INFINITY, maxTokens = Number.POSITIVE_INFINITY } = action;
  const menu = toolsetOf(context.machine.plan, action);
  const { system, reminder, opening } = buildPrompt(context, action, menu);
  const conversation = new Conversation(action.maxContext, system + menu.text + (reminder ?? ''));
  for (const message of opening) conversation.say(message);
  const { messages } = conversation;
  const calls = new ToolCallRunner(context.ledger, menu);
  const examiner = new AnswerReviewer(action);
  let spent = 0;

  for (let turn = 1; ; turn++) {
    yield* countStep(context);
    const shortened = conversation.fit();
    const question = { model, options, system, messages, functions: menu.functions };
    // The first turn has just heard the constraints in the system text.
    const reply = yield* callModel(context, turn > 1 ? { ...question, reminder } : question);
    const { text, tokens } = reply;
    const proposals = reply.calls.map(({ name, arguments: given }) => ({ name, arguments: given }));
    emitEvent(context, { type: 'replied', turn, model, text, proposals, tokens, ...(shortened > 0 && { shortened }) });
    spent += tokens.input + tokens.output;
    if (spent > maxTokens) fail('limit', `The agent used ${spent} tokens, and max_tokens is ${maxTokens}.`);
    const failure = failureOfReply(reply);
    if (failure) fail(failure.code, failure.message);
    conversation.hear(reply);

    const verdict = reply.calls.length === 0 ? yield* examiner.examine(context, text) : undefined;
    // The judge's writes are made for each answer.
    context.ledger.finish();
    if (verdict && verdict.feedback === undefined) return verdict.accepted;
    // What the last turn proposes is not carried out: the model would never hear of it.
    if (turn >= maxTurns) fail('limit', `The agent had no accepted answer after ${turn} turns, which is max_turns.`);
    if (verdict) conversation.say({ role: 'user', content: verdict.feedback });
    else conversation.report(yield* calls.carryOut(withAgentAsCaller(context, text), reply.calls));
  }
}

function withOwnInput(context: StepContext, action: AgentAction): StepContext {
  if (!action.with) return context;
  const what = (): string => `Invalid input for the agent in ${context.site.step.id}`;
  const input = context.machine.conform(action.input, evaluateExpr(context, action.with), 'invalid_input', what);
  return { ...context, frame: context.frame.naming({ input }) };
}

function withAgentAsCaller(context: StepContext, rationale: string): StepContext {
  const { definition, site } = context;
  const agent = definition.kind === 'agent' ? definition.name : site.step.id;
  return { ...context, caller: { ...context.caller, agent, rationale } };
}
