// The four providers' wire formats, as their documentation and their SDKs' types give them: what each refuses, and how
// it writes a turn as one body and as a stream.
import { hash } from 'node:crypto';

/** Splits a text into pieces of four characters, so that tags and JSON are cut in the middle. */
const pieces = (text) => text?.match(/.{1,4}/gsu) ?? [];
const argumentsText = (given) => (typeof given === 'string' ? given : JSON.stringify(given));
const sign = (...parts) => hash('sha256', JSON.stringify(parts)).slice(0, 16);
const usageOf = (turn) => ({ input: 100, output: 10, cached: 0, cacheWrite: 0, ...turn.usage });
const sameIds = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const NAME = /^[a-zA-Z0-9_-]{1,64}$/;

/** Every mapping within a value. */
function* objectsIn(value) {
  if (typeof value !== 'object' || value === null) return;
  if (!Array.isArray(value)) yield value;
  for (const inner of Object.values(value)) yield* objectsIn(inner);
}

function* functionProblems(name, schema) {
  if (!NAME.test(name)) yield `Invalid function name ${name}.`;
  if (schema.type !== 'object' || ['oneOf', 'anyOf', 'allOf'].some((key) => key in schema)) {
    yield `The parameters of ${name} must be an object at the top level.`;
  }
  for (const part of objectsIn(schema)) if (part.type === 'array' && !part.items) yield `${name}: array missing items.`;
}

function* strictProblems(format) {
  for (const part of format?.strict ? objectsIn(format.schema) : []) {
    const isExact =
      part.additionalProperties === false && part.required?.length === Object.keys(part.properties ?? {}).length;
    if (part.type === 'object' && !isExact) yield 'In strict mode, an object is closed and all its keys are required.';
  }
}

const chat = {
  *problems({ model, messages, tools = [], response_format, ...rest }) {
    for (const { function: spec } of tools) yield* functionProblems(spec.name, spec.parameters);
    yield* strictProblems(response_format?.json_schema);
    if (rest.stream_options && !rest.stream) yield 'stream_options is only allowed when stream is enabled.';
    if (/^gpt-5/.test(model) && 'max_tokens' in rest) yield "Use 'max_completion_tokens' instead of 'max_tokens'.";
    for (const [at, message] of messages.entries()) {
      const ids = message.tool_calls?.map(({ id }) => id) ?? [];
      const answered = messages.slice(at + 1, at + 1 + ids.length).map((next) => next.tool_call_id);
      if (!sameIds(ids, answered)) yield 'Each tool call must be followed by a tool message with its id.';
      if (/^mistral/.test(model) && message.role === 'user' && messages[at - 1]?.role === 'tool') {
        yield "Unexpected role 'user' after role 'tool'";
      }
      if (/^deepseek/.test(model) && ids.length > 0 && !('reasoning_content' in message)) {
        yield 'The `reasoning_content` in the thinking mode must be passed back to the API.';
      }
    }
  },
  error: (message, status) => ({ error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error' } }),
  whole({ text, calls, finish, refusal, thinking, ...turn }) {
    const { input, output, cached, cacheWrite } = usageOf(turn);
    const message = {
      role: 'assistant',
      content: text ?? null,
      refusal,
      reasoning_content: thinking,
      tool_calls: calls?.map(([name, given], index) => ({
        id: `call_${index}`,
        type: 'function',
        function: { name, arguments: argumentsText(given) },
      })),
    };
    const details = { cached_tokens: cached, cache_write_tokens: cacheWrite };
    return {
      choices: [{ index: 0, message, finish_reason: finish ?? (calls ? 'tool_calls' : 'stop') }],
      usage: { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: details },
    };
  },
  stream(turn, request) {
    const { choices, usage } = chat.whole(turn);
    const [{ message, finish_reason }] = choices;
    const chunk = (delta, reason = null) => ({ choices: [{ index: 0, delta, finish_reason: reason }] });
    const calls = message.tool_calls ?? [];
    const content = [
      { role: 'assistant', content: '' },
      ...['reasoning_content', 'content', 'refusal'].flatMap((key) =>
        pieces(message[key]).map((one) => ({ [key]: one })),
      ),
      ...calls.map((call, index) => ({ tool_calls: [{ ...call, index, function: { name: call.function.name } }] })),
      ...calls.flatMap((call, index) =>
        pieces(call.function.arguments).map((one) => ({ tool_calls: [{ index, function: { arguments: one } }] })),
      ),
    ];
    const counts = request.stream_options?.include_usage ? [{ choices: [], usage }] : [];
    return { content: content.map((delta) => chunk(delta)), ending: [chunk({}, finish_reason), ...counts, '[DONE]'] };
  },
};

const responses = {
  *problems({ model, input, tools = [], text, store, ...rest }) {
    for (const { name, parameters, strict = true } of tools) {
      yield* functionProblems(name, parameters);
      yield* strictProblems({ strict, schema: parameters });
    }
    yield* strictProblems(text?.format);
    for (const key of ['messages', 'max_tokens', 'top_k', 'seed', 'stop']) if (key in rest) yield `Unknown: '${key}'.`;
    const idsOf = (wanted) => input.filter(({ type }) => type === wanted).map((item) => item.call_id);
    if (!sameIds(idsOf('function_call'), idsOf('function_call_output'))) yield 'No output found for a function call.';
    for (const item of input.filter(({ type }) => type === 'reasoning')) {
      if (store === false && item.encrypted_content !== sign(model)) yield `Item ${item.id} could not be verified.`;
    }
  },
  error: (message, status) => ({ ...chat.error(message, status), type: 'error' }),
  whole({ text, calls = [], finish = 'completed', refusal, thinking, ...turn }, { model, include }) {
    const { input, output, cached, cacheWrite } = usageOf(turn);
    const encrypted_content = include?.includes('reasoning.encrypted_content') ? sign(model) : undefined;
    const part = refusal ? { type: 'refusal', refusal } : text && { type: 'output_text', text, annotations: [] };
    const isIncomplete = ['max_output_tokens', 'content_filter'].includes(finish);
    return {
      object: 'response',
      status: isIncomplete ? 'incomplete' : finish,
      error: null,
      incomplete_details: isIncomplete ? { reason: finish } : null,
      output: [
        thinking && {
          type: 'reasoning',
          id: 'rs_1',
          summary: [{ type: 'summary_text', text: thinking }],
          encrypted_content,
        },
        part && { type: 'message', id: 'msg_1', role: 'assistant', status: 'completed', content: [part] },
        ...calls.map(([name, given], index) => {
          return {
            type: 'function_call',
            id: `fc_${index}`,
            call_id: `call_${index}`,
            name,
            arguments: argumentsText(given),
          };
        }),
      ].filter(Boolean),
      usage: {
        input_tokens: input,
        output_tokens: output,
        input_tokens_details: { cached_tokens: cached, cache_write_tokens: cacheWrite },
      },
    };
  },
  stream(turn, request) {
    const response = responses.whole(turn, request);
    const deltas = (kind, text) => pieces(text).map((delta) => ({ type: `response.${kind}.delta`, delta }));
    const content = response.output.flatMap((item) => [
      { type: 'response.output_item.added', item: { type: item.type, id: item.id } },
      ...deltas('reasoning_summary_text', item.summary?.[0].text),
      ...deltas('output_text', item.content?.[0].text),
      ...deltas('refusal', item.content?.[0].refusal),
      ...deltas('function_call_arguments', item.arguments),
      { type: 'response.output_item.done', item },
    ]);
    const created = { type: 'response.created', response: { status: 'in_progress', error: null, output: [] } };
    const last = ['completed', 'incomplete'].includes(response.status) ? response.status : 'failed';
    return { content: [created, ...content], ending: [{ type: `response.${last}`, response }] };
  },
};

/** A thinking block is bound to the model, and to all that was sent before it. */
const boundTo = ({ model, system, tools, messages }, at) => sign(model, system, tools, messages.slice(0, at));

const messages = {
  *problems(request) {
    const { messages: all, tools = [], headers } = request;
    if (!headers['anthropic-version'] || !request.max_tokens) yield 'anthropic-version and max_tokens are required.';
    for (const { name, input_schema: schema } of tools) {
      yield* functionProblems(name, schema);
      if (Object.keys(schema.properties).some((key) => !/^[\w.-]{1,64}$/.test(key))) yield 'Invalid property key.';
    }
    for (const part of objectsIn(request.output_config)) {
      if ('maximum' in part || (part.type === 'object' && part.additionalProperties !== false))
        yield 'Not enforceable.';
    }
    const idsOf = (message, key) => message?.content.flatMap((block) => block[key] ?? []) ?? [];
    const ids = all.flatMap((message) => idsOf(message, 'id'));
    if (new Set(ids).size < ids.length || !ids.every((id) => NAME.test(id))) yield 'Ids must be unique and plain.';
    for (const [at, message] of all.entries()) {
      if (!sameIds(idsOf(message, 'id'), idsOf(all[at + 1], 'tool_use_id'))) yield 'Each tool_use needs its result.';
      for (const block of message.content) {
        if (block.type === 'text' && block.text.trim() === '') yield 'Text blocks must not be empty.';
        if (block.type === 'thinking' && block.signature !== boundTo(request, at)) {
          yield 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.';
        }
      }
    }
  },
  error: (message, status) => ({
    type: 'error',
    error: { type: status < 500 ? 'invalid_request_error' : 'overloaded_error', message },
  }),
  whole({ text, calls, finish, thinking, ...turn }, request) {
    const { input, output, cached, cacheWrite } = usageOf(turn);
    return {
      type: 'message',
      content: [
        ...(thinking ? [{ type: 'thinking', thinking, signature: boundTo(request, request.messages.length) }] : []),
        ...(text ? [{ type: 'text', text }] : []),
        ...(calls ?? []).map(([name, given], index) => ({
          type: 'tool_use',
          id: `toolu_${index}`,
          name,
          input: given,
        })),
      ],
      stop_reason: finish ?? (calls ? 'tool_use' : 'end_turn'),
      usage: {
        input_tokens: input - cached - cacheWrite,
        output_tokens: output,
        cache_read_input_tokens: cached,
        cache_creation_input_tokens: cacheWrite,
      },
    };
  },
  stream(turn, request) {
    const { content: blocks, stop_reason, usage } = messages.whole(turn, request);
    const EMPTY = { thinking: { thinking: '', signature: '' }, text: { text: '' }, tool_use: { input: {} } };
    const content = blocks.flatMap((block, index) => {
      const deltas = [
        ...pieces(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
        ...(block.signature ? [{ type: 'signature_delta', signature: block.signature }] : []),
        ...pieces(block.text).map((text) => ({ type: 'text_delta', text })),
        ...pieces(argumentsText(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ];
      return [
        { type: 'content_block_start', index, content_block: { ...block, ...EMPTY[block.type] } },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    });
    const start = { type: 'message_start', message: { content: [], usage: { ...usage, output_tokens: 1 } } };
    const stop = { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } };
    return { content: [start, { type: 'ping' }, ...content], ending: [stop, { type: 'message_stop' }] };
  },
};

const geminiModel = ({ url }) => /models\/([^:]+):/.exec(url)[1];

const gemini = {
  *problems(request) {
    const { contents, tools, generationConfig } = request;
    for (const key of ['model', 'stream', 'messages']) if (key in request) yield `Unknown name "${key}".`;
    for (const spec of tools?.[0].functionDeclarations ?? [])
      yield* functionProblems(spec.name, spec.parametersJsonSchema);
    if (tools && generationConfig.responseMimeType) yield 'Function calling with a response mime type is unsupported.';
    const namesOf = (content, key) => content?.parts.flatMap((part) => part[key]?.name ?? []) ?? [];
    const signatures = [sign(geminiModel(request)), 'skip_thought_signature_validator'];
    for (const [at, content] of contents.entries()) {
      if (!sameIds(namesOf(content, 'functionCall'), namesOf(contents[at + 1], 'functionResponse'))) {
        yield 'Each function call needs its function response.';
      }
      const call = content.parts.find((part) => part.functionCall);
      if (call && !signatures.includes(call.thoughtSignature)) yield 'Function call is missing a thought_signature.';
    }
  },
  error: (message, code) => ({ error: { code, message, status: code < 500 ? 'INVALID_ARGUMENT' : 'UNAVAILABLE' } }),
  whole({ text, calls = [], finish = 'STOP', thinking, ...turn }, request) {
    const { input, output, cached } = usageOf(turn);
    const signed = thinking && { thoughtSignature: sign(geminiModel(request)) };
    const parts = [
      ...pieces(thinking).map((one) => ({ text: one, thought: true })),
      ...pieces(text).map((one) => ({ text: one })),
      ...calls.map(([name, args], index) => ({ functionCall: { name, args }, ...(index === 0 && signed) })),
    ];
    const counts = { candidatesTokenCount: output - 2, thoughtsTokenCount: 2, cachedContentTokenCount: cached };
    return {
      candidates: [{ content: { role: 'model', parts }, finishReason: finish }],
      usageMetadata: { promptTokenCount: input, ...counts },
    };
  },
  stream(turn, request) {
    const { candidates, usageMetadata } = gemini.whole(turn, request);
    const [{ content, finishReason }] = candidates;
    const chunk = (part, more) => ({ candidates: [{ content: { role: 'model', parts: [part] }, ...more }] });
    const last = { ...chunk({ text: '' }, { finishReason }), usageMetadata };
    return { content: content.parts.map((part) => chunk(part)), ending: [last] };
  },
};

/** The format that is spoken at a path, if any. */
export function formatAt(path) {
  if (path.endsWith('/chat/completions')) return chat;
  if (path.endsWith('/responses')) return responses;
  if (path.endsWith('/messages')) return messages;
  return /\/models\/[^/]+:streamGenerateContent$/.test(path) ? gemini : undefined;
}
