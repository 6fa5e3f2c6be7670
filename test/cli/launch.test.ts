import { chmodSync, cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { catalog, folder, git, node, ROOT, TENON } from '../support/command.ts';

/** Prints whether V8 used bytecode for the script. It prints nothing if the command runs as modules. */
const SPY = `import vm from 'node:vm';
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    console.error(this.cachedDataRejected === false ? 'bytecode' : 'source');
  }
};`;

const newCatalog = () => catalog({ 'spy.mjs': SPY, 'workflows/w.yaml': 'steps: [{ id: a, value: "${{ “a” }}" }]' });

function bytecodeIn(cache) {
  const entries = join(cache, 'tenon/compile');
  return readdirSync(entries).flatMap((name) => (name.includes('.bytecode') ? join(entries, name) : []));
}

/** Validates a catalog, checks the result, and returns what the command started from. */
async function validate(cache, { directory = newCatalog(), flags = [] } = {}) {
  const args = [...flags, '--import', pathToFileURL(join(directory, 'spy.mjs')).href, TENON, 'validate'];
  const { code, stdout, stderr } = await node(directory, args, { env: { XDG_CACHE_HOME: cache } });
  expect([code, stdout]).toEqual([1, expect.stringContaining('invalid-expression')]);
  return stderr.trim() || 'modules';
}

test('the first command that compiles a catalog saves bytecode, for each V8 separately', async () => {
  const cache = folder();
  await node(folder(), [TENON, '--help'], { env: { XDG_CACHE_HOME: cache } });
  expect(bytecodeIn(cache)).toEqual([]);
  for (const flags of [[], ['--max-lazy']]) {
    expect([await validate(cache, { flags }), await validate(cache, { flags })]).toEqual(['source', 'bytecode']);
  }
  expect(bytecodeIn(cache)).toHaveLength(2);
});

test('damaged bytecode is replaced', async () => {
  const cache = folder();
  await validate(cache);
  const [file] = bytecodeIn(cache);
  writeFileSync(file, readFileSync(file).fill(0, 100_000, 200_000));
  expect([await validate(cache), await validate(cache)]).toEqual(['source', 'bytecode']);
});

test('bytecode is ignored inside a repository or a catalog, and where others can write', async () => {
  const [cache, repository, directory, link] = [folder(), folder(), newCatalog(), join(folder(), 'link')];
  await validate(cache);
  git(repository, 'init');
  for (const parent of [repository, directory]) cpSync(cache, join(parent, '.cache'), { recursive: true });
  symlinkSync(join(repository, '.cache'), link);
  chmodSync(join(cache, 'tenon/compile'), 0o777);
  for (const path of [join(repository, '.cache'), link, join(directory, '.cache'), cache]) {
    expect(await validate(path, { directory }), path).toBe('modules');
  }
});

test('the script is ASCII, which is how it is read', () => {
  expect(readFileSync(join(ROOT, 'lib/command.txt')).every((byte) => byte < 128)).toBe(true);
});
