import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { catalog, folder, tenon, tenonProcess } from '../support/command.ts';

const VALID = 'steps:\n  - id: a\n    value: 1\n';

test('findings from every phase come in one pass, as text and as JSON', async () => {
  const directory = catalog({
    'tools/broken.yaml': 'input: { type: strng }\ncommand: [cat]\n',
    'workflows/a.yaml': `${VALID}    timout: 1s\n  - id: b\n    tool: brokn\nresult: 名前 \${{ steps.c }}\n`,
    'workflows/b.yaml': 'steps: [\n',
  });
  const [text, { json, code, stderr }] = [
    await tenon(directory, ['validate']),
    await tenon(join(directory, 'tools'), ['validate', '--json']),
  ];
  expect([text.code, code, stderr, json.ok]).toEqual([1, 1, '', false]);
  expect(json.diagnostics.map((one) => `${one.file}:${one.line}:${one.column} ${one.severity} ${one.code}`)).toEqual([
    'tools/broken.yaml:1:16 error invalid-schema',
    'workflows/a.yaml:4:5 error unknown-key',
    'workflows/a.yaml:6:11 error unknown-reference',
    'workflows/a.yaml:7:16 error unknown-step',
    'workflows/b.yaml:1:8 error invalid-yaml',
  ]);
  expect(json.diagnostics[1]).toMatchObject({ length: 6, replacement: 'timeout' });
  expect(text.stdout).toContain(
    [
      'workflows/a.yaml:4:5: error[unknown-key]: Unknown key `timout` in a step.',
      ' 4 |     timout: 1s',
      '   |     ^^^^^^',
      '   hint: Did you mean `timeout`?',
    ].join('\n'),
  );
  // A wide character takes two columns of a terminal.
  expect(text.stdout).toContain(`\n   | ${' '.repeat(17)}^`);
  expect(text.stdout).toMatch(/not valid: 5 errors\.\n$/);
});

test('a warning passes, and wrong use is exit code 2', async () => {
  const directory = catalog({ 'workflows/a.yaml': 'steps: [{ id: a, return: 1 }, { id: b, value: 2 }]' });
  expect(await tenon(directory, ['validate'])).toMatchObject({ code: 0, stdout: expect.stringContaining('1 warning') });
  for (const [cwd, args, cause] of [
    [folder(), [], 'There is no tenon.yaml'],
    [folder({ 'tenon.yml': '' }), [], 'Rename it to tenon.yaml'],
    [directory, ['--format', 'xml'], 'Allowed choices'],
    [directory, ['--json', '--format', 'text'], 'exclude each other'],
    [directory, ['-C', 'nowhere'], 'Cannot work in nowhere'],
  ]) {
    const { code, stdout, stderr } = await tenon(cwd, ['validate', ...args]);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
    expect(stderr).not.toMatch(/\n\s+at /);
  }
});

test('a definition that cannot be read is an error, not a gap', async () => {
  const directory = catalog({ 'workflows/a.yaml': VALID });
  symlinkSync('missing.yaml', join(directory, 'workflows/b.yaml'));
  symlinkSync(join(folder({ 'c.yaml': VALID }), 'c.yaml'), join(directory, 'workflows/c.yaml'));
  const { code, json } = await tenon(directory, ['validate', '--json']);
  expect([code, ...json.diagnostics.map((one) => one.code)]).toEqual([1, 'unreadable-file', 'unreadable-file']);
});

test("the YAML library's debugging variables do not reach the output", async () => {
  const env = { LOG_STREAM: '1', LOG_TOKENS: '1' };
  expect((await tenonProcess(catalog({ 'workflows/a.yaml': VALID }), ['validate', '--json'], { env })).json.ok).toBe(
    true,
  );
});

test('only running a tool runs its code', async () => {
  const marks = folder();
  const mark = (name) => `import fs from 'node:fs'; fs.writeFileSync(${JSON.stringify(join(marks, name))}, '');`;
  const directory = catalog({
    'tools/a.yaml': { handler: './a.mjs' },
    'tools/a.mjs': `${mark('handler')} import './b.mjs'; export default () => 1;`,
    'tools/b.mjs': mark('import'),
    'tools/c.yaml': { command: [process.execPath, './c.mjs'] },
    'tools/c.mjs': `${mark('command')} console.log(1);`,
    'workflows/w.yaml': 'steps: [{ id: a, tool: a }, { id: c, tool: c }]',
  });
  const ran = () => ['handler', 'import', 'command'].filter((name) => existsSync(join(marks, name)));
  for (const command of ['lock', 'validate', 'build']) expect((await tenon(directory, [command])).code).toBe(0);
  expect(ran()).toEqual([]);
  await tenon(directory, ['run', 'w']);
  expect(ran()).toHaveLength(3);
});
