// Checks that a model can do what agents need, by sending it a few requests through the client that a run would use.
import { failureOfReply, outputInstruction, parseAnswer } from '../engine/agent/answer.ts';
import {
  type FunctionSpec,
  type Message,
  type ModelRequest,
  type Reply,
  TRANSIENT_FAILURES,
} from '../engine/agent/messages.ts';
import type { Failure } from '../engine/outcome.ts';
import { modelIn } from '../plan/model.ts';
import type { Schema } from '../plan/reference.ts';
import { type Settings, varsOf } from '../plan/settings.ts';
import { truncate } from '../plan/wording.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import type { DirectModels } from './direct-models.ts';

export interface CheckResult {
  check: keyof typeof CHECKS;
  status: 'passed' | 'failed' | 'skipped';
  code?: string;
  message?: string;
  /** The model's keys in tenon.yaml that are the likely cause of a failure. */
  settings?: string[];
}

type Ask = (messages: Message[], more?: Partial<ModelRequest>) => Promise<Reply>;

const QUOTED_CHARACTERS = 200;
const INSTRUCTIONS = 'You are a helpful assistant.';
const FIND_ORDER: FunctionSpec = {
  name: 'find_order',
  description: 'Look up an order by its number.',
  parameters: { type: 'object', required: ['number'], properties: { number: { type: 'integer' } } },
};
const CITY: Schema = {
  type: 'object',
  required: ['city'],
  properties: { city: { type: 'string' } },
  additionalProperties: false,
};

class CheckFailed extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

function unexpected(problem: string, text: string): never {
  const message = `${problem}\nIt wrote: ${JSON.stringify(truncate(text, QUOTED_CHARACTERS))}`;
  throw new CheckFailed({ code: 'invalid_output', message });
}

function requireFit(what: string, output: Schema, text: string): void {
  const parsed = parseAnswer({ conform: validateWithDefaults }, { output }, text);
  if (!parsed.ok) unexpected(`${what}: ${parsed.problem}`, text);
}

const CHECKS = {
  async answer(ask: Ask): Promise<void> {
    const { text } = await ask([{ role: 'user', content: 'Say hello, in one word.' }]);
    if (text.trim() === '') unexpected('The model gave no answer.', text);
  },

  async tools(ask: Ask): Promise<void> {
    const functions = [FIND_ORDER];
    const question: Message = { role: 'user', content: `Where is order 42? Call ${FIND_ORDER.name} to find out.` };
    const reply = await ask([question], { functions });
    if (reply.calls.length === 0)
      unexpected('The model called no tool. It, or its server, may not support tools.', reply.text);
    for (const call of reply.calls) {
      if (call.name !== FIND_ORDER.name) unexpected('The model called a tool that it was not offered.', call.name);
      requireFit("The arguments of the model's call are invalid", FIND_ORDER.parameters, call.arguments);
    }
    // Many providers fail only in the next turn, when the call and its reasoning are sent back to them.
    const results = reply.calls.map(({ id, name }) => ({ id, name, text: '{"city":"Lisbon"}', isError: false }));
    await ask([question, { role: 'model', reply }, { role: 'tool', results }], { functions });
  },

  async output(ask: Ask): Promise<void> {
    const system = `${INSTRUCTIONS}\n\n${outputInstruction(CITY)}`;
    const { text } = await ask([{ role: 'user', content: 'What is the capital of France?' }], { system, output: CITY });
    requireFit("The model's answer is invalid", CITY, text);
  },
};

/** Checks the models of one catalog in one environment. */
export class ModelChecker {
  constructor(
    private readonly models: DirectModels,
    private readonly settings: Settings,
    private readonly environment: string | null,
  ) {}

  /** Runs each check once. If the model does not answer at all, the others are skipped. */
  async check(name: string): Promise<CheckResult[]> {
    const results: CheckResult[] = [];
    for (const check of Object.keys(CHECKS) as CheckResult['check'][]) {
      results.push(results[0]?.status === 'failed' ? { check, status: 'skipped' } : await this.#run(check, name));
    }
    return results;
  }

  async #run(check: CheckResult['check'], name: string): Promise<CheckResult> {
    try {
      await CHECKS[check]((messages, more) =>
        this.#ask({ model: name, system: INSTRUCTIONS, messages, openingLength: 1, functions: [], ...more }),
      );
      return { check, status: 'passed' };
    } catch (error) {
      if (!(error instanceof CheckFailed)) throw error;
      const { code, message } = error.failure;
      return { check, status: 'failed', code, message, settings: likelyCauses(error.failure, name, check) };
    }
  }

  async #ask(request: ModelRequest): Promise<Reply> {
    const { settings, environment } = this;
    const run = { id: 'check', key: null, started_at: new Date().toISOString(), actor: 'check' };
    const model = modelIn(settings.models, request.model, environment);
    const outcome = await this.models.ask(model, request, { vars: varsOf(settings, environment), run });
    if (outcome.error) throw new CheckFailed(outcome.error);
    const failure = failureOfReply(outcome.value as Reply);
    if (failure) throw new CheckFailed(failure);
    return outcome.value as Reply;
  }
}

/** A client's message names the settings that it suspects. Where it names none, the check that failed is the clue. */
function likelyCauses({ code, message }: Failure, name: string, check: CheckResult['check']): string[] {
  const named = message
    .split(`models.${name}.`)
    .slice(1)
    .flatMap((rest) => /^\w+/.exec(rest) ?? []);
  if (named.length > 0) return [...new Set(named)];
  if (TRANSIENT_FAILURES.includes(code)) return [];
  if (code === 'cut_off') return ['options'];
  return check === 'answer' ? ['model', 'provider', 'options'] : ['model'];
}
