// Agents against a real model, over each format that llama-server speaks. The model is too small to be right, so the
// tests assert only what the server and Tenon guarantee.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { catalog, folder, node } from '../support/command.ts';
import { LOCAL_PROVIDERS, realModel, realSettings, withForcedCall } from '../support/real-model.ts';
import { lockAndBuild } from '../support/release.ts';
import { until } from '../support/wait.ts';

const CONTEXT = 512;
const model = await realModel({ context: CONTEXT });
const forced = await withForcedCall(model);
const endless = await realModel({ context: 256, args: ['--ignore-eos'] });
afterAll(() => Promise.all([forced.stop(), model.stop(), endless.stop()]));

const object = (properties) => ({
  type: 'object',
  required: Object.keys(properties),
  properties,
  additionalProperties: false,
});
const BRIEF = 'Answer in one short sentence.';
const QUESTION = 'What is the capital of France?';
/** Each digit is a token, so this is several times the size that Tenon estimates. */
const digits = (count) => '7 '.repeat(count / 2);

const FILES = {
  'tools/find_order.yaml': {
    description: 'Look up an order.',
    effect: 'read',
    input: object({ number: { type: 'integer', minimum: 1, maximum: 99 }, pad: { type: 'string' } }),
    handler: './find.js',
  },
  'tools/find.js': 'export default ({ pad }) => `It is in Lisbon. ${pad}`;',
  'tools/second_try.yaml': { effect: 'read', handler: './second.js' },
  'tools/second.js': 'let count = 0;\nexport default () => ++count > 1;',
  'agents/order.yaml': {
    input: object({ pad: { type: 'string' } }),
    instructions: BRIEF,
    prompt: 'Where is order 42?',
    tools: [{ tool: 'find_order', with: { pad: '${{ input.pad }}' } }],
    max_turns: 2,
  },
  'agents/typed.yaml': { prompt: QUESTION, output: object({ city: { enum: ['Paris', 'Rome'] } }) },
  'agents/judged.yaml': {
    instructions: BRIEF,
    prompt: QUESTION,
    judge: {
      max: 2,
      steps: [
        {
          id: 'grade',
          agent: { prompt: 'Is this polite? ${{ result }}', output: object({ polite: { type: 'boolean' } }) },
        },
        { id: 'again', tool: 'second_try' },
        { id: 'accept', check: 'steps.again == true', message: 'Use fewer words.' },
      ],
    },
  },
  'agents/ask.yaml': { input: object({ text: { type: 'string' } }), instructions: BRIEF, prompt: '${{ input.text }}' },
  'agents/terse.yaml': { prompt: 'Tell a long story.', options: { max_output_tokens: 3 } },
  'agents/endless.yaml': { model: 'small', instructions: BRIEF, prompt: digits(190) },
  'agents/alone.yaml': { model: 'alone', instructions: BRIEF, prompt: QUESTION },
  'agents/backed.yaml': { model: 'backed', instructions: BRIEF, prompt: QUESTION },
};

describe.each(LOCAL_PROVIDERS)('%s', (provider) => {
  const other = LOCAL_PROVIDERS.at(LOCAL_PROVIDERS.indexOf(provider) - 1);
  const doomed = { ...realSettings(provider, 'DOOMED_URL'), attempts: 1, options: { temperature: 0 } };
  const models = {
    default: realSettings(provider),
    alone: doomed,
    small: { ...doomed, max_context: 256 },
    backed: { ...doomed, fallback: 'spare' },
    spare: realSettings(other),
  };
  const directory = catalog({ ...FILES, 'tenon.yaml': { models } });
  const state = folder();
  beforeAll(() => lockAndBuild(directory));

  /** Runs an agent, and gives the run with `events`, which picks from its timeline. */
  async function run(agent, input = {}, urls = {}) {
    const env = { MODEL_URL: model.url, DOOMED_URL: model.url, ...urls };
    const command = async (...args) =>
      (await node(directory, ['dist/runtime.mjs', ...args, '--state', state, '--json'], { env })).json;
    const { id } = await command('run', agent, '--input', JSON.stringify(input));
    const { timeline, ...result } = await command('runs', id);
    return { ...result, events: (wanted) => timeline.filter(({ type }) => type === wanted) };
  }

  test('calls a tool, and the next request holds its result', async () => {
    const { error, output, events } = await run('order', { pad: '' }, { MODEL_URL: forced.url });
    expect([error, output]).toEqual([null, expect.stringMatching(/\w/)]);
    expect(events('started')).toContainEqual(
      expect.objectContaining({ target: 'find_order', input: { number: expect.any(Number), pad: '' } }),
    );
    expect(events('completed')[0].result).toBe('It is in Lisbon. ');
    expect(events('replied').map(({ proposals }) => proposals.length)).toEqual([1, 0]);
  });

  test('gives a typed answer, or none', async () => {
    const { error, output, events } = await run('typed');
    // The server enforces the schema in this format alone.
    if (provider === 'openai-compatible') expect(events('unfit')).toEqual([]);
    if (error) expect([error.code, output, events('unfit').length]).toEqual(['invalid_output', null, 2]);
    else expect(output).toEqual({ city: expect.stringMatching(/^(Paris|Rome)$/) });
  });

  test('answers again when a judge, which asks the model too, sends the answer back', async () => {
    const { error, output, events } = await run('judged');
    expect(error).toBe(null);
    const [first, grade, second] = events('replied');
    expect(JSON.parse(grade.text)).toEqual({ polite: expect.any(Boolean) });
    expect([second.turn, second.text.trim()]).toEqual([2, output]);
    // The server's counts include what it had cached.
    expect(second.tokens.input).toBeGreaterThan(first.tokens.input + first.tokens.output);
  });

  test('shortens a result that overflows the context, and asks again', async () => {
    const { error, events } = await run('order', { pad: digits(CONTEXT * 4) }, { MODEL_URL: forced.url });
    expect(events('retrying')[0].error).toMatchObject({ code: 'context_overflow', data: { context_tokens: CONTEXT } });
    expect(events('replied')[1].shortened).toBeGreaterThan(0);
    // The model may go on with the digits until it is cut off.
    expect([undefined, 'cut_off']).toContain(error?.code);
  });

  test("fails in the server's words when the prompt alone overflows", async () => {
    const { error } = await run('ask', { text: digits(CONTEXT * 2) });
    expect(error.code).toBe('limit');
    expect(error.message).toMatch(/exceeds the available context size.*models\.default\.max_context/s);
  });

  test('does not take a reply that was cut off for an answer', async () => {
    const { error, output } = await run('terse');
    expect([error?.code, output]).toEqual(['cut_off', null]);
  });

  test('does not take a reply that filled the context for an answer', async () => {
    const { error, output } = await run('endless', {}, { DOOMED_URL: endless.url });
    expect([error?.code, output]).toEqual(['cut_off', null]);
  });

  /** Runs an agent on a server whose replies never end, and kills that server once it has written a few tokens. */
  async function runAndKill(agent) {
    const { url, stop } = await realModel({ context: 8192, args: ['--ignore-eos'] });
    onTestFinished(stop);
    const pending = run(agent, {}, { DOOMED_URL: url });
    await until(async () => {
      const [slot] = await (await fetch(new URL('/slots', url))).json();
      expect([slot.next_token].flat()[0].n_decoded).toBeGreaterThan(3);
    });
    await stop();
    return pending;
  }

  test('fails when the server is killed in the middle of a reply', async () => {
    const { error, output } = await runAndKill('alone');
    expect(error).toMatchObject({ code: 'model_unavailable', data: { partial: true } });
    expect(output).toBe(null);
  });

  test(`falls back to ${other} when the server is killed in the middle of a reply`, async () => {
    const { error, output, events } = await runAndKill('backed');
    expect(events('retrying')).toMatchObject([
      { model: 'spare', error: { code: 'model_unavailable', data: { partial: true } } },
    ]);
    expect([error, events('replied').map(({ model, text }) => [model, text.trim()])]).toEqual([
      null,
      [['spare', output]],
    ]);
  });
});
