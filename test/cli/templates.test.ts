import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { expect, onTestFinished, test } from 'vitest';
import { folder, git, node, tenon, write } from '../support/command.ts';

/** Starts and builds a template, with one text of its tenon.yaml replaced. */
async function started(template, [from, to], env) {
  const directory = folder();
  const { stderr } = await tenon(directory, ['init', '--template', template]);
  write(directory, { 'tenon.yaml': readFileSync(join(directory, 'tenon.yaml'), 'utf8').replace(from, to) });
  expect(await tenon(directory, ['build'])).toMatchObject({ code: 0 });
  const command = async (...args) => (await node(directory, ['dist/runtime.mjs', ...args, '--json'], { env })).json;
  return { directory, stderr, command, run: (name, input) => command('run', name, '--input', JSON.stringify(input)) };
}

test('resume holds mail to an outside domain, then writes it with no npm package, out of git', async () => {
  const env = { CHAT_WEBHOOK_URL: '', OUTBOX_DIR: '', AUDIT_DIR: '' };
  const { directory, stderr, command, run } = await started(
    'resume',
    ['recruiting@example.com', 'kim@example.org'],
    env,
  );
  const held = await run('screen_resume', JSON.parse(/--input '(.*)'/.exec(stderr)[1]));
  expect(held.waiting).toMatchObject([{ kind: 'approval', message: expect.stringContaining('leaves the company') }]);
  expect(existsSync(join(directory, 'outbox'))).toBe(false);
  const { file } = (await command('approve', held.waiting[0].id)).output.notification;
  expect((await PostalMime.parse(readFileSync(join(directory, file)))).to).toMatchObject([
    { address: 'kim@example.org' },
  ]);
  git(directory, 'init');
  expect(git(directory, 'status', '--porcelain')).not.toMatch(/outbox|audit/);
});

test('coze runs a workflow and chats with a bot over HTTP', async () => {
  const [requests, replies] = [[], []];
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || 'null');
    requests.push([`${request.method} ${request.url}`, body]);
    const reply = request.headers.authorization === 'Bearer pat_test' ? replies.shift() : { code: 4100 };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const { run } = await started('coze', ['https://api.coze.com', url], { COZE_API_TOKEN: 'pat_test' });

  const flow = { workflow_id: '7366468917055100001', parameters: { city: '北京' } };
  replies.push({ code: 0, msg: 'Success', data: '{"output":"雨"}', debug_url: 'u', usage: { token_count: 9 } });
  expect((await run('run_flow', flow)).output).toEqual({ data: { output: '雨' }, debug_url: 'u' });
  expect(requests.splice(0)).toEqual([['POST /v1/workflow/run', flow]]);
  replies.push({ code: 4200, msg: 'Not published.' });
  expect((await run('run_flow', flow)).error).toMatchObject({
    message: 'Coze answered with code 4200: Not published.',
  });

  requests.length = 0;
  const chat = (status) => ({ code: 0, msg: '', data: { id: '2', conversation_id: '1', bot_id: '7', status } });
  const said = [
    ['verbose', '{}'],
    ['answer', 'Yes.'],
    ['answer', 'At noon.'],
    ['follow_up', 'And then?'],
  ];
  const data = said.map(([type, content]) => ({ role: 'assistant', type, content, content_type: 'text' }));
  replies.push(chat('created'), chat('in_progress'), chat('completed'), { code: 0, msg: '', data });
  const asked = await run('ask_bot', { bot_id: '7', question: 'Rain?', conversation_id: '1', user_id: 'ada' });
  expect(asked).toMatchObject({ status: 'completed', output: { answer: 'Yes.\n\nAt noon.', conversation_id: '1' } });
  const additional_messages = [{ role: 'user', content_type: 'text', content: 'Rain?' }];
  expect(requests).toEqual([
    [
      'POST /v3/chat?conversation_id=1',
      { bot_id: '7', user_id: 'ada', stream: false, auto_save_history: true, additional_messages },
    ],
    ...['retrieve', 'retrieve', 'message/list'].map((path) => [
      `GET /v3/chat/${path}?conversation_id=1&chat_id=2`,
      null,
    ]),
  ]);
});
