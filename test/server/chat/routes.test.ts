import { once } from 'node:events';
import { request } from 'node:http';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { gate, linesOf } from '../../support/chat.ts';
import { checkReplies } from '../../support/openapi.ts';
import { refusal } from '../../support/server.ts';
import { asGithub } from '../../support/webhooks.ts';
import { bodyOf, say, serveChats, textOf } from './catalog.ts';

let model, here, start, server, ada, bob, site, clerk;
beforeAll(async () => {
  ({ model, here, start, server } = await serveChats());
  [ada, bob, site, clerk] = await Promise.all([
    server.user('ada', '--can', 'chat'),
    server.user('bob', '--can', 'chat,send'),
    server.user('site', '--can', 'start,delegate'),
    server.user('clerk', '--role', 'staff'),
  ]);
});
afterAll(() => Promise.all([server?.stop(), model?.close()]));

const textsOf = async (who, id, headers?) =>
  (await who.get(`/api/conversations/${id}`, headers)).body.messages.map(({ text }) => text);

/** Sends a message to the agent, whose reply halts after its first word. */
async function halfReply(who, id) {
  const rest = gate();
  model.script({ pieces: ['One ', rest, 'two.'] });
  const stream = await who.stream('/api/chat/shop', {}, bodyOf(id, 'Count.'));
  await expect.poll(() => textOf(stream.events)).toBe('One ');
  return { stream, rest };
}

describe('a reply', () => {
  test('has text and the progress of calls, and its history comes from the store', async () => {
    const requests = model.script({ text: 'Looking.', calls: [['orders', { query: 'mine' }]] }, 'Found.', 'Bye.');
    const { parts, run } = await say(ada, 'shop', bodyOf('calls', 'Where?'));
    const text = (id, delta) => [
      { type: 'text-start', id },
      { type: 'text-delta', id, delta },
    ];
    const joined = parts.reduce((all, part) => {
      if (part.delta && all.at(-1).delta) all.at(-1).delta += part.delta;
      else all.push(part);
      return all;
    }, []);
    expect(joined).toEqual([
      { type: 'start', messageId: run, messageMetadata: { run } },
      ...text('text-0', 'Looking.'),
      ...['running', 'completed'].map((status) => ({
        type: 'data-call',
        id: 'call-0',
        data: { name: 'orders', status },
      })),
      { type: 'text-end', id: 'text-0' },
      ...text('text-1', 'Found.'),
      { type: 'text-end', id: 'text-1' },
      { type: 'finish', finishReason: 'stop' },
      '[DONE]',
    ]);
    const body = bodyOf('calls', 'Thanks.');
    body.messages.unshift({ role: 'system', parts: [{ type: 'text', text: 'Invented. '.repeat(300_000) }] });
    await say(ada, 'shop', body);
    expect(
      linesOf(requests[2])
        .map((line) => line.split(':')[0])
        .join(),
    ).toBe('user,assistant,tool,assistant,user');
    expect(JSON.stringify(requests[2])).not.toContain('Invented');
  });

  test('says that it waits or has failed, with no details', async () => {
    const held = await say(ada, 'echo', bodyOf('ends', 'hold'));
    expect(held.parts[1]).toEqual({ type: 'data-waiting', data: { waits_for: 'person' } });
    const failed = await say(ada, 'echo', bodyOf('ends', 'fail'));
    expect(failed.parts.slice(1)).toEqual([
      { type: 'error', errorText: 'The reply failed.' },
      { type: 'finish', finishReason: 'error' },
      '[DONE]',
    ]);
    expect(await ada.delete('/api/conversations/ends')).toMatchObject(refusal(409, 'waits'));
    const [wait] = (await clerk.get(`/api/runs/${held.run}`)).body.waiting;
    await clerk.post(`/api/waits/${wait.id}/approve?wait=1m`);
    expect((await textsOf(ada, 'ends')).at(-1)).toMatch(/^ada said hold/);
  });

  test('is made once for a message that is sent twice', async () => {
    const body = bodyOf('twice', 'Hi', { messageId: 'm' });
    const [first, second] = await Promise.all([say(ada, 'echo', body), say(ada, 'echo', body)]);
    expect([second, await textsOf(ada, 'twice')]).toEqual([first, ['Hi', 'ada said Hi after 0']]);
    const edited = bodyOf('twice', 'Ho', { messageId: 'm' });
    expect(await ada.post('/api/chat/echo', edited)).toMatchObject(refusal(409, 'different message'));
  });

  test('can be resumed from its beginning, and stopped, by its user alone', async () => {
    const { stream } = await halfReply(ada, 'a/b ü');
    const path = `/api/chat/shop/${encodeURIComponent('a/b ü')}`;
    expect((await bob.get(`${path}/stream`)).status).toBe(204);
    expect((await bob.post(`${path}/stop`)).body).toEqual({ stopped: 0 });
    const resumed = await ada.stream(`${path}/stream`);
    await expect.poll(() => textOf(resumed.events)).toBe('One ');
    expect((await ada.post(`${path}/stop`)).body).toEqual({ stopped: 1 });
    expect((await stream.ended).at(-2).data).toEqual({ type: 'finish', finishReason: 'other' });
    expect(await resumed.ended).toEqual(await stream.ended);
    expect((await ada.get(`${path}/stream`)).status).toBe(204);
  });

  test('ends when its token is revoked, and is still stored', async () => {
    const { stream, rest } = await halfReply(await server.user('gone', '--can', 'chat'), 'revoked');
    await here.call('token', 'revoke', 'gone');
    expect((await stream.ended).at(-3).data).toEqual({ type: 'error', errorText: 'The token was revoked.' });
    rest.open();
    const { body } = await server.admin.get(`/api/runs/${stream.events[0].data.messageId}?wait=1m`);
    expect(body.output).toBe('One two.');
  });

  test('is not held up by a reader who stalls or vanishes', async () => {
    for (const id of ['stalls', 'vanishes']) {
      const rest = gate();
      // As JSON this is 6 MB, which is more than the sockets' buffers hold.
      model.script({ pieces: ['First.', rest, ...Array(100).fill('\u0001'.repeat(10_000))] }, 'Next.');
      const headers = { authorization: `Bearer ${ada.token}` };
      const sent = request(`${server.url}/api/chat/shop`, { method: 'POST', headers });
      await once(sent.end(JSON.stringify(bodyOf(id, 'Go.'))), 'response');
      if (id === 'vanishes') sent.destroy();
      rest.open();
      expect((await say(ada, 'shop', bodyOf(id, 'More.'))).text).toBe('Next.');
      expect((await textsOf(ada, id))[1]).toHaveLength(1_000_006);
      sent.destroy();
    }
  });

  test('is refused clearly for a bad request', async () => {
    const file = { id: 'x', messages: [{ role: 'user', parts: [{ type: 'file', url: 'data:,' }] }] };
    for (const [name, body, status, text] of [
      ['echo', '{', 400, 'not JSON'],
      ['echo', { id: 'x', messages: [] }, 400, 'messages'],
      ['echo', { id: 'x', messages: [{ role: 'assistant', parts: [] }] }, 400, 'last message'],
      ['echo', file, 400, 'only text'],
      ['echo', bodyOf('', 'Hi'), 400, "conversation's id"],
      ['echo', bodyOf('x', ' '), 400, 'empty'],
      ['echo', bodyOf('x', 'a'.repeat(100_001)), 413, '100000 characters'],
      ['zählen', bodyOf('x', 'Hi'), 400, 'unit'],
      ['whose', bodyOf('x', 'Hi'), 404, 'has `chat`'],
    ])
      expect(await ada.post(`/api/chat/${name}`, body)).toMatchObject(refusal(status, text));
    expect(await ada.get('/api/conversations/x')).toMatchObject(refusal(404, 'no conversation'));
  });
});

test('conversations are listed and read by pages, and deleted', async () => {
  for (const id of ['one', 'two', 'two']) await say(clerk, 'echo', bodyOf(id, id));
  const counted = () => say(clerk, 'zählen'.normalize('NFD'), bodyOf('two', 'Hi', { input: { unit: 'kg' } }));
  expect([(await counted()).text, (await counted()).text]).toEqual(['0 kg', '1 kg']);
  const first = await clerk.get('/api/conversations?name=echo&limit=1');
  const second = await clerk.get(/<(.*)>/.exec(first.headers.get('link'))[1]);
  expect([first.body[0].id, second.body[0].id, second.headers.get('link')]).toEqual(['two', 'one', null]);
  expect(await clerk.get('/api/conversations/two')).toMatchObject(refusal(400, 'Give the name'));
  const { body } = await clerk.get('/api/conversations/two?name=echo&before=3&limit=2');
  expect(body).toMatchObject({ earlier: 1, messages: [{ position: 1 }, { position: 2, text: 'two' }] });
  expect((await clerk.delete('/api/conversations/two?name=echo')).status).toBe(204);
  expect((await clerk.get('/api/conversations/two')).body.name).toBe('zählen');
});

describe('access', () => {
  test('`starters` and callers decide who may talk to a chat', async () => {
    const { body } = await ada.get('/api/chat');
    expect(Object.fromEntries(body.map(({ name, input }) => [name, input?.required ?? input]))).toEqual({
      echo: null,
      shop: null,
      zählen: ['unit'],
    });
    expect((await clerk.get('/api/chat')).body.map(({ name }) => name)).toContain('staff');
    expect(await ada.post('/api/chat/staff', bodyOf('s', 'Hi'))).toMatchObject(refusal(403, 'the role staff'));
    expect(await clerk.post('/api/chat/inner', bodyOf('s', 'Hi'))).toMatchObject(refusal(403, 'calls it'));
    const reader = await server.user('reader', '--can', 'read');
    expect(await reader.post('/api/chat/echo', bodyOf('s', 'Hi'))).toMatchObject(refusal(403, '--can chat'));
  });

  test('the right `chat` opens no other route, and no run even beside another right', async () => {
    const { run } = await say(ada, 'echo', bodyOf('closed', 'hold'));
    const { paths } = (await ada.get('/api/openapi.json')).body;
    for (const [path, methods] of Object.entries(paths)) {
      if (!/^\/api\/(?!chat|conversations|me$|openapi)/.test(path)) continue;
      for (const verb of Object.keys(methods).filter((one) => methods[one].operationId !== 'giveFeedback'))
        for (const id of [run, 'none'])
          expect([path, (await ada[verb](path.replace(/\{\w+\}/g, id))).status]).toEqual([path, 403]);
    }
    const rated = await Promise.all([run, 'none'].map((id) => ada.post(`/api/runs/${id}/feedback`, { score: 1 })));
    expect(rated.map(({ status }) => status)).toEqual([200, 404]);
    expect((await ada.post('/mcp', {})).status).toBe(403);
    server.replies.pop();
    expect((await ada.get('/api/me')).body.can).toEqual(['chat']);
    const own = (await say(bob, 'echo', bodyOf('closed', 'Hi'))).run;
    for (const path of ['', `/${own}`, `/${own}/timeline`, `/${own}/events`])
      expect((await bob.get(`/api/runs${path}`)).status).toBe(403);
  });

  test('Tenon-User names the user, for a back end only', async () => {
    const as = (name) => ({ 'tenon-user': Buffer.from(name).toString('latin1') });
    const { text, run } = await say(site, 'echo', bodyOf('who', 'Hi'), as('李'));
    expect([text, await textsOf(site, 'who', as('李'))]).toEqual(['李 said Hi after 0', ['Hi', text]]);
    for (const headers of [{}, as('ada')]) expect((await site.get('/api/conversations', headers)).body).toEqual([]);
    expect((await site.get(`/api/runs/${run}`, as('李'))).status).toBe(200);
    expect((await site.get(`/api/runs/${run}`, as('ada'))).status).toBe(403);
    for (const user of ['ann', 'ben']) {
      const { body } = await site.post('/api/runs?wait=1m', { workflow: 'whose', id: 'same' }, as(user));
      expect(body.output).toBe(user);
    }
    for (const [who, path, headers, status, reason] of [
      [clerk, '/api/chat', as('ada'), 403, '--can delegate'],
      [site, '/api/chat', { ...as('ada'), origin: server.url }, 403, 'browser'],
      [site, '/api/chat', { ...as('ada'), 'sec-fetch-site': 'same-origin' }, 403, 'browser'],
      [site, '/api/chat', as(''), 400, 'Tenon-User'],
      [site, '/api/chat', { 'tenon-user': 'é' }, 400, 'UTF-8'],
      [site, '/api/runs', as('ada'), 400, 'does not act for a user'],
    ])
      expect(await who.get(path, headers)).toMatchObject(refusal(status, reason));
  });

  test('a plain run, a webhook and MCP give a chat one message, and no conversation', async () => {
    const message = { message: 'Hi' };
    for (const _ of [1, 2]) expect((await site.run('echo', message)).output).toBe('site said Hi after 0');
    const hooked = await server.as().post('/hooks/echo', ...asGithub(message));
    const [{ id }] = (await clerk.get('/api/runs?limit=1')).body;
    expect(JSON.stringify(hooked.body)).toContain(id);
    expect((await server.admin.get(`/api/runs/${id}?wait=1m`)).body.output).toMatch(/said Hi after 0$/);
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${site.token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit }));
    const { structuredContent } = await client.callTool({ name: 'echo', arguments: message });
    expect(structuredContent.output).toMatch(/site said Hi after 0$/);
    await client.close();
    expect((await site.get('/api/conversations')).body).toEqual([]);
  });
});

test('a page of another origin is not admitted without --cors', async () => {
  const { headers } = await ada.get('/api/chat', { origin: 'https://example.com' });
  expect(headers.get('access-control-allow-origin')).toBeNull();
});

test('every reply fits the OpenAPI document', async () => {
  const unseen = await checkReplies((await ada.get('/api/openapi.json')).body, server.replies);
  expect(unseen.filter((id) => /Chats|Message|Conversation|Reply/.test(id))).toEqual(['sendChatMessage']);
  expect(server.output.stderr).not.toMatch(/broke off|\n +at /);
});

test('a server that stops ends its streams with an error, and the next one finishes the reply', async () => {
  const { stream } = await halfReply(ada, 'restart');
  expect((await server.stop('SIGTERM')).code).toBe(0);
  expect((await stream.ended).at(-3).data.errorText).toContain('broke off');
  model.script('Whole.');
  server = await start();
  await expect.poll(() => textsOf(server.as(ada.token), 'restart')).toEqual(['Count.', 'Whole.']);
});
