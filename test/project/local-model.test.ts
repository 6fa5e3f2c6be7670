// What `npm run model` does before a model runs, against a server that stands in for Hugging Face.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, expect, test, vi } from 'vitest';
import { llamaProgram, modelFile } from '../../scripts/local-model/files.ts';
import { startLocalModel } from '../../scripts/local-model/server.ts';
import { folder, read } from '../support/command.ts';

const FILES = { blob: 'GGUF', 'config.json': '{"model_type": "qwen2"}', 'tokenizer.json': '{}' };
const requests = [];
function serve({ url, headers }, response) {
  requests.push([url, headers.authorization]);
  const name = url.split('/').at(-1);
  if (name === 'cut.gguf') response.writeHead(200, { 'content-length': 9 }).write('GG', () => response.destroy());
  else if (name === 'whole.gguf')
    response.writeHead(302, { location: `http://127.0.0.1:${storage.address().port}/blob` }).end();
  else response.writeHead(FILES[name] ? 200 : 404).end(FILES[name]);
}
const [hub, storage] = [createServer(serve), createServer(serve)];
for (const server of [hub, storage]) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
}

beforeEach(() => {
  requests.length = 0;
  const env = { HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}/`, HF_HOME: folder(), HF_TOKEN: 'hf_x' };
  for (const name of Object.keys(process.env)) if (name.startsWith('HF_')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ ...env, XDG_CACHE_HOME: folder() })) vi.stubEnv(name, value);
  vi.spyOn(console, 'error').mockImplementation(() => {});
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('downloads a file once, as the HF_ variables say, and gives the token to no other host', async () => {
  const path = await modelFile('acme/tiny/whole.gguf');
  expect([path, read(path)]).toEqual([join(process.env.HF_HOME, 'assets/tenon/acme/tiny/whole.gguf'), 'GGUF']);
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  expect(await modelFile('acme/tiny/whole.gguf')).toBe(path);
  await expect(modelFile('acme/other/whole.gguf')).rejects.toThrow('HF_HUB_OFFLINE is set');
  expect(requests).toEqual([
    ['/acme/tiny/resolve/main/whole.gguf', 'Bearer hf_x'],
    ['/blob', undefined],
  ]);
});

test.each([
  ['acme/tiny/cut.gguf', 'Cannot download'],
  ['acme/tiny/absent.gguf', 'answered 404'],
  ['acme/tiny', 'Only SmolLM2 models can be converted'],
])('refuses %s, and keeps no part of it', async (model, message) => {
  await expect(modelFile(model)).rejects.toThrow(message);
  expect(readdirSync(join(process.env.HF_HOME, 'assets/tenon/acme/tiny'))).toEqual([]);
  expect(requests.join()).not.toContain('safetensors');
});

test.each(['tiny', './absent.gguf', 'models/absent.gguf', 'acme/tiny/../../x.gguf'])(
  '%s names no model',
  async (model) => {
    await expect(modelFile(model)).rejects.toThrow('is not a GGUF file here');
  },
);

test('prefers a llama-server on the path, and says what to install if there is no way to get one', async () => {
  vi.stubEnv('PATH', folder({ 'llama-server': '' }));
  expect(await llamaProgram('llama-server')).toBe(join(process.env.PATH, 'llama-server'));
  vi.stubEnv('PATH', folder());
  await expect(llamaProgram('llama-server')).rejects.toThrow('Neither llama-server nor micromamba is on the PATH');
});

test('reports a port that is taken before it downloads anything', async () => {
  const options = { model: 'acme/tiny/whole.gguf', context: 256, port: hub.address().port };
  await expect(startLocalModel(options)).rejects.toThrow('EADDRINUSE');
  expect(requests).toEqual([]);
});
