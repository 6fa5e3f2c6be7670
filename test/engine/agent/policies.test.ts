import { afterAll, expect, test } from 'vitest';
import { modelServer } from '../../support/model-server.ts';
import { probeCatalog } from '../probe.ts';

const model = await modelServer();
afterAll(() => model.close());

const input = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
const { workflow, library, withLog } = probeCatalog({
  'tenon.yaml': `
models: { default: { provider: openai-compatible, model: m, url: "${model.url}" } }
policies:
  - { name: held, tools: [wri*], if: "input.name.startsWith('held')", then: approve, approvers: [hr], reason: Look twice. }
  - { name: also, tools: write, if: "input.name == 'held twice'", then: approve, approvers: [legal] }
  - { name: never, effect: write, if: "input.name.endsWith('never')", then: deny, reason: Not here. }
  - { name: broken, tools: read, if: "input.name == 'odd' && 1 / (input.n ?? 0) > 0", then: allow }
  - { name: explained, tools: wipe, if: "caller.rationale == 'It is a cache.'", then: allow }
  - { name: retired, tools: old, then: deny }`,
  'tools/wipe.yaml': { handler: './probe.js', effect: 'destructive', input },
  'tools/old.yaml': { handler: './probe.js', input, deprecated: { use: 'new' } },
  'tools/new.yaml': { handler: './probe.js', input },
  'skills/tidy.yaml': { steps: [{ id: 'a', tool: 'wipe', with: { name: 'deep' } }] },
  'agents/a.yaml': { prompt: 'Go.', tools: ['write', 'wipe'], skills: ['tidy'], max_turns: 5 },
});
const call = async (tool, name, more = {}) => withLog(await library().run(tool, { name, ...more }, { kind: 'tool' }));
const agent = async () => withLog(await library().run('a', {}));
const approve = async ({ waiting }) => withLog(await library().approve(waiting[0].id));

test('a call that no policy matches is allowed, a destructive one too', async () => {
  expect((await call('write', 'plain')).names).toEqual(['plain']);
  expect((await call('wipe', 'plain')).names).toEqual(['plain']);
});

test('deny beats approve, covers destructive calls as writes, and follows a deprecation', async () => {
  for (const [tool, name] of [
    ['write', 'held never'],
    ['wipe', 'never'],
    ['new', 'any'],
  ]) {
    expect(await call(tool, name)).toMatchObject({ error: { code: 'denied' }, names: [] });
  }
});

test('a condition that fails denies', async () => {
  expect(await call('read', 'odd')).toMatchObject({
    error: { code: 'denied', message: expect.stringContaining('condition failed') },
    names: [],
  });
});

test('each policy that holds a call is approved in turn, and shows the arguments', async () => {
  const first = await call('write', 'held twice');
  expect(first.waiting).toMatchObject([
    { kind: 'approval', tool: 'write', input: { name: 'held twice' }, approvers: ['hr'], message: 'Look twice.' },
  ]);
  const second = await approve(first);
  expect(second).toMatchObject({ waiting: [{ approvers: ['legal'] }], names: [] });
  expect(await approve(second)).toMatchObject({ status: 'completed', names: ['held twice'] });
});

const retried = workflow(`steps: [{ id: a, tool: write, with: { name: held, fails: 1 }, retry: { delay: 0ms } }]`);
test('an approval covers a later attempt with the same arguments', async () => {
  expect(await approve(await retried())).toMatchObject({ status: 'completed', names: ['held', 'held'] });
});

const changing = workflow(`
steps: [{ id: a, tool: write, with: { name: held, fails: 1, n: "{{ error == null ? 1 : 2 }}" }, retry: { delay: 0ms } }]`);
test('but not one with other arguments', async () => {
  expect(await approve(await changing())).toMatchObject({ waiting: [{ input: { n: 2 } }], names: ['held'] });
});

const evading = workflow(`steps: [{ id: a, tool: write, with: { name: never }, fallback: { value: 1 } }]`);
test('a fallback does not catch a denial', async () => {
  expect((await evading()).error.code).toBe('denied');
});

test("an agent's destructive call waits, also through a skill, unless a policy allows it", async () => {
  const requests = model.script(
    { text: 'It is a cache.', calls: [['wipe', { name: 'cache' }]] },
    { text: 'Tidying.', calls: [['tidy', {}]] },
    {
      calls: [
        ['wipe', { name: 'all' }],
        ['write', { name: 'never' }],
      ],
    },
    'Done.',
  );
  const first = await agent();
  expect(first).toMatchObject({ names: ['cache'], waiting: [{ input: { name: 'deep' }, rationale: 'Tidying.' }] });
  const second = await approve(first);
  const last = withLog(await library().reject(second.waiting[0].id, { comment: 'Too much.' }));
  expect(last).toMatchObject({ output: 'Done.', names: ['cache', 'deep'] });
  expect(requests).toHaveLength(4);
  expect(requests[3].messages.slice(-2).map(({ content }) => content)).toEqual([
    expect.stringMatching(/rejected.*Too much/),
    expect.stringMatching(/denied.*Not here/),
  ]);
  const rulings = (await library().timeline(last.id)).filter(({ type }) => type === 'ruled');
  expect(rulings.map(({ decision }) => decision)).toEqual(['allow', 'approve', 'approve', 'deny']);
});

const judged = workflow(`
steps: [{ id: s, agent: { prompt: Go., judge: { max: 1, steps: [{ id: j, tool: write, with: { name: held } }] } } }]`);
test('a wait in the judge of an agent written in place names its step', async () => {
  model.script('Done.');
  expect((await judged()).waiting).toMatchObject([{ step: 'j' }]);
});
