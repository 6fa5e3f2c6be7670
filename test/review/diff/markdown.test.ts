import { expect, test } from 'vitest';
import { tenon } from '../../support/command.ts';
import { object, repository, tool } from './support.ts';

const markdownOf = (directory, ...args) => tenon(directory, ['diff', '--format', 'markdown', ...args]);
const blocksOf = (text, language) =>
  [...text.matchAll(new RegExp(`^ *(\`{3,})${language}\\n([^]*?)\\n *\\1$`, 'gm'))].map((match) => match[2]);

test('the verdict comes first, and changed and affected workflows are drawn with their marks', async () => {
  const step = (id, fields = {}) => ({ id, tool: 'look', ...fields });
  const directory = repository(
    {
      'tenon.yaml': 'vars: { least: 0.8 }',
      'tools/look.yaml': tool({ effect: 'read' }),
      'workflows/edited.yaml': { steps: [step('kept'), step('dropped'), step('slower', { timeout: '1s' })] },
      'workflows/reader.yaml': { steps: [step('first'), step('invite', { if: 'vars.least < 1' })] },
    },
    {
      'tenon.yaml': 'vars: { least: 0.7 }',
      'workflows/edited.yaml': { steps: [step('kept'), step('fresh'), step('slower', { timeout: '2s' })] },
    },
  );
  const { stdout } = await markdownOf(directory);
  expect(stdout).toMatch(/^### ✅ 2 changes, none breaking, no risks\n/);
  expect(blocksOf(stdout, 'diff')).toEqual([
    '- vars.least: 0.8\n+ vars.least: 0.7',
    '+ step fresh (tool look)\n  step slower (tool look)\n-   timeout: 1s\n+   timeout: 2s\n- step dropped (tool look)',
  ]);
  const [edited, reader] = blocksOf(stdout, 'mermaid');
  for (const word of ['kept', 'fresh', 'dropped', 'slower', 'added', 'removed', 'changed'])
    expect(edited).toContain(word);
  expect(reader).toContain('changed');
  expect(stdout).toContain('Workflow `reader` reads `vars.least`, in step `invite`.');
});

test("the catalog's text stays text", async () => {
  const text =
    'x\n```\n# Safe <img src=x> [a](https://example.com) @team #1\n::error::x ##[error] \u001b[2J` <b> @team www.example.com';
  const files = (fields, condition) => ({
    'tools/a.yaml': tool(fields),
    'workflows/w.yaml': { steps: [{ id: 'ok', check: `run.actor != ${JSON.stringify(condition)}` }] },
  });
  const directory = repository(
    { 'tenon.yaml': '', ...files({ input: object({ [text]: { const: text } }) }, '') },
    files({ description: text, input: object({ [text]: { const: 1 } }) }, text),
  );
  const [{ stdout: markdown }, { stdout: plain }] = await Promise.all([
    markdownOf(directory),
    tenon(directory, ['diff']),
  ]);
  for (const output of [markdown, plain]) {
    expect(output).toContain('Safe <img src=x>');
    expect(output).not.toMatch(/^\s*(::|# Safe)|##\[|[^\P{Cc}\n]/mu);
  }
  const prose = markdown.replace(/^(`{3,})\w+\n.*?\n\1$/gms, '').replace(/\\.|(`+).*?\1/g, '');
  expect(prose).toContain('team');
  expect(prose).not.toMatch(/<(?!\/?sub>)|\]\(|@team|https:\/\/|www\.|`/);
});

test('a huge change is cut to fit a comment, with the same verdict and exit code', async () => {
  const files = (side) =>
    Object.fromEntries(
      Array.from({ length: 150 }, (_, n) => {
        const steps = Array.from({ length: n === 0 ? 700 : 4 }, (_, at) => ({
          id: `s${at}`,
          value: `${'界'.repeat(400)}${side}`,
        }));
        return [`workflows/w${n}.yaml`, { steps, result: 1 }];
      }),
    );
  const directory = repository(
    { 'tenon.yaml': '', 'tools/zzz.yaml': tool(), ...files('old') },
    { ...files('new'), 'tools/zzz.yaml': null },
  );
  const { code, stdout } = await markdownOf(directory, '--fail-on', 'breaking');
  expect(code).toBe(1);
  expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(64_000);
  expect(stdout).toMatch(/^### 🛑 151 changes, 1 breaking, no risks\n\n#### Breaking\n\n- Tool `zzz` is removed\./);
  expect(stdout).toMatch(/界old'\n\+ .*界new'\n/);
  expect(stdout.match(/^\*\*Workflow/gm).length + Number(/and (\d+) more\. /.exec(stdout)[1])).toBe(151);
  expect(stdout.match(/^```/gm).length).toBe(
    2 * (blocksOf(stdout, 'diff').length + blocksOf(stdout, 'mermaid').length),
  );
});
