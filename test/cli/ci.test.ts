import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { catalog, folder, git, ROOT, read, tenon, tenonProcess, write } from '../support/command.ts';
import { commandsIn } from '../support/github.ts';

const WORKFLOW = '.github/workflows/tenon.yml';
const misspelt = (id) => `  - id: ${id}\n    value: \${{ run.idd }}\n`;

async function forGithub(directory, env = {}, run = tenon) {
  const scratch = folder({ summary: '' });
  const options = { env: { GITHUB_STEP_SUMMARY: join(scratch, 'summary'), ...env } };
  const result = await run(directory, ['validate', '--format', 'github'], options);
  return {
    code: result.code,
    log: result.stdout,
    commands: commandsIn(result.stdout),
    summary: read(scratch, 'summary'),
  };
}

function inSubfolder(name, files) {
  const root = folder();
  git(root, 'init');
  return write(join(root, name), { 'tenon.yaml': '', ...files });
}

describe('validate --format github', () => {
  test("annotates the token, by its path from the repository's root", async () => {
    const directory = inSubfolder('a, b: 100%/数', { 'workflows/w.yaml': `steps:\n${misspelt('a')}` });
    const { code, commands, summary } = await forGithub(directory);
    const [{ code: title, message, hint }] = (await tenon(directory, ['validate', '--json'])).json.diagnostics;
    const place = { file: 'a, b: 100%/数/workflows/w.yaml', line: '3', endLine: '3', col: '20', endColumn: '23' };
    expect([code, commands]).toEqual([1, [{ name: 'error', ...place, title, message: `${message}\n${hint}` }]]);
    expect(summary).toMatch(/^\*\*The catalog is not valid: 1 error\.\*\*\n\n {4}workflows\/w\.yaml:3:20: error/);
  });

  test("keeps a catalog's text from being a command or markup", async () => {
    const key = '"##[notice]a\\n::notice::b\\r```\\n# c %0A"';
    const directory = catalog({ 'workflows/w.yaml': `${key}: 1\nsteps:\n  - { id: a, value: 1 }\n` });
    const { commands, summary } = await forGithub(directory, { NO_COLOR: undefined, FORCE_COLOR: '1' }, tenonProcess);
    expect(commands).toMatchObject([{ name: 'error', message: expect.stringContaining('# c %0A') }]);
    expect(summary.split(/[\r\n]/).filter((line) => /^ {0,3}\S/.test(line))).toHaveLength(1);
    expect(summary).not.toContain('\u001b');
  });

  test("cuts to GitHub's limits, and keeps the verdict and the whole log", async () => {
    const steps = Array.from({ length: 3000 }, (_, at) => misspelt(`s${at}`).replace('}}', `}} ${'数'.repeat(90)}`));
    const { code, commands, summary, log } = await forGithub(
      catalog({ 'workflows/w.yaml': `steps:\n${steps.join('')}` }),
    );
    expect([code, commands.length, log.match(/: error\[/g).length]).toEqual([1, 10, 3000]);
    expect(Buffer.byteLength(log)).toBeGreaterThan(2 ** 20);
    expect(Buffer.byteLength(summary)).toBeLessThan(2 ** 20);
    expect(summary).toMatch(/^\*\*The catalog is not valid: 3000 errors[\s\S]*\nThe rest is in the step's log\.\n$/);
  });

  test('passes with a warning', async () => {
    const input = { type: 'object', properties: { n: { type: 'integer', default: 'one' } } };
    const result = await forGithub(catalog({ 'workflows/w.yaml': { input, steps: [{ id: 'a', value: 1 }] } }));
    expect(result).toMatchObject({ code: 0, commands: [{ name: 'warning', file: 'workflows/w.yaml' }] });
  });
});

describe('validate --format sarif', () => {
  const sarif = (directory) => tenon(directory, ['validate', '--format', 'sarif']);

  test('gives each finding its rule, its places and its text as text', async () => {
    const { code, json } = await sarif(
      inSubfolder('a #1', {
        'tools/old.yaml':
          'deprecated: { reason: "{0} [see](1)" }\nhttp: { method: GET, url: "https://example.com/" }\n',
        'workflows/w.yaml': 'steps:\n  - id: a\n    tool: old\n',
      }),
    );
    const [{ tool, results }] = json.runs;
    expect([code, json.version, tool.driver.rules]).toMatchObject([1, '2.1.0', [{ id: 'deprecated-reference' }]]);
    const region = { startLine: 3, startColumn: 11, endColumn: 14 };
    expect(results).toMatchObject([
      {
        ruleId: 'deprecated-reference',
        level: 'error',
        locations: [{ physicalLocation: { artifactLocation: { uri: 'a%20%231/workflows/w.yaml' }, region } }],
        relatedLocations: [{ physicalLocation: { artifactLocation: { uri: 'a%20%231/tools/old.yaml' } } }],
      },
    ]);
    expect(results[0].message.text).toContain('{{0}} \\[see\\](1)');
  });

  test('has an empty run for a valid catalog, which closes earlier alerts', async () => {
    const { code, json } = await sarif(catalog());
    expect([code, json.runs]).toMatchObject([0, [{ results: [] }]]);
  });
});

describe('the workflow that init writes', () => {
  test("is this repository's own", async () => {
    const directory = folder();
    await tenon(directory, ['init']);
    expect(read(directory, WORKFLOW)).toBe(read(ROOT, WORKFLOW));
  });

  test("goes to the repository's root, one for each catalog, and replaces none", async () => {
    const root = folder();
    git(root, 'init');
    for (const name of ['teams/hr', "$& it's: #2"])
      expect(await tenon(root, ['init', name])).toMatchObject({ code: 0 });
    const files = readdirSync(join(root, '.github/workflows')).sort();
    expect(files.map((file) => parse(read(root, `.github/workflows/${file}`)))).toMatchObject([
      { name: "Tenon $& it's: #2", env: { CATALOG: "$& it's: #2" } },
      { name: 'Tenon teams/hr', env: { CATALOG: 'teams/hr' } },
    ]);
    for (const [name, message] of [
      ['teams-hr', 'tenon-teams-hr.yml is already there'],
      ['${{ a }}', 'as an expression'],
    ]) {
      expect(await tenon(root, ['init', name])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
      expect(readdirSync(root)).not.toContain(name);
    }
  });

  test('cannot be skipped, and gives no code of the pull request a token that writes', () => {
    const { on, permissions, jobs } = parse(read(ROOT, WORKFLOW));
    expect(on).toEqual({ pull_request: null, merge_group: null, push: { branches: ['main', 'master'] } });
    expect(permissions).toEqual({ contents: 'read' });
    for (const key of ['if', 'needs', 'permissions', 'continue-on-error']) expect(jobs.gate).not.toHaveProperty(key);
    expect(JSON.stringify(jobs.comment)).not.toMatch(/checkout|npm/);
    expect(Object.keys(jobs).filter((id) => JSON.stringify(jobs[id]).includes('secrets.'))).toEqual(['evaluate']);
    expect(jobs.evaluate).not.toHaveProperty('permissions');
    const scripts = Object.values(jobs).flatMap(({ steps }) => steps.map(({ run = '' }) => run));
    expect(scripts.join('\n')).not.toMatch(/\$\{\{|npx|npm exec/);
  });
});
