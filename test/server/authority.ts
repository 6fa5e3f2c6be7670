// Who may start a workflow and decide an interrupted call. The same tests run on the embedded host and on Temporal.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { step, tool } from '../support/runtime.ts';
import { ADMIN, refusal } from '../support/server.ts';
import { until } from '../support/wait.ts';
import { asGithub, GITHUB_SECRET } from '../support/webhooks.ts';

const IBAN = 'DE89370400440532013000';
const input = { type: 'object', properties: { iban: { type: 'string', 'x-sensitive': true } } };
const send = (name, using) => ({ id: 'send', tool: using, with: { name, iban: '${{ input.iban }}' } });
const review = (...approvers) => ({ id: 'review', approval: { message: 'Go on?', approvers } });
const webhook = { signature: 'github', secret: '${{ secrets.HOOK }}' };

export const ENV = { TENON_TOKEN: ADMIN, HOOK: GITHUB_SECRET };
export const WORKFLOWS = {
  refund: [review('finance'), { id: 'pay', workflow: 'pay_out' }, { id: 'tell', skill: 'notify' }],
  pay_out: { triggers: [{ webhook }], steps: [step('paid')] },
  offered: [step('offered')],
  close_books: { starters: ['finance'], steps: [step('closed')] },
  year_end: [
    { id: 'close', workflow: 'close_books' },
    { id: 'sum', skill: 'summarize' },
  ],
  locked: { starters: ['board'], steps: [step('locked')] },
  quote: { input, steps: [{ id: 'one', value: 1 }] },
  held: { input, steps: [send('held', 'wire')] },
  reviewed: { input, steps: [review('finance'), send('reviewed', 'write')] },
  plain: { input, steps: [send('plain', 'write')] },
};
export const FILES = {
  'tenon.yaml': {
    models: { default: { provider: 'openai-compatible', model: 'none', url: '${{ env.MODEL_URL }}' } },
    policies: [JSON.parse('{ "name": "wires", "tools": ["wire"], "then": "approve", "approvers": ["cfo"] }')],
  },
  'tools/wire.yaml': tool(),
  'agents/clerk.yaml': { instructions: 'Help.', workflows: ['offered'], max_turns: 2 },
  'skills/notify.yaml': { when: 'Someone was paid.', steps: [step('told')] },
  'skills/summarize.yaml': { when: 'A sum is wanted.', steps: [{ id: 'one', value: 1 }] },
};

/** `hostOf` gives the server, the folder where tools run, a library on the same runs, and a way to crash the host. */
export function testAuthority(hostOf) {
  async function mcpAs({ token }) {
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${hostOf().server.url}/mcp`), { requestInit }));
    onTestFinished(() => client.close());
    return client;
  }

  test('a called workflow is for administrators, and one with starters for those roles, by every way in', async () => {
    const { server, here, openLibrary } = hostOf();
    const intern = await server.user('intern');
    const books = await server.user('books', '--role', 'finance', '--can', 'start,read');
    const library = await openLibrary();
    const restricted = ['pay_out', 'offered', 'close_books', 'locked'];

    for (const [client, actor, allowed] of [
      [intern, { name: 'intern' }, []],
      [books, { name: 'books', roles: ['finance'] }, ['close_books']],
    ]) {
      const mcp = await mcpAs(client);
      const offered = (await mcp.listTools()).tools.map(({ name }) => name);
      const listed = (await client.get('/api/definitions?may_start=true')).body.map(({ name }) => name);
      for (const names of [offered, listed]) {
        expect(restricted.filter((name) => names.includes(name))).toEqual(allowed);
        expect(names).toContain('refund');
      }
      expect(['notify', 'summarize'].filter((name) => offered.includes(name))).toEqual(['summarize']);
      for (const name of restricted.filter((each) => !allowed.includes(each))) {
        expect(await client.post('/api/runs', { workflow: name })).toMatchObject(refusal(403, 'an administrator'));
      }
      for (const name of [...restricted, 'notify', 'wire'].filter((each) => !allowed.includes(each))) {
        await expect(mcp.callTool({ name, arguments: {} })).rejects.toThrow('There is no tool');
        await expect(library.run(name, { name }, { actor })).rejects.toMatchObject({ reason: 'forbidden' });
      }
    }
    expect(here.names()).toEqual([]);

    expect((await books.run('close_books')).status).toBe('completed');
    expect((await (await mcpAs(books)).callTool({ name: 'close_books', arguments: {} })).isError).toBe(false);
    expect((await intern.run('year_end')).status).toBe('completed');
    expect((await server.admin.run('locked')).status).toBe('completed');
    expect((await (await mcpAs(server.admin)).callTool({ name: 'offered', arguments: {} })).isError).toBe(false);
    expect((await server.as().post('/hooks/pay_out', ...asGithub({}))).body.outcome).toBe('started');
    await until(() => expect(here.names()).toEqual(['closed', 'closed', 'closed', 'locked', 'offered', 'paid']));
  });

  test("a start under someone else's key does not confirm a guess at sensitive input", async () => {
    const { server } = hostOf();
    const [owner, guesser] = [await server.user('owner'), await server.user('guesser')];
    const { id } = await owner.run('quote', { iban: IBAN }, { key: 'q1' });
    for (const iban of [IBAN, 'wrong']) {
      const reply = await guesser.post('/api/runs', { workflow: 'quote', input: { iban }, key: 'q1' });
      expect(reply).toMatchObject(refusal(409, 'which someone else started'));
    }
    for (const client of [owner, server.admin])
      expect((await client.run('quote', { iban: IBAN }, { key: 'q1' })).id).toBe(id);
  });

  test("only a call's approvers and the right cancel see and decide it once it is interrupted", async () => {
    const { here, crash } = hostOf();
    const tokens = {};
    for (const [name, ...flags] of [
      ['ada', '--role', 'cfo,finance', '--can', 'start,decide,cancel'],
      ['sam'],
      ['carl', '--role', 'cfo'],
      ['fay', '--role', 'finance'],
      ['nobody'],
      ['ops', '--can', 'cancel'],
    ])
      tokens[name] = (await hostOf().server.user(name, ...flags)).token;
    const as = (name) => hostOf().server.as(tokens[name]);
    const names = ['held', 'reviewed', 'plain'];
    const runs = {};
    for (const name of names) here.set(`hold-${name}`);
    for (const [name, approver] of [
      ['held', 'carl'],
      ['reviewed', 'fay'],
    ]) {
      const { id, waiting } = await as('ada').run(name, { iban: IBAN });
      await as(approver).post(`/api/waits/${waiting[0].id}/approve`);
      runs[name] = id;
    }
    runs.plain = (await as('sam').post('/api/runs', { workflow: 'plain', input: { iban: IBAN } })).body.id;
    await until(() => expect(here.names()).toEqual(expect.arrayContaining(names)));
    await crash(() => names.map((name) => here.clear(`hold-${name}`)));

    const inboxOf = async (name) => (await as(name).get('/api/waits')).body;
    await until(async () => expect(await inboxOf('ops')).toHaveLength(3));
    const waits = Object.fromEntries((await inboxOf('ops')).map((wait) => [wait.run.name, wait]));
    expect(waits).toMatchObject({
      held: { kind: 'interrupted', approvers: ['cfo'], input: { iban: IBAN } },
      reviewed: { approvers: ['finance'] },
    });
    const seen = { ada: ['plain'], sam: [], carl: ['held'], fay: ['reviewed'], nobody: [] };
    for (const [name, expected] of Object.entries(seen))
      expect([name, (await inboxOf(name)).map(({ run }) => run.name)]).toEqual([name, expected]);
    // A page of one run shows whether the list itself leaves out the waits of others.
    expect((await as('carl').get('/api/waits?limit=1')).body).toMatchObject([{ input: { iban: IBAN } }]);

    for (const name of ['nobody', 'sam']) {
      const views = [await as(name).get('/api/runs')];
      for (const each of names) {
        for (const part of ['', '/timeline']) views.push(await as(name).get(`/api/runs/${runs[each]}${part}`));
        for (const verb of ['approve', 'reject'])
          expect((await as(name).post(`/api/waits/${waits[each].id}/${verb}`)).status).toBe(403);
      }
      expect(JSON.stringify(views)).toContain('interrupted');
      expect(JSON.stringify(views)).not.toContain(IBAN);
    }
    const stream = await as('nobody').stream(`/api/runs/${runs.held}/events`);
    const decide = (name, run, verb) => as(name).post(`/api/waits/${waits[run].id}/${verb}?wait=1m`);
    expect(await decide('fay', 'held', 'approve')).toMatchObject(refusal(403, 'the roles cfo, or the right `cancel`'));
    expect(await decide('carl', 'plain', 'reject')).toMatchObject(refusal(403, 'needs the right `cancel`'));
    expect(await decide('ada', 'held', 'approve')).toMatchObject(refusal(403, 'someone else must approve'));
    expect(here.names().filter((name) => names.includes(name))).toHaveLength(3);

    expect((await decide('carl', 'held', 'approve')).body.status).toBe('completed');
    expect((await decide('ops', 'plain', 'approve')).body.status).toBe('completed');
    expect((await decide('fay', 'reviewed', 'reject')).body.status).toBe('failed');
    expect(JSON.stringify(await stream.ended)).not.toContain(IBAN);

    // The right `cancel` gives no say in an ordinary approval.
    const { waiting } = await as('sam').run('refund');
    expect(await inboxOf('ops')).toEqual([]);
    expect((await as('ops').post(`/api/waits/${waiting[0].id}/approve`)).status).toBe(403);
  }, 240_000);
}
