import { spawn } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { gate, linesOf } from '../support/chat.ts';
import { node } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';
import { place, releaseOf } from '../support/runtime.ts';

const model = await modelServer();
afterAll(() => model.close());
let release = '';
beforeAll(async () => {
  const desk = {
    chat: true,
    input: { properties: { locale: { type: 'string', default: 'en' } } },
    steps: [
      { id: 'hear', say: '${{ run.user }} said ${{ input.message }} in ${{ input.locale }}.' },
      { id: 'fail', check: 'input.message != "fail"', message: 'It broke.' },
      {
        id: 'hold',
        if: 'input.message == "hold"',
        steps: [
          { id: 'ask', approval: {} },
          { id: 'ok', say: 'Approved.' },
        ],
      },
    ],
  };
  const endpoint = { provider: 'openai-compatible', model: 'm', url: model.url };
  release = await releaseOf(
    { desk },
    { 'tenon.yaml': { models: { default: endpoint } }, 'agents/plain.yaml': { chat: true, instructions: 'Help.' } },
  );
});

const pipe = (here, input, ...args) =>
  node(here.cwd, [here.bundle, 'chat', ...args], { input, env: { USER: 'admin' } });
const waitIn = (text) => /runtime\.mjs approve (\S+)/.exec(text)[1];

test('sends each piped line, keeps the history, and prints control characters as text', async () => {
  const here = place(release);
  const requests = model.script({ pieces: ['\u001b', '[2JOne\r', '\n\ud83d', '\ude00'] }, 'Two', 'Three');
  const first = await pipe(here, '\ufeffa\r\n\r\nб\r\n', 'plain');
  expect(first).toMatchObject({ code: 0, stdout: '\\u001b[2JOne\n😀\nTwo\n' });
  const [, again] = /^To go on: node runtime\.mjs (chat plain --conversation \w+)\n$/.exec(first.stderr);
  const next = await here.call(...again.split(' '), '--message', 'c');
  expect(next.json).toMatchObject({ status: 'completed', text: 'Three', conversation: again.split(' ').at(-1) });
  expect(linesOf(requests[2]).filter((line) => line.startsWith('user'))).toEqual(['user: a', 'user: б', 'user: c']);
});

test('says how to decide a wait, and shows the reply that joined later', async () => {
  const here = place(release);
  const args = ['desk', '--conversation', 'c', '--user', 'ada', '--input', '{"locale":"de"}'];
  const held = await here.text('chat', ...args, '--message', 'hold');
  expect(held).toMatchObject({ code: 3, stdout: 'ada said hold in de.\n' });
  expect(held.stderr).toMatch(/waits for a person.*--conversation c --user ada --input '{"locale":"de"}'/s);
  await here.text('approve', waitIn(held.stderr));
  const later = await pipe(here, 'fail\nmore\n', ...args);
  expect(later).toMatchObject({ code: 1, stdout: 'Approved.\nada said fail in de.\nada said more in de.\n' });
  expect(later.stderr).toMatch(/failed at step fail \(\w+\): It broke\./);
});

test('prints the whole reply after one that broke off', async () => {
  const shown = gate();
  model.script({ pieces: ['Half an', shown], isDropped: true }, 'A whole answer.');
  const { bundle, cwd } = place(release);
  const child = spawn(process.execPath, [bundle, 'chat', 'plain', '--message', 'a'], { cwd });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk)).on('data', shown.open);
  expect(await new Promise((done) => child.on('close', done))).toBe(0);
  expect(output).toBe('Half an\nA whole answer.\n');
});

test.each([
  [['plan'], 'There is no workflow or agent named "plan" that has `chat`. These have it:'],
  [['desk', '--message', ' '], 'The message is empty.'],
  [['desk', '--input', '-'], 'Standard input has the messages.'],
  [['desk', '--input', '{"locale":1}', '--message', 'a'], 'Invalid input for workflow desk'],
])('refuses %j', async (args, message) => {
  const { code, stderr } = await pipe(place(release), '', ...args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toContain('To go on');
});

// util-linux's `script` gives the command a pseudo-terminal.
describe.runIf(process.platform === 'linux')('in a terminal', () => {
  function terminal({ cwd, bundle }, name) {
    const command = `exec '${process.execPath}' '${bundle}' chat ${name} --conversation c`;
    const child = spawn('script', ['-qefc', command, '/dev/null'], { cwd, env: { ...process.env, TERM: 'xterm' } });
    onTestFinished(() => void child.kill('SIGKILL'));
    let [screen, read] = ['', 0];
    child.stdout.setEncoding('utf8').on('data', (chunk) => (screen += chunk));
    return {
      ended: new Promise((done) => child.on('close', (code) => done({ code, screen }))),
      type: (keys) => child.stdin.write(keys),
      /** Waits for new text, and gives what was printed up to its end. */
      async sees(text) {
        await expect.poll(() => screen.slice(read), { interval: 10 }).toContain(text);
        const from = read;
        read = screen.indexOf(text, from) + text.length;
        return screen.slice(from, read);
      },
    };
  }

  test('streams, stops a reply at Ctrl+C, and leaves at Ctrl+D', async () => {
    const here = place(release);
    const requests = model.script({ pieces: ['Once upon', gate()] }, 'Fine.');
    const { type, sees, ended } = terminal(here, 'plain');
    await sees('> ');
    type('\u001b[200~A story,\rpasted\u001b[201~\r');
    await sees('Once upon');
    type('Discarded\r\u0003Ahead\r');
    expect(await sees('The reply was stopped.')).not.toContain('Ahead');
    await sees('> Ahead');
    await sees('Fine.');
    await sees('> ');
    type('\u0004');
    expect(await ended).toMatchObject({ code: 0, screen: expect.stringContaining('chat plain --conversation c') });
    expect(linesOf(requests[1])).toEqual(['user: A story,\npasted', expect.any(String), 'user: Ahead']);
  });

  test('shows a reply as it joins, and keeps what is being typed', async () => {
    const here = place(release);
    const { type, sees, ended } = terminal(here, 'desk');
    await sees('> ');
    type('hold\r');
    const wait = waitIn(await sees('reject'));
    type('half');
    await sees('half');
    await here.text('approve', wait);
    await sees('Approved.');
    await sees('> half');
    type(' done\r\u0004');
    expect(await ended).toMatchObject({ code: 0, screen: expect.stringContaining('said half done') });
  });
});
