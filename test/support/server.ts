import { spawn } from 'node:child_process';
import { expect } from 'vitest';
import { node } from './command.ts';

export const ADMIN = 'the-token-of-the-administrator';

/** Starts `serve` on a free port. `program` is a runtime.mjs or the tenon command. The caller must `stop` it. */
export async function serve(cwd, program, { args = [], env = { TENON_TOKEN: ADMIN } } = {}) {
  const options = { cwd, env: { ...process.env, NO_COLOR: '1', TENON_TOKEN: '', ...env } };
  const child = spawn(process.execPath, [program, 'serve', '--port', '0', ...args], options);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].on('data', (chunk) => (output[name] += chunk));
  const ended = new Promise((done) => child.on('close', (code) => done({ code, ...output })));
  const url = await new Promise((resolve, reject) => {
    child.stdout.on('data', () => {
      const found = /(http:\/\/[^\s"]+).*\n/.exec(output.stdout);
      if (found) resolve(found[1]);
    });
    ended.then(() => reject(new Error(`The server ended: ${output.stdout}${output.stderr}`)));
  });
  /** Every reply that a client has had, for a check against the OpenAPI document. */
  const replies = [];

  function as(token) {
    const send = (method, path, body, headers = {}) =>
      fetch(url + path, {
        method,
        headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
        body: body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      });
    async function call(method, path, ...rest) {
      const response = await send(method, path, ...rest);
      const body = response.status === 204 ? undefined : await response.json();
      const reply = { method, path, status: response.status, headers: response.headers, body };
      replies.push(reply);
      return reply;
    }
    return {
      token,
      get: (path, headers?) => call('GET', path, undefined, headers),
      post: (path, body?, headers?) => call('POST', path, body, headers),
      delete: (path, headers?) => call('DELETE', path, undefined, headers),
      /** Starts a run, and gives it once it has ended or waits. */
      async run(workflow, input?, more = {}) {
        const { status, body } = await call('POST', '/api/runs?wait=1m', { workflow, input, ...more });
        if (status !== 200) throw new Error(`${status}: ${JSON.stringify(body)}`);
        return body;
      },
      /** `events` grows as they arrive, and `ended` gives them all. With a body, the request is a POST. */
      async stream(path, headers?, body?) {
        const response = await send(body ? 'POST' : 'GET', path, body, headers);
        const events = [];
        const ended = response.body ? collect(response.body, events) : Promise.resolve(events);
        // A stream that no test awaits breaks when its server is killed.
        ended.catch(() => {});
        return { status: response.status, headers: response.headers, events, ended };
      },
    };
  }

  return {
    url,
    pid: child.pid,
    output,
    ended,
    replies,
    as,
    admin: as(ADMIN),
    /** A client with a new token. */
    async user(name, ...flags) {
      return as((await node(cwd, [program, 'token', 'create', name, ...flags, '--json'])).json.token);
    },
    stop(signal = 'SIGKILL') {
      child.kill(signal);
      return ended;
    },
  };
}

async function collect(body, events) {
  let rest = '';
  for await (const text of body.pipeThrough(new TextDecoderStream())) {
    const blocks = (rest + text).split('\n\n');
    rest = blocks.pop();
    for (const block of blocks.filter((each) => !each.startsWith(':'))) {
      const fields = Object.fromEntries(block.split('\n').map((line) => /^(\w+): (.*)$/s.exec(line).slice(1)));
      events.push({ ...fields, data: fields.data === '[DONE]' ? fields.data : JSON.parse(fields.data) });
    }
  }
  return events;
}

export const refusal = (status, text) => ({ status, body: { error: { message: expect.stringContaining(text) } } });
