import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll } from 'vitest';
import { PROVIDERS } from '../../../src/plan/model.ts';
import { DEFAULT_LIMITS } from '../../../src/plan/settings.ts';
import { Runners } from '../../../src/runtime/core/runners.ts';
import { catalog } from '../../support/command.ts';
import { modelServer } from '../../support/model-server.ts';
import { lockAndBuild } from '../../support/release.ts';

export const server = await modelServer();

export const MODELS = {
  openai: 'gpt-5',
  anthropic: 'claude-opus-5-5',
  google: 'gemini-3-pro',
  'openai-compatible': 'qwen3',
};

export const LOOK = {
  name: 'look',
  description: 'Looks.',
  parameters: { type: 'object', properties: { q: { type: 'string' } } },
};

/** The messages that follow a reply with calls. */
export const afterCalls = (reply, text = 'found') => [
  { role: 'model', reply },
  { role: 'tool', results: reply.calls.map(({ id, name }) => ({ id, name, text, isError: false })) },
];

/** Builds one release with every client, and gives a function that sends one request through its worker thread. */
export function builtClients() {
  const logs = [];
  let runners;
  beforeAll(async () => {
    const models = PROVIDERS.map((provider, at) => [
      at === 0 ? 'default' : provider,
      { provider, model: 'm', url: server.url, fallback: PROVIDERS[at + 1] },
    ]);
    const root = catalog({ 'tenon.yaml': { models: Object.fromEntries(models) }, 'agents/a.yaml': { prompt: 'Hi.' } });
    await lockAndBuild(root);
    const directory = join(root, 'dist');
    const release = { directory, url: pathToFileURL(join(directory, 'runtime.mjs')).href };
    runners = new Runners(release, { limits: DEFAULT_LIMITS, secrets: [], log: ({ text }) => logs.push(text) });
  });
  afterAll(async () => {
    await runners?.close();
    server.close();
  });

  const literal = (value) => ({ t: 'literal', value });
  /** `later` are the messages after the prompt. Other keys are those of a request, or of the model's `settings`. */
  function ask(
    provider,
    { id = MODELS[provider], url = server.url, prompt = 'Hi.', later = [], settings, onText, ...more } = {},
  ) {
    const model = {
      provider,
      model: literal(id),
      url: literal(url),
      apiKey: literal('k3y'),
      timeout: 60_000,
      idleTimeout: 30_000,
      ...settings,
    };
    const messages = [{ role: 'user', content: prompt }, ...later];
    const request = { model: 'main', system: 'Help.', messages, openingLength: 1, functions: [], ...more };
    return new Promise((resolve) =>
      runners.models.send(model, request, { vars: {}, run: { id: 'r' } }, resolve, onText),
    );
  }
  return { ask, logs };
}
