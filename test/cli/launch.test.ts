import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { catalog, node, ROOT, TENON } from '../support/command.ts';

/** Prints, for each script that is given bytecode, whether V8 took it. */
const SPY = `import vm from 'node:vm';
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    console.error(this.cachedDataRejected === false ? 'taken' : 'compiled');
  }
};`;

test('the command starts from bytecode, and gives the same on a V8 that has none', async () => {
  const directory = catalog({ 'spy.mjs': SPY, 'workflows/w.yaml': 'steps: [{ id: a, value: "${{ “a” }}" }]' });
  const validate = (...flags) =>
    node(directory, [...flags, '--import', pathToFileURL(join(directory, 'spy.mjs')).href, TENON, 'validate']);
  const [usual, other] = [await validate(), await validate('--max-lazy')];
  expect([usual.stderr, other.stderr]).toEqual(['taken\n', '']);
  expect([usual.code, usual.stdout]).toEqual([1, expect.stringContaining('invalid-expression')]);
  expect([other.code, other.stdout]).toEqual([usual.code, usual.stdout]);
});

test('the script is ASCII, which is how it is read', () => {
  expect(readFileSync(join(ROOT, 'lib/command.txt')).every((byte) => byte < 128)).toBe(true);
});
