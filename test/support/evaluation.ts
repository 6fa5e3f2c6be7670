// A catalog with an evaluated agent, and a stand-in model that answers any number of requests by one rule.
import { catalog, folder, tenon } from './command.ts';
import { modelServer } from './model-server.ts';

/** It is shared by the files of one worker, and ends with that worker. */
export const server = await modelServer();

/** Answers every request with what `rule` gives for its last message. Returns the list that the requests go to. */
export const answerWith = (rule, count = 5_000) =>
  server.script(...Array(count).fill((request) => rule(request.messages.at(-1).content, request)));

export const MODEL = { provider: 'openai-compatible', model: 'm', url: server.url, price: { input: 10, output: 100 } };
/** What the stand-in's usual reply costs at that price. */
export const REPLY_COST = 0.002;

export const ASK = {
  input: { type: 'object', required: ['question'], properties: { question: { type: 'string' } } },
  prompt: '${{ input.question }}',
};
export const CORRECT = { id: 'correct', value: '${{ result.includes(case.expected) }}' };

/** Cases whose expected answer is their question. */
export const echoCases = (count) =>
  Array.from({ length: count }, (_, index) => ({ input: { question: `q${index}.` }, expected: `q${index}.` }));

/** Gives the folder, and `run`, which runs a command with a cache that is this catalog's own. */
export function evaluated(evaluation, files = {}) {
  const directory = catalog({
    'tenon.yaml': { models: { default: MODEL } },
    'agents/ask.yaml': ASK,
    'agents/ask.eval.yaml': { scores: [CORRECT], ...evaluation },
    ...files,
  });
  const env = { XDG_CACHE_HOME: folder() };
  return { directory, env, run: (...args) => tenon(directory, args, { env }) };
}
