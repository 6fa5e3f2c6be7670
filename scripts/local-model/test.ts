// Runs the tests that need a real model: npm run test:model -- [--short] [VITEST ARGUMENTS]
import { spawnSync } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { DEFAULT_MODEL, llamaProgram, modelFile, SMALL_MODEL } from './files.ts';
import { assetsFolder } from './hub.ts';

const isShort = process.argv.includes('--short');
// Tests have an empty cache folder and no proxy, so everything is fetched here and they are told where it is.
const server = await llamaProgram('llama-server');
for (const model of isShort ? [SMALL_MODEL] : [SMALL_MODEL, DEFAULT_MODEL]) await modelFile(model);
const env = {
  ...process.env,
  TEST_MODEL: isShort ? 'short' : 'all',
  PATH: [process.env.PATH, dirname(server)].join(delimiter),
  HF_ASSETS_CACHE: dirname(assetsFolder()),
  HF_HUB_OFFLINE: '1',
};
const args = ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2).filter((arg) => arg !== '--short')];
process.exitCode = spawnSync(process.execPath, args, { stdio: 'inherit', env }).status ?? 1;
