import { appendFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { catalog, folder, git, node, ROOT, read, tenon, write } from '../support/command.ts';

const contents = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .map((entry) => [entry.parentPath, entry.name, entry.isFile() && read(entry.parentPath, entry.name)])
    .sort();

async function started() {
  const directory = folder();
  expect(await tenon(directory, ['init'])).toMatchObject({ code: 0 });
  return directory;
}

async function typeErrors(directory) {
  const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', types: [] };
  write(directory, { 'tsconfig.json': { compilerOptions }, 'package.json': { type: 'module' } });
  const { stdout, stderr } = await node(directory, [join(ROOT, 'node_modules/typescript/bin/tsc')]);
  return stdout + stderr;
}

describe('init', () => {
  test('makes a catalog that validates, tests and runs, and whose state git ignores', async () => {
    const parent = folder();
    const { json } = await tenon(parent, ['init', 'new/my catalog', '--json']);
    const directory = join(parent, 'new/my catalog');
    expect(json.changes).toContainEqual({ path: 'tenon.lock', action: 'created' });
    expect((await tenon(directory, ['validate', '--json'])).json).toMatchObject({ ok: true, diagnostics: [] });
    expect((await tenon(directory, ['run', 'hello', '--json'])).json.output).toEqual({ message: 'Hello, world!' });
    expect(await tenon(directory, ['test', '--min-coverage', '100'])).toMatchObject({ code: 0 });
    git(directory, 'init');
    expect(git(directory, 'status', '--short')).not.toContain('.tenon/');
  });

  test('points each YAML file to a schema that takes it and refuses a slip', async () => {
    const directory = await started();
    await tenon(directory, ['new', 'skill', 'tidy']);
    for (const path of ['tenon.yaml', 'tools/greet.yaml', 'skills/tidy.yaml', 'workflows/hello.yaml']) {
      const text = read(directory, path);
      const schema = JSON.parse(read(directory, join(path, '..', /\$schema=(\S+)/.exec(text)[1])));
      const fits = new Ajv({ strict: false }).compile(schema);
      expect([path, fits(parse(text)), fits({ ...parse(text), descripton: '' })]).toEqual([path, true, false]);
    }
  });

  test('adds to a .gitignore and keeps editor settings', async () => {
    const directory = folder({ '.gitignore': 'node_modules/\r\n*.log', '.vscode/settings.json': '// mine' });
    await tenon(directory, ['init']);
    expect(read(directory, '.gitignore')).toBe('node_modules/\r\n*.log\r\n/.tenon/\r\n/dist/\r\n.env\r\n');
    expect(read(directory, '.vscode/settings.json')).toBe('// mine');
  });

  test.each([
    [{ 'tenon.yaml': '' }, [], 2, 'is a catalog already'],
    [{ 'tools/greet.ts': 'mine' }, [], 2, 'tools/greet.ts is already there'],
    [{ 'tenon.d.ts': 'mine' }, [], 2, 'was not written by `tenon types`'],
    [{ workflows: 'a file' }, [], 2, 'Nothing was written'],
    [{ 'workflows/other.yaml': 'jobs: {}' }, [], 1, 'workflows/other.yaml'],
    [{ file: '' }, ['file'], 2, 'is not a folder'],
    [{}, ['--template', '../definitions'], 2, 'The templates are: minimal'],
    [{}, ['sub', '--dry-run'], 0, '+++ b/tools/greet.yaml'],
  ])('in %j with %j writes nothing', async (files, args, code, message) => {
    const directory = folder(files);
    const before = contents(directory);
    const result = await tenon(directory, ['init', ...args]);
    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(message)]);
    expect(contents(directory)).toEqual(before);
  });
});

describe('new', () => {
  test('adds each kind, and the catalog still validates, type-checks and runs', async () => {
    const directory = await started();
    for (const kind of ['tool', 'skill', 'workflow']) {
      expect(await tenon(join(directory, 'tools'), ['new', kind, '数-1'])).toMatchObject({ code: 0 });
    }
    expect((await tenon(directory, ['validate', '--json'])).json).toMatchObject({ ok: true, diagnostics: [] });
    const { json } = await tenon(directory, ['run', '数-1', '--kind', 'tool', '--input', '{"text":"a b"}', '--json']);
    expect(json.output).toEqual({ words: 2 });
    expect(await typeErrors(directory)).toBe('');
  });

  test('writes nothing for a bad name, a name in use, a dry run or a lock that is out of date', async () => {
    const directory = await started();
    appendFileSync(join(directory, 'tools/greet.ts'), 'console.log("unreviewed");\n');
    const before = contents(directory);
    for (const [args, code, message] of [
      [['tool', '../outside'], 2, 'cannot be a name'],
      [['tool', 'a.test'], 2, 'cannot be a name'],
      [['tool', 'GREET'], 2, 'already: tools/greet.yaml'],
      [['skill', 'a'.repeat(300)], 2, 'Nothing was written'],
      [['widget', 'a'], 2, 'The kinds are'],
      [['skill', 'a', '--dry-run'], 0, '+++ b/skills/a.yaml'],
      [['tool', 'a'], 1, 'tenon.lock is out of date'],
    ]) {
      const result = await tenon(directory, ['new', ...args]);
      expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(message)]);
    }
    expect(contents(directory)).toEqual(before);
  });
});

describe('list and describe', () => {
  const http = { method: 'GET', url: 'https://example.com/' };
  const output = { type: 'object', required: ['n'], properties: { n: { type: 'integer' } } };
  const input = { type: 'object', properties: { q: { type: 'string', default: 'a', 'x-sensitive': true } } };
  const directory = catalog({
    'tools/count.yaml': { description: 'Count.\u001b[2J\nMore.', category: 'Maths', http, input, output },
    'tools/old.yaml': { deprecated: { use: 'count' }, http },
    'skills/safe.yaml': {
      steps: [{ id: 'a', tool: 'count', fallback: { tool: 'count' } }],
      result: { big: '${{ steps.a.n > 9 }}' },
    },
    'workflows/top.yaml': { steps: [{ id: 'b', skill: 'safe' }] },
  });
  const names = async (...args) => (await tenon(directory, ['list', ...args, '--json'])).json.map(({ name }) => name);

  test('list filters by kind, category and status', async () => {
    expect(await names()).toEqual(['safe', 'count', 'old', 'top']);
    expect(await names('tools', '--status', 'active')).toEqual(['count']);
    expect(await names('--category', 'maths')).toEqual(['count']);
    const { stdout } = await tenon(directory, ['list']);
    expect(stdout).toMatch(/^tool +count +Maths +active +Count\./m);
    expect(stdout).not.toContain('\u001b');
  });

  test('describe gives the contract and every user', async () => {
    expect((await tenon(directory, ['describe', 'tool', 'count', '--json'])).json).toMatchObject({
      file: 'tools/count.yaml',
      input: { schema: input, fields: [{ name: 'q', required: false, default: 'a', sensitive: true }] },
      used_by: [
        { kind: 'skill', name: 'safe', direct: true, steps: ['a', 'a.fallback'] },
        { kind: 'workflow', name: 'top', direct: false, via: { kind: 'skill', name: 'safe' } },
      ],
    });
    const { stdout } = await tenon(directory, ['describe', 'workflow', 'top']);
    expect(stdout).toMatch(/Output \(inferred\)\n +big +boolean\n[\s\S]*tool count +through skill safe/);
  });

  test('describe suggests what was meant', async () => {
    const result = await tenon(directory, ['describe', 'tool', 'cuont']);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean tool count?') });
  });
});

describe('types', () => {
  test('lets tsc find what a handler gets wrong, and nothing else', async () => {
    const tree = {
      type: 'object',
      required: ['kids'],
      properties: { kids: { type: 'array', items: { $ref: '#/$defs/tree' } } },
    };
    const properties = {
      tree: { $ref: '#/$defs/tree' },
      size: { type: 'integer', default: 3, description: 'Ends */ a comment' },
      'odd "key"': { enum: ['a', 1, null] },
      pair: {
        type: 'array',
        minItems: 1,
        prefixItems: [{ type: 'string' }, { type: ['number', 'null'] }],
        items: false,
      },
      map: { type: 'object', additionalProperties: { type: 'boolean' } },
    };
    const schema = { type: 'object', required: ['tree'], properties, $defs: { tree } };
    const directory = catalog({
      'tools/a-b.yaml': { input: schema, output: schema, secrets: ['KEY'], handler: './a.ts' },
      'tools/a_b.yaml': { input: schema, handler: './a.ts' },
      'tools/a.ts': `import type { Handler } from '../tenon.d.ts';
        const handler: Handler<'a-b'> = (input, ctx) => {
          const sum: number = input.size + ctx.secrets.KEY.length + (input.tree.kids[0]?.kids.length ?? 0);
          const flag: boolean | undefined = input.map?.anything;
          // @ts-expect-error
          input.sise;
          // @ts-expect-error
          input.pair[0];
          // @ts-expect-error
          ctx.secrets.OTHER;
          return { tree: { kids: [] }, pair: ['a'], 'odd "key"': flag && sum > 0 ? 1 : null };
        };
        // @ts-expect-error
        export const wrong: Handler<'a-b'> = () => ({ tree: { kids: [{}] } });
        export default handler;`,
    });
    expect((await tenon(directory, ['types', '--dry-run'])).stdout).toContain('+++ b/tenon.d.ts');
    expect(existsSync(join(directory, 'tenon.d.ts'))).toBe(false);
    await tenon(directory, ['types']);
    expect(await typeErrors(directory)).toBe('');
  });

  test('go stale with a schema edit, which needs no new lock', async () => {
    const directory = await started();
    const edited = read(directory, 'tools/greet.yaml').replace('    greeting:', '    loud: { type: boolean }\n$&');
    write(directory, { 'tools/greet.yaml': edited });
    const stale = await tenon(directory, ['types', '--check', '--json']);
    expect([stale.code, stale.json.stale]).toEqual([1, ['tenon.d.ts']]);
    await tenon(directory, ['types']);
    expect(read(directory, 'tenon.d.ts')).toContain('loud?: boolean;');
    expect(await tenon(directory, ['validate'])).toMatchObject({ code: 0 });
  });
});
