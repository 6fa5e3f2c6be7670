import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { node } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';
import { place, releaseOf } from '../support/runtime.ts';
import { strings } from '../support/schemas.ts';

const SSN = 'zq-078-05-1120';
const MASKED = '[sensitive]';
const GIVEN = { id: 'c7', ssn: SSN };
const input = {
  ...strings('id', 'ssn'),
  properties: { id: { type: 'string' }, ssn: { type: 'string', 'x-sensitive': true } },
};
const shout = (text, more = {}) => ({ tool: 'shout', with: { text, ...more } });
const [id, ssn] = ['${{ input.id }}', '${{ input.ssn }}'];
const flow = (...steps) => ({ input, steps });

const WORKFLOWS = {
  twice: {
    ...flow(
      { id: 'open', skill: 'relay', with: { text: id } },
      { id: 'closed', skill: 'relay', with: { text: ssn }, message: `Checking ${ssn}` },
      { id: 'loop', for_each: [id], steps: [{ id: 'pair', value: { item: '${{ item }}', ssn } }] },
      { id: 'big', value: `\${{ input.ssn.repeat(2000) }}` },
      { id: 'process', tool: 'process', with: { text: ssn } },
    ),
    result: { open: '${{ steps.open.loud }}', closed: '${{ steps.closed.loud }}' },
  },
  failing: {
    ...flow(
      { id: 'plain', ...shout(id, { fail: true }), fallback: { value: null } },
      { id: 'done', value: 1, undo: { check: 'input.id == ""', message: `Cannot undo ${ssn}` } },
      { id: 'closed', ...shout(ssn, { fail: true }), retry: { attempts: 2, delay: '1ms' } },
    ),
    finally: [{ id: 'last', check: 'input.id == ""', message: 'Cleaning up failed' }],
  },
  asking: flow({
    id: 'both',
    parallel: [
      { id: 'ask', approval: { message: `Hire ${ssn}?`, approvers: ['hr'], form: input } },
      { id: 'hear', message: `About ${ssn}`, wait: { event: 'reply', key: ssn, schema: input } },
    ],
  }),
  choosing: flow({ id: 'think', agent: { prompt: ssn, max_turns: 3, skills: ['erase'] } }),
  thinking: flow({ id: 'think', agent: { prompt: ssn, max_turns: 3, tools: ['shout'] } }),
};
const FILES = {
  'skills/erase.yaml': {
    input: strings('text'),
    steps: [{ id: 'call', tool: 'wipe', with: { text: '${{ input.text }}', all: true } }],
  },
  'tools/wipe.yaml': { handler: './shout.js', effect: 'destructive' },
  'skills/relay.yaml': { input: strings('text'), steps: [{ id: 'call', ...shout('${{ input.text }}') }] },
  'tools/shout.yaml': {
    handler: './shout.js',
    effect: 'read',
    retry: { attempts: 2, delay: '1ms' },
    input: { type: 'object', properties: { text: { type: 'string' }, fail: { type: 'boolean' } } },
    output: { ...strings('loud'), properties: { loud: { type: 'string' }, size: { 'x-sensitive': false } } },
  },
  'tools/shout.js': `export default ({ text, fail }, ctx) => {
    const loud = text.toUpperCase();
    console.log('printed', loud);
    ctx.log('logged ' + loud);
    if (fail) throw Object.assign(new Error('cannot take ' + loud), { code: 'broken', data: { text } });
    return { loud, size: text.length };
  };`,
  'tools/process.yaml': { command: ['node', '-e', 'process.stdin.pipe(process.stderr); console.log(1)'] },
  'tools/marked.yaml': { handler: './shout.js', input: { properties: { text: input.properties.ssn } } },
};

let release;
let model;
beforeAll(async () => {
  model = await modelServer();
  const models = { default: { provider: 'openai-compatible', model: 'm', url: model.url } };
  release = await releaseOf(WORKFLOWS, { ...FILES, 'tenon.yaml': { models } });
});
afterAll(() => model.close());

const start = (here, name, ...more) => here.call('run', name, '--input', JSON.stringify(GIVEN), ...more);
const entry = ({ timeline }, type, path) => timeline.find((one) => one.type === type && one.path === path);

/** Checks every way to look at a run, and gives its JSON. */
async function inspect(here, run) {
  const views = await Promise.all([here.call('runs', run), here.text('runs', run), here.call('runs')]);
  for (const { stdout, stderr } of views) expect(stdout + stderr).not.toMatch(/zq-078/i);
  return views[0].json;
}

test('masks by field and by caller, and gives the starter the real output', async () => {
  const here = place(release);
  const { json: run, stderr } = await start(here, 'twice');
  expect(run.output).toEqual({ open: 'C7', closed: SSN.toUpperCase() });
  expect(stderr.trim().split('\n')).toEqual([
    '[shout] printed C7',
    '[shout] logged C7',
    `[shout] ${MASKED}`,
    `[shout] ${MASKED}`,
    `[process] ${MASKED}`,
  ]);

  const shown = await inspect(here, run.id);
  expect(shown.output).toEqual({ open: 'C7', closed: MASKED });
  expect(entry(shown, 'began', '').input).toEqual({ id: 'c7', ssn: MASKED });
  expect(entry(shown, 'completed', 'open/call').result).toEqual({ loud: 'C7', size: 2 });
  expect(entry(shown, 'completed', 'closed/call').result).toEqual({ loud: MASKED, size: SSN.length });
  expect(entry(shown, 'completed', 'loop[0].pair').result).toEqual({ item: 'c7', ssn: MASKED });
  expect(entry((await here.call('runs', run.id, '--reveal')).json, 'began', '').input).toEqual(GIVEN);

  const other = await node(here.cwd, [here.bundle, 'resume', run.id, '--json'], { env: { USER: 'other' } });
  expect(other.json.output).toEqual(shown.output);
  expect((await start(here, 'twice', '--reveal')).stderr).toContain(`printed ${SSN.toUpperCase()}`);

  rmSync(join(here.state, 'releases'), { recursive: true });
  expect((await inspect(here, run.id)).output).toBe(MASKED);
});

test('masks the errors that may quote sensitive data, and keeps their codes', async () => {
  const here = place(release);
  const { json: run } = await start(here, 'failing');
  expect(run.error.message).toContain(`cannot take ${SSN.toUpperCase()}`);
  const shown = await inspect(here, run.id);
  expect(shown.error).toMatchObject({ code: 'broken', step: 'closed', message: MASKED });
  expect(entry(shown, 'failed', 'plain').error.message).toContain('cannot take C7');
  expect(entry(shown, 'failed', 'last').error.message).toBe('Cleaning up failed');
});

test('masks a tool that is run by itself', async () => {
  const here = place(release);
  const { json: run, stderr } = await here.call('run', 'marked', '--input', JSON.stringify({ text: SSN }));
  expect([run.output.size, /zq-078/i.test(stderr)]).toEqual([SSN.length, false]);
  await inspect(here, run.id);
});

test('shows a wait to whoever may approve it, and to nobody else', async () => {
  const here = place(release);
  const tenon = await here.open();
  const [ada, hr, it] = [
    { name: 'ada', roles: ['hr'] },
    { name: 'bo', roles: ['hr'] },
    { name: 'cy', roles: ['it'] },
  ];
  const run = await tenon.run('asking', GIVEN, { actor: ada });
  const seenBy = async (actor) => (await tenon.get(run.id, { actor })).waiting.map(({ message }) => message);
  expect(run.waiting).toMatchObject([{ message: MASKED }, { message: MASKED, events: [{ key: MASKED }] }]);
  expect([await seenBy(hr), await seenBy(it)]).toEqual([
    [`Hire ${SSN}?`, MASKED],
    [MASKED, MASKED],
  ]);
  expect((await here.text('runs', run.id)).stdout).toContain(`> Hire ${SSN}?`);

  const streamed = (async () => {
    const entries = [];
    for await (const one of tenon.subscribe(run.id)) entries.push(one);
    return entries;
  })();
  await tenon.send('reply', SSN, { data: GIVEN });
  const ended = await tenon.approve(run.waiting[0].id, { actor: hr, data: GIVEN });
  expect(ended.output).toMatchObject({
    ask: { by: 'bo', data: { id: 'c7', ssn: MASKED } },
    hear: { data: { ssn: MASKED } },
  });
  expect((await tenon.get(run.id, { actor: ada })).output.ask.data).toEqual(GIVEN);
  expect(await streamed).toEqual((await inspect(here, run.id)).timeline);
});

test('masks what a model says once it has seen sensitive data', async () => {
  const here = place(release);
  model.script(
    {
      text: SSN,
      calls: [
        ['shout', { text: SSN }],
        ['shout', { [SSN]: 1 }],
      ],
    },
    `It is ${SSN}`,
  );
  const { json: run, stderr } = await start(here, 'thinking');
  expect([run.output, /zq-078/i.test(stderr)]).toEqual([`It is ${SSN}`, false]);
  expect(entry(await inspect(here, run.id), 'completed', 'think/shout[0]').result).toEqual({
    loud: MASKED,
    size: SSN.length,
  });
});

test('shows a held call and its rationale only to whoever may approve it', async () => {
  const here = place(release);
  model.script({ text: `Erasing ${SSN}`, calls: [['erase', { text: SSN }]] });
  const { json: run } = await start(here, 'choosing');
  expect(run.waiting).toMatchObject([{ input: { text: SSN }, rationale: `Erasing ${SSN}` }]);
  const [listed] = (await here.call('runs')).json;
  expect(listed.waiting).toMatchObject([{ input: { text: MASKED, all: true }, rationale: MASKED }]);
  expect(JSON.stringify((await here.call('runs', run.id)).json.timeline)).not.toContain(SSN);
});
