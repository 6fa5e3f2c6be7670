import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { catalog, git, node, ROOT, tenon, write } from '../support/command.ts';

const call = (cwd, expression) =>
  node(cwd, [
    '--input-type=module',
    '-e',
    `import { validate, build, diff } from ${JSON.stringify(join(ROOT, 'lib/index.js'))};
     console.log(JSON.stringify(await Promise.all(${expression})));`,
  ]);

test('the functions give what the commands print, and print nothing themselves', async () => {
  const here = catalog({ '.gitignore': 'dist', 'workflows/one.yaml': 'steps: [{ id: a, value: 1 }]' });
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'x']]) git(here, ...args);
  write(here, { 'workflows/one.yaml': 'steps: [{ id: a, tool: gone }]' });
  const library = await call(
    here,
    `[validate(), diff('workflows', { base: 'HEAD' }), build('.', { out: 'refused' }), build('.', { ref: 'HEAD' }),
      validate('.', { ref: 'HEAD' }), ...[validate('workflowz'), diff('.', { base: 'nope' })].map((one) => one.catch((error) => error.message))]`,
  );
  const printed = async (...args) => (await tenon(here, [...args, '--json'])).json;
  const verdict = await printed('validate');
  expect(verdict.ok).toBe(false);
  expect(library.stderr).toBe('');
  expect(library.json).toEqual([
    verdict,
    await printed('diff', 'HEAD'),
    verdict,
    { ...(await printed('build', '--ref', 'HEAD')), counts: verdict.counts },
    { ...verdict, ok: true, diagnostics: [] },
    'There is no folder workflowz.',
    expect.stringContaining('nope'),
  ]);
  expect(existsSync(join(here, 'refused'))).toBe(false);
});
