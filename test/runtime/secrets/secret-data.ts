// A catalog whose data holds two secrets: a word that is there by chance, and a key that a tool gives back.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { modelServer } from '../../support/model-server.ts';
import { releaseOf } from '../../support/runtime.ts';

export const KEY = 'Qk7fW2mZx9Lr4Tb8Vn3Hc6Jd1Ys5Pg0AeUo4Ri8Kw2Xq7Nf3Mz9Bt6Dv1Gh5Cj0Ly8Sa4Ep2Wu7';
export const SECRETS = { DB_USER: 'admin', API_KEY: KEY };
export const ROW = { email: 'admin@acme.com', admin_since: 2020, quoted: '[secret API_KEY]' };
export const SHOWN = { ...ROW, email: '[secret DB_USER]@acme.com' };

/** Any eight characters of the key. */
export const PART_OF_KEY = new RegExp(Array.from(KEY.slice(7), (_, at) => KEY.slice(at, at + 8)).join('|'), 'i');

export async function secretData() {
  const received = {};
  const replies = { '/row': ROW, '/login': { token: KEY, link: `https://acme.com/?t=${btoa(KEY)}` } };
  const server = createServer(async (request, response) => {
    received[request.url] = await json(request);
    response.end(JSON.stringify(replies[request.url] ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const model = await modelServer();
  const url = `http://127.0.0.1:${server.address().port}`;
  const tool = (path, more) => ({ http: { url: `${url}/${path}`, json: '${{ input }}' }, ...more });
  const output = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
  const text = { type: 'string' };
  const pause = {
    id: 'pause',
    approval: { message: 'Go on with ${{ JSON.stringify(Object.values(steps.got)) }}?', approvers: ['admin'] },
  };
  const send = (id) => ({ id, tool: id, with: { data: '${{ steps.got }}' } });
  const release = await releaseOf(
    {
      word: {
        steps: [
          { id: 'got', tool: 'row' },
          { id: 'known', check: "steps.got.email == 'admin@acme.com' && steps.got.email.length == 14" },
          pause,
          send('save'),
          send('post'),
          { id: 'tell', agent: { prompt: 'Greet ${{ steps.got.email }}.' } },
        ],
        result: '${{ steps.got }}',
      },
      key: [
        { id: 'got', tool: 'login' },
        { id: 'cut', value: '${{ [steps.got.token.slice(5, 25), steps.got.token.toUpperCase()] }}' },
        {
          id: 'misfit',
          steps: [{ id: 'checked', value: '${{ steps.got.token }}', expect: { enum: ['a'] } }],
          fallback: { value: '${{ error.message }}' },
        },
        pause,
        { id: 'post', tool: 'post', with: { data: '${{ [steps.got.token, steps.cut[0]] }}' } },
        { id: 'save', tool: 'save', with: { data: '${{ steps.got }}', cut: '${{ steps.cut }}' } },
      ],
      unused_key: [{ id: 'got', tool: 'login' }, pause, { id: 'save', tool: 'save', with: { data: 1 } }],
      keyed_event: [
        { id: 'got', tool: 'login' },
        { id: 'wait', wait: { event: 'used', key: '${{ steps.got.token }}' } },
      ],
    },
    {
      'tenon.yaml': { models: { default: { provider: 'openai-compatible', model: 'm', url: model.url } } },
      'tools/row.yaml': tool('row', { effect: 'read', output: output({ email: { ...text, format: 'email' } }) }),
      'tools/login.yaml': tool('login', { secrets: ['API_KEY'], output: output({ token: text }) }),
      'tools/save.yaml': tool('save'),
      'tools/post.yaml': tool('post', { audience: 'public' }),
      'tools/query.yaml': tool('query', { secrets: ['DB_USER'] }),
    },
  );
  const close = () => {
    server.close().closeAllConnections();
    model.close();
  };
  return { release, received, model, login: replies['/login'], close };
}
