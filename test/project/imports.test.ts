import { expect, test } from 'vitest';
import { folder, node, ROOT } from '../support/command.ts';

const check = (files) => node(ROOT, ['--import', 'tsx', 'scripts/check-imports.ts', folder(files)]);

test('an import from a layer above passes', async () => {
  expect((await check({ 'engine/a.ts': "import { x } from '../plan/x.ts';" })).code).toBe(0);
});

test.each([
  ["import { x } from '../compiler/index.ts';", 'may not import from compiler/'],
  ["const x = await import('../runtime/x.ts');", 'may not import from runtime/'],
  ["import { readFileSync } from 'node:fs';", 'may not import node:fs'],
])('the engine may not say %s', async (source, message) => {
  const result = await check({ 'engine/a.ts': source });
  expect(result.stderr).toContain(message);
  expect(result.code).toBe(1);
});

test('the compiler is imported only through its entries', async () => {
  const from = (file) => check({ 'cli/a.ts': `import { x } from '../compiler/${file}';` });
  expect((await from('index.ts')).code).toBe(0);
  expect((await from('lazy.ts')).code).toBe(0);
  expect((await from('check/index.ts')).stderr).toContain('only through compiler/index.ts');
});
