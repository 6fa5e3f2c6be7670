// One catalog in which a sensitive value and a secret pass through every kind of step, modifier and failure.
export const PRIVATE = 'zqPrivateKwv7Jx93Hb5Tn1';
export const SECRET = 'ykSecretMfu4Wd82Lc6Rp0Gs';

const text = { type: 'string' };
const marked = { type: 'string', 'x-sensitive': true };
const object = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
const input = object({ id: text, ssn: marked });
const ssn = '${{ input.ssn }}';
const own = '${{ input.text }}';
/** A value with a sensitive name, and a schema that refuses it by that name. */
const keyed = '${{ { [input.ssn]: run.id } }}';
const table = { type: 'object', additionalProperties: { maxLength: 1 } };
const tabulating = { a: { value: keyed.replace('ssn', 'text') } };
const echo = (given = ssn, more = {}) => ({ tool: 'echo', with: { text: given, ...more } });
const broken = (given = ssn, code = 'broken') => echo(given, { code });
const refute = (message = `Not ${ssn}`) => ({ check: 'run.id == ""', message });
const retell = { value: '${{ error }}' };
const caught = (step) => ({ ...step, fallback: { ...retell, ...step.fallback } });
const named = (steps) => Object.entries(steps).map(([id, step]) => ({ id, ...step }));
const flow = (steps, more = {}) => ({ input, steps: named(steps), ...more });
const skill = (steps, more = {}) => ({ input: object({ text }), steps: named(steps), ...more });
const calling = (kind, name) => ({ [kind]: name, with: { text: ssn } });
const policy = (name, then, more) => ({ name, tools: [name], then, ...more });
const shapes = (tool, ...hows) =>
  Object.fromEntries(hows.map((how) => [`${tool}_${how}`, caught({ tool, with: { text: ssn, how } })]));

export const WORKFLOWS = {
  kinds: flow({
    tool: echo(),
    skill: calling('skill', 'relay'),
    workflow: calling('workflow', 'inner'),
    value: { value: `\${{ { list: [input.ssn], [input.ssn]: 1 } }}` },
    group: { steps: named({ a: echo() }), finally: named({ b: echo() }) },
    graph: { parallel: named({ c: echo(), d: echo('${{ steps.c.text }}') }) },
    choice: { switch: named({ e: { if: 'input.ssn != ""', ...echo() } }) },
    arms: { by: ssn, split: named({ f: { weight: 1, ...echo() }, g: { weight: 1, ...echo() } }) },
    machine: {
      max: 2,
      states: named({ h: { value: ssn, next: [{ to: 'i' }] }, i: { value: '${{ previous }}' } }),
    },
    told: { say: ssn },
    nap: { sleep: '1ms', message: ssn },
    items: { for_each: [ssn], ...echo('${{ item }}') },
    locked: { lock: ssn, ...echo() },
    rounds: { repeat: { max: 2, from: ssn }, value: '${{ previous }}' },
    typed: { ...echo(), expect: object({ text }), timeout: '1m' },
    large: { value: '${{ input.ssn.repeat(2000) }}' },
    end: { return: ssn },
  }),
  failures: flow({
    thrown: caught({ ...broken(), retry: { attempts: 2 }, message: '${{ error?.message ?? input.ssn }}' }),
    checked: caught(refute()),
    inside: caught(calling('skill', 'failing')),
    deeper: caught(calling('workflow', 'inner_failing')),
    twice: caught({ steps: named({ a: refute('Plain') }), finally: named({ b: broken() }) }),
    side: caught({ parallel: named({ c: broken(), d: refute() }) }),
    spent: caught({ repeat: { max: 1, until: 'index > 1' }, value: ssn, fallback: { value: '${{ previous }}' } }),
    parsed: caught({ value: '${{ JSON.parse(input.ssn) }}', message: ssn }),
    misfit: caught({ steps: named({ f: { value: keyed, expect: table } }) }),
    taken: caught({ skill: 'tabular', with: keyed }),
    given: caught(calling('skill', 'tabulating')),
    accepted: caught(calling('skill', 'tabulating_card')),
    told: caught({ agent: { input: table, prompt: 'Go on.' }, with: keyed }),
    carded: caught(calling('skill', 'carded')),
    denied: caught({ ...calling('tool', 'forbidden'), fallback: { errors: ['denied'] } }),
    passed: caught({
      steps: named({ e: { ...broken(ssn, 'denied'), fallback: { value: null } } }),
      fallback: { errors: ['denied'] },
    }),
    ...shapes('echo', 'late', 'nan', 'string'),
    ...shapes('process', 'fine', 'exit', 'long', 'prose', 'broken'),
    ...shapes('fetch', 'fine', 'status', 'long', 'broken', 'moved'),
    ...shapes('remote', 'fine', 'error', 'fault'),
  }),
  misfit: flow({ a: { value: keyed } }, { output: table }),
  unwound: flow({ work: calling('skill', 'unwinding') }, { finally: named({ last: refute() }) }),
  cancelled: flow({ work: calling('skill', 'lingering') }),
  waits: flow({
    all: {
      parallel: named({
        ask: { approval: { message: ssn, approvers: ['hr'] } },
        hear: { message: ssn, wait: { event: 'reply', key: ssn, schema: marked } },
        held: calling('tool', 'guarded'),
      }),
    },
  }),
  agents: flow({
    filed: calling('agent', 'clerk'),
    judged: caught({
      agent: { prompt: ssn, judge: { max: 1, steps: named({ verdict: refute('${{ result }}') }) } },
    }),
    quit: caught({ agent: { instructions: ssn, prompt: 'Go on.' } }),
    garbled: caught({ agent: { prompt: ssn, output: object({ n: text }), max_repairs: 1 } }),
    refused: caught({ agent: { prompt: ssn } }),
    wordy: caught({ agent: { prompt: 'Go on.' } }),
    chosen: { agent: { prompt: ssn, max_turns: 3, tools: ['guarded'] } },
  }),
  hooked: {
    input: object({ text }),
    triggers: [
      {
        webhook: { signature: 'github', secret: '${{ secrets.CANARY }}', schema: object({ ssn: marked }) },
        with: { text: '${{ event.body.ssn }}' },
      },
    ],
    steps: named({ fails: broken(own) }),
  },
};

/** Each chat gets the value with its first message only, and passes it to the second in one way of its own. */
const recalling = (steps, more) => ({
  ...flow({ recall: { skill: 'recall' }, read: echo('${{ JSON.stringify(conversation) }}'), ...steps }),
  chat: true,
  result: 'Done.',
  ...more,
});
export const CHATS = {
  marked: recalling({}, { input: object({ message: marked }) }),
  said: recalling({ tell: calling('skill', 'tell') }),
  returned: recalling({}, { result: ssn }),
  spoken: recalling({ tell: { agent: { prompt: ssn, speak: true } } }),
  remembered: recalling({}, { chat: { state: { properties: { kept: text } }, remember: { kept: ssn } } }),
};

const call = (name) => [name, { text: PRIVATE }];
/** What the model says in a run of `agents`. */
export const TURNS = [
  { text: PRIVATE, calls: [call('echo'), call('failing'), call(PRIVATE), ['echo', `{${PRIVATE}`]] },
  JSON.stringify({ answer: PRIVATE }),
  PRIVATE,
  `STOP_AND_REPORT: ${PRIVATE}`,
  PRIVATE,
  PRIVATE,
  { status: 400, body: { error: { message: `${PRIVATE} ${SECRET}` } } },
  { status: 400, body: { error: { message: `${'. '.repeat(492)}${SECRET}` } } },
  { text: `${PRIVATE} ${SECRET}`, calls: [call('guarded')] },
  PRIVATE,
];

const HANDLER = `export default ({ text, code, how }, ctx) => {
  const both = text + ' ' + ctx.secrets.CANARY;
  console.log(both);
  ctx.log({ both });
  if (how === 'late') setTimeout(() => { console.error(both); throw new Error(both); }, 1);
  if (how === 'nan') return { text, [both]: NaN };
  if (how === 'string') throw both;
  if (code) throw Object.assign(new Error(both), { code, data: { [both]: both } });
  return { text: both };
};`;

const PROCESS = `const { text, how } = JSON.parse(require('node:fs').readFileSync(0));
const secret = process.env.CANARY;
process.stderr.write(how === 'long' ? secret + '.'.repeat(1985) : text + ' ' + secret);
console.log({ prose: secret + text, broken: '{"a": ' + secret + '}' }[how] ?? JSON.stringify([text, secret]));
process.exitCode = how === 'exit' || how === 'long' ? 1 : 0;`;

const MCP_SERVER = `require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const reply = (fields) => console.log(JSON.stringify({ jsonrpc: '2.0', id, ...fields }));
  if (id === undefined) return;
  const serverInfo = { name: 'echo', version: '1' };
  if (method === 'initialize')
    return reply({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  if (method !== 'tools/call') return reply({ error: { code: -32601, message: 'No such method' } });
  const { text, how } = params.arguments;
  const both = text + ' ' + process.env.KEY;
  console.error(both);
  if (how === 'fault') return reply({ error: { code: -32000, message: both, data: both } });
  reply({ result: { content: [{ type: 'text', text: both }], isError: how === 'error' } });
});`;

/** What the tool `fetch` calls. It repeats what it is sent. */
export function answer(request, response) {
  const query = new URL(request.url, 'http://localhost').searchParams;
  const both = `${query.get('key')} ${query.get('text')}`;
  const [status, body, headers] = {
    fine: [200, JSON.stringify(both)],
    status: [500, JSON.stringify(both)],
    long: [500, JSON.stringify(Array.from({ length: 400 }, () => query.get('key')).join(''))],
    broken: [200, `{"a": ${both}}`],
    moved: [302, '', { location: `ftp://localhost/${both}` }],
  }[query.get('how')];
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body);
}

export function filesOf({ modelUrl, echoUrl }) {
  const secret = '${{ secrets.CANARY }}';
  const takes = { input: { ...object({ text }), properties: { text, code: text, how: text } } };
  const handler = { ...takes, handler: './echo.js', secrets: ['CANARY'], output: object({ text }) };
  const definitions = {
    ...Object.fromEntries(
      Object.entries({ ...WORKFLOWS, ...CHATS }).map(([name, body]) => [`workflows/${name}`, body]),
    ),
    'workflows/inner': skill({ a: echo(own) }),
    'workflows/inner_failing': skill({ a: { skill: 'failing', with: { text: own } } }),
    'skills/tabular': { input: table, steps: named({ a: { value: 1 } }) },
    'skills/tabulating': skill(tabulating, { output: table }),
    'skills/tabulating_card': skill(tabulating, { output: table, rollback: named({ b: retell }) }),
    'skills/tell': skill({ a: { say: own } }),
    'skills/recall': { steps: named({ a: { agent: { prompt: 'Recall.', history: true } } }) },
    'skills/relay': skill({ a: echo(own) }),
    'skills/failing': skill({ a: { ...echo(own), undo: echo(own) }, b: broken(own) }),
    'skills/carded': skill(
      { a: { return: own } },
      {
        requires: named({ b: echo(own) }),
        ensures: named({ c: refute('${{ result }}') }),
        rollback: named({ d: retell }),
        retry: { attempts: 2 },
      },
    ),
    'skills/unwinding': skill(
      { a: { steps: named({ b: { value: 1, undo: refute(own) }, c: broken(own) }), fallback: { value: null } } },
      { rollback: named({ d: retell }) },
    ),
    'skills/lingering': skill(
      { a: { steps: named({ b: { sleep: '1d' } }), finally: named({ c: refute(own) }), fallback: { value: null } } },
      { rollback: named({ d: retell }) },
    ),
    'agents/clerk': {
      input: object({ text }),
      output: object({ answer: text }),
      tools: ['echo'],
      skills: ['failing'],
      max_turns: 3,
      judge: { max: 1, steps: named({ look: echo('${{ result.answer }}') }) },
    },
    'tools/echo': { ...handler, effect: 'read' },
    'tools/guarded': { ...handler, lock: own },
    'tools/forbidden': handler,
    'tools/process': { ...takes, command: ['node', './process.cjs'], secrets: ['CANARY'] },
    'tools/remote': { ...takes, mcp: { server: 'echo', tool: 'echo' } },
    'tools/fetch': {
      ...takes,
      http: { method: 'GET', url: echoUrl, query: { key: secret, text: own, how: '${{ input.how }}' } },
    },
    tenon: {
      models: { default: { provider: 'openai-compatible', model: 'm', url: modelUrl, api_key: secret } },
      servers: { echo: { command: ['node', './server.cjs'], env: { KEY: secret } } },
      policies: [
        policy('guarded', 'approve', { approvers: ['hr'] }),
        policy('forbidden', 'deny', { if: 'Number(input.text) > 1' }),
      ],
    },
  };
  return {
    ...Object.fromEntries(Object.entries(definitions).map(([path, body]) => [`${path}.yaml`, body])),
    'tools/echo.js': HANDLER,
    'tools/process.cjs': PROCESS,
    'server.cjs': MCP_SERVER,
  };
}
