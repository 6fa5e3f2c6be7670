import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readSkillFile } from '../../src/interop/skill/file.ts';
import { catalog, folder, git, read, tenon, write } from '../support/command.ts';

const frontOf = (text) => parse(text.split('---')[1]);

const BODY = '# Review\n\nUse ${{ secrets.TOKEN }} in the workflow.\n\n---\n\nDone.\n';
const BENT = `\uFEFF---
name: ../Code Review
description: Use when: a pull request such as #12 is open
allowed-tools: Bash(git add, rm), Read
argument-hint: [file] [line]
metadata:
  version: 1.10
  api_key: sk-12345
  needs: [git]
---

${BODY}`.replaceAll('\n', '\r\n');

test('a file that bends the rules is imported, and exported within them', async () => {
  const [directory, outside] = [catalog(), folder({ 'skill.md': BENT, 'scripts/run.py': '', 'LICENSE.txt': '' })];
  const { json } = await tenon(directory, ['import', 'skill', outside, '--json']);
  expect(json.changes.map(({ path }) => path)).toEqual(['skills/_Code_Review.yaml', 'skills/_Code_Review.md']);
  expect(json.left_out.map(({ at }) => at)).toEqual(['allowed-tools', 'metadata.api_key', 'scripts']);
  expect(read(directory, 'skills/_Code_Review.yaml')).not.toContain('sk-12345');
  expect((await tenon(directory, ['run', '_Code_Review', '--kind', 'skill', '--json'])).json.output).toBe(BODY);

  const { stdout } = await tenon(directory, ['export', 'skill', '_Code_Review', '--format', 'skill']);
  expect(frontOf(stdout)).toEqual({
    name: 'code-review',
    description: 'Use when: a pull request such as #12 is open',
    'allowed-tools': 'Bash(git add, rm) Read',
    metadata: expect.objectContaining({ 'argument-hint': '[file] [line]', version: '1.10', needs: '["git"]' }),
  });
});

test.each([
  [
    'description: >\n  One: two\n  three: four: five\nname: a',
    { description: 'One: two three: four: five\n', name: 'a' },
  ],
  ['description: Use when: one\n  and two', { description: 'Use when: one and two' }],
  ['description: "Quoted" # note\nname: 2048 # game', { description: 'Quoted', name: '2048' }],
  ['description: "Fast" search', { description: '"Fast" search' }],
  ['description: `git` helper\nopen: true', { description: '`git` helper', open: true }],
  ['description:\n  On the next line', { description: 'On the next line' }],
  ['hooks:\n  - run: |\n      key: a: b\n    at: 1', { hooks: [{ run: 'key: a: b\n', at: 1 }] }],
])('front matter is read as its author meant it: %j', (yaml, frontMatter) => {
  expect(readSkillFile('SKILL.md', `---\n${yaml}\n---\nText`)).toEqual({ frontMatter, body: 'Text' });
});

const CARDS = {
  'schemas/question.yaml':
    "type: object\nrequired: [text]\nproperties:\n  text: { type: string }\n  about: { $ref: '#' }\n",
  'schemas/reply.yaml': 'type: string\n',
  'skills/polite.yaml':
    "requires:\n  - id: open\n    check: true\nensures:\n  - id: thanks\n    check: result.startsWith('Thank')\n",
  'skills/notes.md': '\nBe brief.\n\n<!-- tenon:instructions -->\n---\nNo line end',
  'skills/draft_reply.yaml': `# A comment.
description: Draft a reply --- fast. ${'Very long. '.repeat(100)}
extends: polite
when: [A customer waits., It is urgent.]
limitations: It does not send anything.
instructions: { file: ./notes.md }
input: { $ref: ../schemas/question.yaml }
requires:
  - id: asked
    check: input.text != ''
steps:
  - id: data
    value: { file: not-a-path }
  - id: draft
    value: Thank you for \`\${{ input.text }}\`
    expect: { $ref: ../schemas/reply.yaml }
rollback:
  - id: forget
    value: \${{ error.code }}
retry: { attempts: 2 }
`,
  'skills/回复.yaml': 'requires:\n  - id: first\n    check: true\nsteps:\n  - id: second\n    value: 1\n',
  'skills/plain.yaml': 'description: Only words.\ninstructions: Say hello.\n',
};

test('export then import gives an empty diff', async () => {
  const [directory, out] = [catalog(CARDS), folder()];
  git(directory, 'init');
  git(directory, 'add', '.');
  git(directory, 'commit', '-m', 'Start');
  const texts = {};
  for (const name of ['draft_reply', '回复', 'plain']) {
    const { json } = await tenon(directory, ['export', 'skill', name, '--format', 'skill', '--out', out, '--json']);
    const [{ path }] = json.changes;
    texts[name] = read(out, path);
    const frontMatter = frontOf(texts[name]);
    expect(`${frontMatter.name}/SKILL.md`).toBe(path);
    expect(frontMatter.name).toMatch(/^[a-z\d]+(-[a-z\d]+)*$/);
    expect(frontMatter.description).toMatch(/^.{1,1024}$/s);
    rmSync(join(directory, `skills/${name}.yaml`));
    expect((await tenon(directory, ['import', 'skill', join(out, path), '--json'])).json).toMatchObject({
      skill: name,
      left_out: [],
    });
  }
  expect((await tenon(directory, ['diff', 'HEAD', '--json'])).json.changes).toEqual([]);

  expect(texts.plain).toBe('---\nname: plain\ndescription: Only words.\n---\n\nSay hello.');
  const prose = texts.draft_reply.slice(texts.draft_reply.indexOf('\n# draft_reply'));
  expect(prose).toMatch(
    /## Constraints.*does not send.*\*\*open.*\*\*asked.*\*\*thanks.*## Checklist.*- \[ \] \*\*draft.*roll back.*\*\*forget.*Be brief/s,
  );
  expect(texts.回复).toMatch(/Start only if these pass\s+- \*\*first.*## Checklist\s+- \[ \] \*\*second/s);

  write(out, { 'SKILL.md': texts.draft_reply.replace('Be brief.', 'Be kind.').replace('## Checklist', '## To do') });
  const edited = await tenon(directory, ['import', 'skill', out, '--force']);
  expect(edited.stderr).toContain('edited after the export');
  expect(read(directory, 'skills/draft_reply.md')).toBe(CARDS['skills/notes.md'].replace('brief', 'kind'));

  const other = catalog();
  expect(await tenon(other, ['import', 'skill', out])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('polite'),
  });
  expect((await tenon(other, ['import', 'skill', out, '--as-text', '--json'])).json.skill).toBe('draft-reply');
});

test.each([
  [{ 'api.yaml': '---\nopenapi: 3.0.0\n' }, 'api.yaml', 'it seems to be an OpenAPI document'],
  [{ 'README.md': '# Hello\n' }, 'README.md', 'Markdown without front matter'],
  [{ 'SKILL.md': '---\nname: a\nText\n' }, '.', 'no closing line'],
  [{ 'SKILL.md': '---\nname: a\nname: b\n---\nText\n' }, '.', 'SKILL.md:3:1: The key `name` is given twice'],
  [{ 'SKILL.md': '---\nmetadata:\n  tenon-card: "when: { file: ../.env }"\n---\n' }, '.', 'would read a file'],
  [{ 'one/SKILL.md': 'Text' }, '.', 'a folder of skills'],
  [{ 'a.skill': Buffer.from('PK\x03\x04\0') }, 'a.skill', 'an archive'],
])('a wrong source is named for what it is: %j', async (files, path, message) => {
  const result = await tenon(catalog(), ['import', 'skill', join(folder(files), path)]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
