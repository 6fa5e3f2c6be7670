// What every provider's client must do, and then what single providers need. The server refuses what they would.
import { describe, expect, test } from 'vitest';
import { PROVIDERS } from '../../../src/plan/model.ts';
import { afterCalls, builtClients, LOOK, server } from './client.ts';

const { ask, logs } = builtClients();
const functions = [LOOK];
const bodyOf = ({ headers, url, at, ...body }) => JSON.stringify(body);
const historyOf = (seen) => seen.messages ?? seen.input ?? seen.contents;

const FINISHES = {
  openai: { cut_off: 'max_output_tokens', refused: 'content_filter', broken: ['failed', 'cancelled'] },
  anthropic: { cut_off: 'max_tokens', refused: 'refusal', broken: ['pause_turn', 'schema_enforcement_failed'] },
  google: { cut_off: 'MAX_TOKENS', refused: 'SAFETY', broken: ['MALFORMED_FUNCTION_CALL', 'OTHER'] },
  'openai-compatible': {
    cut_off: 'length',
    refused: 'content_filter',
    broken: ['error', 'insufficient_system_resource'],
  },
};
/** What shows that a request passes reasoning back. */
const REASONING = /"encrypted_content"|"signature"|"thoughtSignature":"(?!skip)|"reasoning_content"/;
const OUTPUT = {
  type: 'object',
  required: ['n'],
  properties: { n: { type: 'integer', maximum: 5, 'x-sensitive': true } },
};
const schemaIn = (seen) =>
  (seen.text?.format ?? seen.output_config?.format ?? seen.response_format?.json_schema)?.schema ??
  seen.generationConfig?.responseJsonSchema;

describe.each(PROVIDERS)('%s', (provider) => {
  describe.each([
    ['streamed', {}],
    ['whole', { isWhole: true }],
    ['gzipped', { isGzipped: true }],
  ])('a %s reply', (_, form) => {
    test('gives its text without reasoning, and its usage', async () => {
      const usage = { input: 90, output: 12, cached: 40, ...(provider !== 'google' && { cacheWrite: 30 }) };
      const text = '<think>\nThe floor is 40.\n</think>\n\nWe offer 55 🌹, as 1 < 2.';
      const requests = server.script({ ...form, thinking: 'Private.', text, usage });
      const deltas = [];
      const { value } = await ask(provider, { onText: (delta) => deltas.push(delta) });
      expect(value).toMatchObject({ text: 'We offer 55 🌹, as 1 < 2.', calls: [], finish: 'done' });
      expect(value.tokens).toEqual(usage);
      expect(deltas.join('')).toBe(value.text);
      const { authorization, 'x-api-key': key, 'x-goog-api-key': googleKey } = requests[0].headers;
      expect(authorization ?? key ?? googleKey).toMatch(/^(Bearer )?k3y$/);
    });

    test('makes parallel calls, and gets its reasoning back in requests that only grow', async () => {
      const both = { ...form, thinking: 'Hm.', calls: ['a', 'b'].map((q) => ['look', { q }]) };
      const requests = server.script(both, both, 'Done.');
      const later = [];
      for (const turn of [1, 2]) {
        const { value } = await ask(provider, { functions, later, reminder: turn > 1 ? 'Be brief.' : undefined });
        expect(value.calls.map((call) => call.name + call.arguments)).toEqual(['look{"q":"a"}', 'look{"q":"b"}']);
        expect(new Set(value.calls.map(({ id }) => id)).size).toBe(2);
        later.push(...afterCalls(value));
      }
      expect((await ask(provider, { functions, later, reminder: 'Be brief.' })).value.text).toBe('Done.');
      const [first, second, third] = requests.map(historyOf);
      expect(requests).toHaveLength(3);
      expect([second.slice(0, first.length), third.slice(0, second.length)]).toEqual([first, second]);
      expect(JSON.stringify(third).match(new RegExp(REASONING, 'g'))).toHaveLength(2);
      expect(JSON.stringify(third).match(/Be brief/g)).toHaveLength(2);
    });

    test('is an answer only if it ended well', async () => {
      const { broken, ...known } = FINISHES[provider];
      for (const [meaning, finish] of Object.entries(known)) {
        server.script({ ...form, text: 'Half', finish });
        expect((await ask(provider)).value.finish).toBe(meaning);
      }
      for (const finish of broken) {
        server.script({ ...form, text: 'Half', finish });
        expect((await ask(provider)).error).toMatchObject({
          code: 'model_unavailable',
          message: expect.stringContaining(finish),
          data: { tokens: { input: 100, output: 10 } },
        });
      }
    });
  });

  test('passes text on before the reply has ended', async () => {
    let onText;
    const firstText = new Promise((resolve) => {
      onText = resolve;
    });
    server.script({ text: 'Early.', beforeEnd: () => firstText });
    expect((await ask(provider, { onText })).value.text).toBe('Early.');
  });

  test.each([
    ['drop', 'model_unavailable', /lost its connection/],
    ['end', 'model_unavailable', /without a finish reason/],
    ['error', 'model_unavailable', /The backend went away/],
    ['stall', 'timeout', /sent nothing for .*models\.main\.timeout/],
  ])('fails a stream that breaks off with %s', async (breaks, code, words) => {
    server.script({ text: 'Only if the', breaks });
    const { error } = await ask(provider, breaks === 'stall' ? { settings: { idleTimeout: 400 } } : {});
    expect(error).toMatchObject({ code, message: expect.stringMatching(words), data: { partial: true } });
  });

  test.each([
    [401, 'Bad key.', { code: 'model_error', message: expect.stringMatching(/Bad key.\nCheck models.main.api_key/) }],
    [404, 'No model.', { code: 'model_error', message: expect.stringContaining('models.main.model') }],
    [429, 'Please try again in 1m2.5s.', { code: 'rate_limited', data: { retry_after: 62_500 } }],
    [529, 'Overloaded.', { code: 'model_unavailable', message: expect.stringContaining('Overloaded.') }],
    [
      400,
      'prompt is too long: 9000 tokens > 8000 maximum',
      { code: 'context_overflow', data: { context_tokens: 8000, request_tokens: 9000 } },
    ],
  ])('explains status %i', async (status, error, failure) => {
    const requests = server.script({ status, error });
    expect((await ask(provider)).error).toMatchObject(failure);
    expect(requests).toHaveLength(1);
  });

  test('notices a request that the server has cut without a word', async () => {
    const prompt = 'word '.repeat(3000);
    server.script({ text: 'Eh?', usage: { input: 2048 } }, { text: 'Fine.', usage: { input: 3010 } });
    expect((await ask(provider, { prompt })).error).toMatchObject({
      code: 'context_overflow',
      data: { context_tokens: 2048, request_tokens: 3752 },
    });
    expect((await ask(provider, { prompt })).value.text).toBe('Fine.');
  });

  test('asks for structured output, and does without if that is refused', async () => {
    const refusal = { status: 400, error: 'The schema of this format is not supported.' };
    const requests = server.script('{"n":1}', refusal, '{"n":2}', '{"n":3}');
    const texts = [];
    for (const _ of [1, 2, 3]) texts.push((await ask(provider, { output: OUTPUT })).value.text);
    expect(texts).toEqual(['{"n":1}', '{"n":2}', '{"n":3}']);
    const n = { type: 'integer', ...(provider !== 'anthropic' && { maximum: 5 }) };
    const closed = { ...OUTPUT, properties: { n }, additionalProperties: false };
    expect(requests.map(schemaIn)).toEqual([closed, closed, undefined, undefined]);
  });

  test('does not close a map of any keys', async () => {
    const output = { type: 'object', additionalProperties: { type: 'integer' } };
    const requests = server.script('{"a":1}');
    await ask(provider, { output });
    expect(requests.map(schemaIn)).toEqual([provider === 'anthropic' ? undefined : output]);
  });

  test("goes on from another model's calls without its reasoning, and from those that 0.1.0 stored", async () => {
    const call = { id: 'functions.look:0', name: 'look', arguments: '{"q": ' };
    const echo = [
      { type: 'reasoning', text: 'Hm.', providerMetadata: { anthropic: { signature: 'old' } } },
      { type: 'tool-call', toolCallId: call.id, toolName: call.name, input: call.arguments },
    ];
    const later = afterCalls({ text: '', calls: [call], finish: 'done', echo });
    for (const other of PROVIDERS) {
      server.script({ thinking: 'Hm.', calls: [['look', { q: other }]] });
      later.push(...afterCalls((await ask(other, { functions, id: 'another' })).value));
    }
    const requests = server.script('Done.');
    expect((await ask(provider, { functions, later })).value.text).toBe('Done.');
    expect(requests.map(bodyOf)).toEqual([expect.not.stringMatching(REASONING)]);
    expect(bodyOf(requests[0]).match(/"found"/g)).toHaveLength(5);
  });

  test('sends odd names, loose schemas, half an emoji and images in a form that is accepted', async () => {
    const properties = { $top: { type: 'integer' }, 'beds[]': { type: 'array' }, 城市: true };
    const odd = [{ name: '查找', description: 'Finds.', parameters: { type: 'object', oneOf: [{ properties }] } }];
    const prompt = [{ text: 'Rose \ud83c, C:\\ud83c' }, { image: 'data:image/png;base64,AAAA' }];
    const requests = server.script((seen) => {
      const [tool] = seen.tools;
      const spec = tool.function ?? tool.functionDeclarations?.[0] ?? tool;
      const keys = Object.keys((spec.parameters ?? spec.input_schema ?? spec.parametersJsonSchema).properties);
      return { calls: [[spec.name, Object.fromEntries(keys.map((key) => [key, 1]))]] };
    }, 'Done.');
    const { value } = await ask(provider, { functions: odd, prompt });
    expect(value.calls).toMatchObject([{ name: '查找', arguments: '{"$top":1,"beds[]":1,"城市":1}' }]);
    expect((await ask(provider, { functions: odd, prompt, later: afterCalls(value) })).value.text).toBe('Done.');
    expect(bodyOf(requests[1])).toMatch(/Rose \ufffd, C:\\\\ud83c.*AAAA/);
    expect(bodyOf(requests[1]).includes('"$top":')).toBe(provider !== 'anthropic');
  });

  test("merges the agent's options over the model's, and leaves out one that is not taken", async () => {
    const settings = { options: { temperature: 1, top_k: 20, body: { extra: { a: 1, b: 1, c: 1 }, gone: 1 } } };
    const options = { max_output_tokens: 77, body: { extra: { b: 2 }, gone: null } };
    const requests = server.script({ status: 400, error: "'temperature' is not supported with this model." }, 'Done.');
    expect((await ask(provider, { model: 'picky', settings, options })).value.text).toBe('Done.');
    expect(requests.map((seen) => bodyOf(seen).includes('"temperature":1'))).toEqual([true, false]);
    expect(requests[1].extra).toEqual({ a: 1, b: 2, c: 1 });
    expect(requests[1]).not.toHaveProperty('gone');
    expect(bodyOf(requests[1])).toMatch(/"(max_tokens|max_output_tokens|maxOutputTokens)":77/);
    expect(/"(top_k|topK)":20/.test(bodyOf(requests[1]))).toBe(provider !== 'openai');
    expect(logs.splice(0).join('\n')).toContain('does not take temperature');
  });
});

test.each([
  ['openai-compatible', '', '/chat/completions'],
  ['openai-compatible', '/d/chat/completions/?api-version=1', '/d/chat/completions?api-version=1'],
  ['openai-compatible', '/v1/responses', '/v1/chat/completions'],
  ['openai', '/', '/v1/responses'],
  ['openai', '/openai/responses?api-version=1', '/openai/responses?api-version=1'],
  ['anthropic', '/anthropic', '/anthropic/v1/messages'],
  ['anthropic', '/claude/messages', '/claude/messages'],
  ['google', '/gateway?team=a', '/gateway/v1beta/models/m:streamGenerateContent?team=a&alt=sse'],
  ['google', '/v1/publishers/google', '/v1/publishers/google/models/m:streamGenerateContent?alt=sse'],
  ['google', '/v1beta/models/x:generateContent', '/v1beta/models/m:streamGenerateContent?alt=sse'],
])('%s takes the path "%s" in a url', async (provider, given, path) => {
  const requests = server.script('Done.');
  await ask(provider, { id: 'm', url: server.url.replace('/v1', given) });
  expect(requests.map(({ url }) => url)).toEqual([path]);
});

test('a model that sends nothing times out as one whose reply has not begun', async () => {
  server.script(() => new Promise(() => {}));
  const { error } = await ask('openai', { settings: { idleTimeout: 50 } });
  expect([error.code, error.data]).toEqual(['timeout', {}]);
});

test.each([
  [400, [{ error: { code: 400, message: 'API key not valid.' } }], 'model_error', /not valid.\nCheck .*api_key/],
  [400, { object: 'error', message: 'Wrong order.' }, 'model_error', /400: Wrong order.$/],
  [422, { detail: [{ loc: ['body', 'x'], msg: 'Not so.', input: 'stream' }] }, 'model_error', /body.x: Not so.$/],
  [200, { error: { code: 502, message: 'Failed', metadata: { raw: 'Gone.' } } }, 'model_unavailable', /Failed: Gone/],
  [200, { choices: [], error: { code: 429, message: 'Busy.' } }, 'rate_limited', /Busy/],
  [200, { error: 'Out of memory.' }, 'model_unavailable', /Out of memory/],
  [200, { choices: [{ message: { content: 'If' }, error: { message: 'Lost.' } }] }, 'model_unavailable', /Lost/],
  [200, '<html>Sign in</html>', 'model_error', /Sign in.*\nCheck models.main.url/],
  [200, '{"choices": [', 'model_unavailable', /no whole reply/],
  [200, 'data: {"choices":[{"delta":{"content":"If"}}]}\n\ndata: [DONE]\n\n', 'model_unavailable', /no whole reply/],
  [429, { error: { message: 'Pay.', type: 'insufficient_quota' } }, 'model_error', /Pay/],
  [400, { error: { message: 'Bad call.', code: 'tool_use_failed' } }, 'model_unavailable', /Bad call/],
  [302, '', 'model_error', /302: Found\nCheck models.main.url/],
])('status %i with %j is %s', async (status, body, code, words) => {
  const requests = server.script({ status, ...(typeof body === 'string' ? { raw: body } : { body }) });
  expect((await ask('openai-compatible')).error).toMatchObject({ code, message: expect.stringMatching(words) });
  expect(requests).toHaveLength(1);
});

test.each([
  [{ code: 429, message: 'Quota.', details: [{}, { retryDelay: '45s' }] }, { retry_after: 45_000 }],
  [{ code: 429, message: 'Please retry after 20 seconds.' }, { retry_after: 20_000 }],
  [{ code: 429, message: 'Try again in 20ms.' }, { retry_after: 20 }],
  [
    {
      message:
        "gpt-4-0613's maximum context length is 8,192 tokens. However, you requested 9000 tokens (8500 in the messages).",
    },
    { context_tokens: 8192, request_tokens: 9000 },
  ],
  [
    { message: 'The input token count (1200) exceeds the maximum number of tokens allowed (1000).' },
    { context_tokens: 1000, request_tokens: 1200 },
  ],
  [
    { message: 'Too big.', type: 'exceed_context_size_error', n_prompt_tokens: 700, n_ctx: 512 },
    { context_tokens: 512, request_tokens: 700 },
  ],
])('reads the figures in %j', async (error, data) => {
  server.script({ status: error.code ?? 400, body: { error } });
  expect((await ask('openai-compatible')).error.data).toMatchObject(data);
});

describe('anthropic alone', () => {
  test('drops signed thinking once anything before it has changed, and keeps what came after the change', async () => {
    const turn = { thinking: 'Hm.', calls: [['look', {}]] };
    const requests = server.script(turn, turn, turn, 'Done.', 'Done.');
    const later = [];
    const next = async () => later.push(...afterCalls((await ask('anthropic', { functions, later })).value));
    await next();
    await next();
    later[1].results[0].text = '[Dropped]';
    await next();
    await ask('anthropic', { functions, later });
    await ask('anthropic', { functions, later, system: 'Other instructions.' });
    const thinks = ({ messages }) =>
      messages.filter(({ role }) => role === 'assistant').map(({ content }) => content[0].type === 'thinking');
    expect(requests.map(thinks)).toEqual([[], [true], [true, false], [true, false, true], [false, false, false]]);
  });

  test('caches unless that is turned off or refused', async () => {
    const refusal = { status: 400, error: 'cache_control: Extra inputs are not permitted' };
    const requests = server.script('Done.', 'Done.', refusal, 'Done.');
    await ask('anthropic', { options: { body: { cache_control: { ttl: '1h' } } } });
    await ask('anthropic', { options: { body: { cache_control: null } } });
    await ask('anthropic', { model: 'gateway' });
    const marks = [{ type: 'ephemeral', ttl: '1h' }, undefined, { type: 'ephemeral' }, undefined];
    expect(requests.map((seen) => seen.cache_control)).toEqual(marks);
    expect(requests.map((seen) => seen.system[0].cache_control)).toEqual(marks);
  });

  test.each([
    ['claude-opus-5-5', 128_000],
    ['claude-sonnet-4-6', 128_000],
    ['claude-haiku-4-5-20251001', 64_000],
    ['claude-sonnet-4-20250514', 64_000],
    ['claude-opus-4-1', 32_000],
    ['claude-3-haiku-20240307', 4_096],
  ])('gives %s room for %i tokens', async (id, limit) => {
    const requests = server.script('Done.');
    await ask('anthropic', { id });
    expect(requests[0].max_tokens).toBe(limit);
  });
});

test('openai takes a completed reply that used its last token for one that was cut off', async () => {
  const finish = async (more) => {
    server.script({ text: 'Half', usage: { input: 100, output: 10 } });
    return (await ask('openai', more)).value.finish;
  };
  expect(await finish({ options: { max_output_tokens: 10 } })).toBe('cut_off');
  expect(await finish({ settings: { maxContext: 110 } })).toBe('cut_off');
  expect(await finish({ options: { max_output_tokens: 11 }, settings: { maxContext: 111 } })).toBe('done');
});

describe('openai-compatible alone', () => {
  const chat = (more) => ask('openai-compatible', { functions, ...more });
  const stream = (...deltas) => ({
    raw: [...deltas.map((delta) => ({ delta })), { finish_reason: 'stop' }]
      .map((choice) => `data: ${JSON.stringify({ choices: [choice] })}`)
      .join('\r\n\r\n'),
  });
  const look = (given, more) => ({ tool_calls: [{ function: { name: 'look', arguments: given }, ...more }] });
  const piece = (more) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...more }] });

  test.each([
    [[{ reasoning: 'A' }, { reasoning: 'B' }], { reasoning: 'AB' }],
    [[{ reasoning_content: '' }], { reasoning_content: '' }],
    [[piece({ text: 'A' }), piece({ text: 'B', signature: 'S' })], piece({ text: 'AB', signature: 'S' })],
    [[{ content: '<think>A</think>' }], { content: '<think>A</think>' }],
  ])('passes %j back under the same names', async (deltas, fields) => {
    const extra_content = { google: { thought_signature: 'S' } };
    const requests = server.script(stream(...deltas, look('{}', { id: 'a', extra_content })), 'Done.');
    await chat({ later: afterCalls((await chat()).value) });
    const tool_calls = [{ id: 'a', type: 'function', function: { name: 'look', arguments: '{}' }, extra_content }];
    expect(requests[1].messages[2]).toEqual({ role: 'assistant', content: null, ...fields, tool_calls });
  });

  test('takes calls without ids or indexes, whose arguments are null or an object', async () => {
    const { raw } = stream(look({ id: 'BIG' }), look('{"q":"a"}'), look(null));
    server.script({ raw: raw.replace('"BIG"', '7305112233445566771') });
    const { calls, tokens } = (await chat()).value;
    expect(calls.map((call) => call.arguments)).toEqual(['{"id":"7305112233445566771"}', '{"q":"a"}', '{}']);
    expect(new Set(calls.map(({ id }) => id)).size).toBe(3);
    expect(tokens.input).toBeGreaterThan(0);
  });

  test('names the limit on length as the model wants it', async () => {
    const refusal = { status: 400, error: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'." };
    const requests = server.script('Done.', refusal, 'Done.');
    for (const id of ['gpt-5', 'my-deployment']) await chat({ id, options: { max_output_tokens: 9 } });
    expect(requests.map((seen) => seen.max_completion_tokens)).toEqual([9, undefined, 9]);
  });

  test("never sends the user's own field twice", async () => {
    const requests = server.script({ status: 400, error: 'Unknown field stream_options.' }, 'Done.');
    const { error } = await chat({ id: 'strict', options: { body: { stream_options: { include_usage: true } } } });
    expect([error.code, requests.length]).toEqual(['model_error', 1]);
  });

  test.each(['mistral-large', 'deepseek-reasoner'])("%s takes over another model's calls", async (id) => {
    const calls = [{ id: 'abcdefghi', name: 'look', arguments: '{}' }];
    const later = [...afterCalls({ text: '', calls }), { role: 'user', content: 'Go on.' }];
    server.script('Done.');
    expect((await chat({ id, later, reminder: 'Be brief.' })).value.text).toBe('Done.');
  });

  test('holds text back once a model has shown that it starts in its reasoning', async () => {
    const text = 'The floor is 40.\n</think>\n\nWe offer 55.';
    const deltas = [];
    server.script(text, text, text);
    expect((await chat({ id: 'quiet' })).value.text).toBe('We offer 55.');
    expect((await chat({ id: 'r1', onText() {} })).error.code).toBe('model_unavailable');
    const { value } = await chat({ id: 'r1', onText: (delta) => deltas.push(delta) });
    expect([value.text, deltas.join('')]).toEqual(['We offer 55.', 'We offer 55.']);
  });
});
