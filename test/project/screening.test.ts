import { cpSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import PostalMime from 'postal-mime';
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import sendEmail from '../../tools/delivery/send_email.ts';
import writeAuditEntry from '../../tools/delivery/write_audit_entry.ts';
import extractEducation from '../../tools/resume/extract_education.ts';
import extractSkills from '../../tools/resume/extract_skills.ts';
import parseResume from '../../tools/resume/parse_resume.ts';
import { folder, node, ROOT, tenon } from '../support/command.ts';

const sample = (name) => readFileSync(join(ROOT, `examples/resumes/sample-${name}.txt`), 'utf8');
const UNSET = { CHAT_WEBHOOK_URL: '', OUTBOX_DIR: '', AUDIT_DIR: '' };

describe('the root catalog, from a copied release', () => {
  const machine = folder();

  beforeAll(async () => {
    const built = join(folder(), 'release');
    expect(await tenon(ROOT, ['build', '--out', built])).toMatchObject({ code: 0 });
    cpSync(built, join(machine, 'dist'), { recursive: true });
    cpSync(join(ROOT, 'examples'), join(machine, 'examples'), { recursive: true });
  });

  async function screen(input, env = {}, ...more) {
    const cwd = folder();
    const args = [join(machine, 'dist/runtime.mjs'), 'run', 'screen_resume', '--input', '-', '--json', ...more];
    const { json: run } = await node(cwd, args, { input: JSON.stringify(input), env: { ...UNSET, ...env } });
    return { run, cwd, read: (path) => readFileSync(join(cwd, path), 'utf8') };
  }

  async function chatServer(answer) {
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push({ headers: request.headers, body: JSON.parse(Buffer.concat(await request.toArray())) });
      answer(response);
    });
    await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
    onTestFinished(() => server.close().closeAllConnections());
    return { requests, env: { CHAT_WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/hook` } };
  }

  test('has types that are up to date', async () => {
    expect(await tenon(ROOT, ['types', '--check'])).toMatchObject({ code: 0, stdout: '' });
  });

  test('screens the sample as the demo does', async () => {
    const args = ['examples/screen.mjs', 'examples/resumes/sample-backend.txt'];
    const { stdout } = await node(machine, args, { env: UNSET });
    expect(stdout).toMatch(/^Robin Sample scores 95% for Backend Engineer\.[\s\S]*told by email/);
  });

  test('with no chat set up, emails the recruiter and writes an audit entry without personal details', async () => {
    const { run, read } = await screen({ resume: sample('data') });
    expect(run.output).toMatchObject({ job: 'data', shortlisted: true, score: { total: 0.93 } });
    expect(await PostalMime.parse(read(run.output.notification.file))).toMatchObject({
      to: [{ address: 'recruiting@example.com' }],
      subject: '李示例 scores 93% for Data Scientist',
      text: expect.stringContaining('Contact: li.shili@example.com'),
    });
    expect(JSON.parse(read(run.output.audit))).toMatchObject({ run: run.id, job: 'data', notified_by: 'email' });
    expect(read(run.output.audit)).not.toMatch(/李|shili/);
  });

  test('keeps the candidate out of the timeline', async () => {
    const { run, cwd } = await screen({ resume: sample('backend') });
    const { stdout } = await node(cwd, [join(machine, 'dist/runtime.mjs'), 'runs', run.id, '--json']);
    expect(stdout).toContain('Backend Engineer');
    expect(stdout).not.toMatch(/robin/i);
  });

  test('tells nobody of a weak candidate, unless the environment lowers the bar', async () => {
    const { run, cwd } = await screen({ resume: sample('junior') });
    expect(run.output).toMatchObject({ job: 'frontend', shortlisted: false, notification: null });
    expect(existsSync(join(cwd, 'outbox'))).toBe(false);
    expect((await screen({ resume: sample('junior') }, {}, '--env', 'staging')).run.output.shortlisted).toBe(true);
  });

  test('posts to the chat that is configured, and sends no email', async () => {
    const { requests, env } = await chatServer((response) => response.end('ok'));
    const { run, cwd } = await screen({ resume: sample('backend') }, env);
    expect(run.output.notification).toEqual({ channel: 'chat' });
    const text = `A candidate scores 95% for Backend Engineer. The details are in run ${run.id}.`;
    expect(requests).toMatchObject([{ body: { text } }]);
    expect(requests[0].headers['idempotency-key']).toMatch(/^\w{32}$/);
    expect(existsSync(join(cwd, 'outbox'))).toBe(false);
  });

  test.each([
    ['fails', (response) => response.writeHead(503).end()],
    ['redirects', (response) => response.writeHead(307, { location: '/elsewhere' }).end()],
    ['never answers', () => {}],
  ])('falls back to email when chat %s', async (_name, answer) => {
    const { requests, env } = await chatServer(answer);
    const { run } = await screen({ resume: sample('backend') }, env);
    expect([run.output.notification.channel, requests.length]).toEqual(['email', 1]);
  });

  test.each([
    [{ resume: sample('backend'), job: 'chef' }, 'unknown_job'],
    [{ resume: 'Dear all, please hire me.' }, 'no_sections'],
  ])('fails rather than guess a score (%#)', async (input, code) => {
    expect((await screen(input)).run).toMatchObject({ status: 'failed', error: { code } });
  });
});

describe('reading a resume', () => {
  function facts(text) {
    const { name, email, sections } = parseResume({ text });
    return { name, email, ...extractSkills({ sections }), ...extractEducation({ sections }) };
  }
  const backend = sample('backend');
  const headings = (style) => backend.replace(/^([A-Z ]+)\n-+$/gm, (_all, title) => style(title));

  test.each(
    Object.entries({
      plain: backend,
      'BOM and CRLF': `\uFEFF${backend.replaceAll('\n', '\r\n')}`,
      'no-break spaces and empty lines': `\n\n${backend.replaceAll(' ', '\u00A0').replaceAll('\n', ' \n\n')}`,
      'a title and a label': `Curriculum Vitae\nName: ${backend}`,
      Markdown: headings((title) => `## **${title.toLowerCase()}**`),
      numbered: headings((title) => `2) ${title}:`),
      spaced: headings((title) => `=== ${[...title].join(' ')} ===`),
      'on one line': backend.replace(/\n-+\n/g, ': '),
      'labelled skills': backend.replace('TypeScript, Go,', 'Languages: TypeScript, Go\nOthers:'),
    }),
  )('%s', (_name, text) => {
    expect(facts(text)).toEqual({
      name: 'Robin Sample',
      email: 'robin.sample@example.com',
      names: ['Docker', 'Git', 'Go', 'Kafka', 'Kubernetes', 'Node.js', 'PostgreSQL', 'Redis', 'SQL', 'TypeScript'],
      degree: 'bachelor',
    });
  });

  test('in Cyrillic, and without an address', () => {
    expect(facts('Анна Примерова\nОБРАЗОВАНИЕ\nМагистр\nНавыки: C++/Python, машинное обучение')).toEqual({
      name: 'Анна Примерова',
      email: null,
      names: ['C++', 'Machine Learning', 'Python'],
      degree: 'master',
    });
  });

  test('takes no everyday word for a skill, and no part of a word', () => {
    expect(facts('Summary\nQuick to react, ready to go. Digital JavaScript.').names).toEqual(['JavaScript']);
  });

  test.each([
    ['Ph.D., Physics', 'doctorate'],
    ['M.S. Statistics', 'master'],
    ['- MS Statistics', 'master'],
    ["Bachelor's, Jackson, MS; Certified Scrum Master", 'bachelor'],
    ['High school', 'none'],
  ])('%s', (line, degree) => {
    expect(facts(`Education\n${line}`).degree).toBe(degree);
  });
});

describe('the tools that write', () => {
  afterEach(() => vi.unstubAllEnvs());
  const mail = { from: 'a@example.com', to: 'b@example.com', subject: 'Hi', body: 'Hello' };

  test.each([
    ['OUTBOX_DIR', sendEmail],
    ['AUDIT_DIR', writeAuditEntry],
  ])('leave one private file a key in %s', async (variable, handler) => {
    const directory = folder();
    vi.stubEnv(variable, directory);
    const call = (idempotencyKey) => handler(mail, { idempotencyKey });
    const [first, again] = await Promise.all([call('../a'), call('../a'), call('b')]);
    expect(again).toEqual(first);
    expect(readdirSync(directory)).toHaveLength(2);
    expect(statSync(first.file).mode & 0o777).toBe(0o600);
  });

  test('keep a subject and a body as text', async () => {
    vi.stubEnv('OUTBOX_DIR', folder());
    const input = { ...mail, subject: 'Zoë\r\nBcc: c@example.com', body: `Cc: d@example.com\n${'é'.repeat(2000)}` };
    const raw = readFileSync((await sendEmail(input, { idempotencyKey: 'a' })).file, 'utf8');
    const parsed = await PostalMime.parse(raw);
    expect([parsed.bcc, parsed.cc, parsed.subject]).toEqual([undefined, undefined, 'Zoë Bcc: c@example.com']);
    expect(parsed.text.replaceAll('\r', '').trim()).toBe(input.body);
    expect(raw.split('\r\n').filter((line) => !/^[ -~]{0,78}$/.test(line))).toEqual([]);
  });
});
