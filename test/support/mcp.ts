import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT, tenon } from './command.ts';

export const ODD_SERVER = readFileSync(join(import.meta.dirname, 'odd-server.mjs'), 'utf8');
export const realServer = (name) => join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

/** Runs a command that must succeed. */
export async function must(cwd, args, options = {}) {
  const result = await tenon(cwd, args, options);
  expect(result.code, result.stdout + result.stderr).toBe(0);
  return result;
}
