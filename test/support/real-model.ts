// Starts a real model for the tests in test/model, which `npm run test:model` runs.
import { once } from 'node:events';
import { createServer, request as post } from 'node:http';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { SMALL_MODEL } from '../../scripts/local-model/files.ts';
import { startLocalModel } from '../../scripts/local-model/server.ts';

/** The providers whose formats llama-server speaks: Chat Completions, Responses and Anthropic's Messages. */
export const LOCAL_PROVIDERS = ['openai-compatible', 'openai', 'anthropic'];

/** Gives `{ name, url, stop }`. The caller must call `stop`, which kills the server. */
export function realModel({ model = SMALL_MODEL, context = 1024, args = [] } = {}) {
  // With one slot, a request has the whole context and reuses what the one before it computed.
  return startLocalModel({ model, context, args: ['--parallel', '1', '--no-warmup', ...args] });
}

/** An entry of `models` in tenon.yaml, whose address is in an environment variable. */
export const realSettings = (provider, urlVariable = 'MODEL_URL') => ({
  provider,
  model: 'local',
  url: `\${{ env.${urlVariable} }}`,
  options: { temperature: 0, max_output_tokens: 100 },
});

/**
 * Passes requests on to a model, and makes it call the first tool in an agent's first turn and answer in later ones. A
 * small model cannot be relied on to choose so. The replies are the server's own.
 */
export async function withForcedCall({ url }) {
  const relay = createServer(async (request, response) => {
    const { tools, ...body } = await json(request);
    const isFirst = (body.messages ?? body.input).filter(({ role }) => role !== 'system').length === 1;
    const choice = request.url.endsWith('/messages') ? { type: 'any' } : 'required';
    const forced = isFirst ? { tools: [tools[0]], tool_choice: choice, parallel_tool_calls: false } : {};
    const sent = post(new URL(request.url, url), { method: 'POST' }).end(JSON.stringify({ ...body, ...forced }));
    const [reply] = await once(sent, 'response');
    await pipeline(reply, response.writeHead(reply.statusCode, reply.headers)).catch(() => {});
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${relay.address().port}/v1`, stop: () => relay.close().closeAllConnections() };
}
