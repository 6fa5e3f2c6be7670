// Converts between a model's replies and the mocks that tests write for them.
import { failureOfReply, parseAnswer } from '../engine/agent/answer.ts';
import type { ModelRequest, Reply, TokenUsage, ToolCall } from '../engine/agent/messages.ts';
import { toolsetOf, validateToolCall } from '../engine/agent/toolset.ts';
import { JsonError, parseJson } from '../expr/json.ts';
import { isObject, type Json } from '../expr/value.ts';
import type { AgentAction } from '../plan/agent.ts';
import type { Mock, ProposedCall } from '../plan/format/test.ts';
import type { Plan } from '../plan/plan.ts';
import { validateWithDefaults } from '../schema/validate.ts';

/** The reply that a model's mock represents. */
export function mockToReply(action: AgentAction, { output, text = '', calls = [], tokens }: Mock): Reply {
  const answer = action.output === undefined && typeof output === 'string' ? output : JSON.stringify(output);
  return {
    text: output === undefined ? text : answer,
    calls: calls.map((call, index) => ({ id: `call_${index}`, ...toToolCall(call) })),
    finish: 'done',
    tokens: mockedUsage(tokens),
  };
}

/** A plain number counts as output, since input would also be taken as the least that the next request needs. */
export function mockedUsage(tokens: Mock['tokens'] = 0): TokenUsage {
  if (typeof tokens === 'number') return { input: 0, output: tokens };
  const { input = 0, output = 0, cached = 0, cache_write = 0 } = tokens;
  return { input, output, cached, cacheWrite: cache_write };
}

/**
 * Converts a real reply to a mock. JSON in it is parsed where possible, so that placeholders can keep its structure.
 */
export function replyToMock(action: AgentAction, reply: Reply): Mock {
  const { input, output, cached, cacheWrite } = reply.tokens;
  const tokens = { input, output, cached: cached || undefined, cache_write: cacheWrite || undefined };
  const error = failureOfReply(reply);
  if (error) return { error: { code: error.code, message: error.message }, tokens };
  const { text } = reply;
  const calls = reply.calls.map(({ name, arguments: given }) => ({ name, with: parseArguments(given) }));
  if (calls.length > 0) return { text: text || undefined, calls, tokens };
  const answer = parseAnswer({ conform: validateWithDefaults }, action, text);
  return answer.ok ? { output: answer.value, tokens } : { text, tokens };
}

/** Why the agent would reject a mocked call, or undefined if the call is valid. */
export function toolCallProblem(plan: Plan, action: AgentAction, call: ProposedCall): string | undefined {
  return validateToolCall({ conform: validateWithDefaults }, toolsetOf(plan, action), toToolCall(call)).problem;
}

/** All the texts in a model request, except the model's own earlier replies. */
export function textsSentToModel({ system, reminder = '', messages, functions }: ModelRequest): string[] {
  const messageTexts = messages.flatMap((message) => {
    if (message.role === 'model') return [];
    if (message.role === 'tool') return message.results.map(({ text }) => text);
    const { content } = message;
    return typeof content === 'string' ? content : content.map((part) => ('text' in part ? part.text : part.image));
  });
  return [system, reminder, ...messageTexts, ...functions.map(({ description }) => description)];
}

function toToolCall({ name, with: given = {} }: ProposedCall): Omit<ToolCall, 'id'> {
  return { name, arguments: typeof given === 'string' ? given : JSON.stringify(given) };
}

function parseArguments(text: string): Json | undefined {
  try {
    const given = text.trim() === '' ? undefined : parseJson(text, 'refuse');
    return given === undefined || isObject(given) ? given : text;
  } catch (error) {
    if (error instanceof JsonError) return text;
    throw error;
  }
}
