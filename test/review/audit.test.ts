import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { catalog, folder, git, tenon, write } from '../support/command.ts';

const tool = (more = {}) => ({ http: { method: 'GET', url: 'https://example.com/' }, ...more });
const calling = (kind, name, more = '') => `${more}steps:\n  - id: go\n    ${kind}: ${name}\n`;

test('audit lists deprecated calls while they fail validate, and what nothing active reaches', async () => {
  const directory = catalog({
    'tools/old.yaml': tool({ deprecated: { use: 'fresh', allow: ['slow'] } }),
    'tools/fresh.yaml': tool(),
    'tools/inner.yaml': tool(),
    'skills/orphan.yaml': calling('tool', 'inner'),
    'workflows/slow.yaml': calling('tool', 'old'),
    'workflows/late.yaml': calling('tool', 'old'),
    'workflows/gone.yaml': calling('tool', 'old', 'deprecated: true\n'),
  });
  const { json } = await tenon(directory, ['audit', '--json']);
  expect(json.deprecated[0].callers.map(({ name, line, status }) => `${name}:${line} ${status}`)).toEqual([
    'gone:4 retired',
    'late:3 error',
    'slow:3 allowed',
  ]);
  expect(json.unused.map(({ name }) => name)).toEqual(['orphan', 'fresh', 'inner', 'gone']);
  const { stdout, code } = await tenon(directory, ['audit', 'deprecated']);
  expect([code, stdout]).toEqual([0, expect.stringContaining('tenon migrate old fresh')]);
  expect(stdout).not.toContain('orphan');
  expect((await tenon(directory, ['audit', 'other'])).code).toBe(2);
});

test('describe tells who changed a definition, across a rename and not across a copy', async () => {
  const body = calling('value', '1', 'description: A workflow that is long enough to be known again.\n');
  const repository = folder({ 'sub/tenon.yaml': '', 'sub/workflows/first.yaml': body });
  const history = async (name, top = repository) =>
    (await tenon(`${top}/sub`, ['describe', 'workflow', name, '--json'])).json.history;
  const subjects = async (...args) => (await history(...args)).commits.map(({ subject }) => subject);
  const commit = (subject, ...more) => git(repository, 'add', '-A') + git(repository, 'commit', '-m', subject, ...more);

  expect(await history('first')).toBeNull();
  git(repository, 'init');
  expect(await history('first')).toEqual({ commits: [], shallow: false, uncommitted: true });
  commit('Add it', '--author', 'Zoë <zoe@example.com>');
  git(repository, 'mv', 'sub/workflows/first.yaml', 'sub/workflows/改名.yaml');
  commit('Rename it');
  write(repository, { 'sub/workflows/copy.yaml': body });
  commit('Copy it');
  expect(await subjects('改名')).toEqual(['Rename it', 'Add it']);
  expect(await subjects('copy')).toEqual(['Copy it']);
  const { stdout } = await tenon(`${repository}/sub`, ['describe', 'workflow', '改名']);
  expect(stdout).toMatch(/History\n.*Rename it\n {2}\d{4}-\d\d-\d\d {2}\w{7} {2}Zoë +Add it\n/);

  const clone = folder();
  git(clone, 'clone', '--depth', '1', pathToFileURL(repository).href, '.');
  expect(await history('改名', clone)).toEqual({ commits: [], shallow: true, uncommitted: false });
});
