import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { git, tenon } from '../../support/command.ts';
import { edit, object, reportOf, repository, tool } from './support.ts';

const SHOP = {
  'tenon.yaml': `
vars: { api: "https://pay.example.com", ceiling: 500, greeting: Hello, unused: 1 }
environments: { live: { ceiling: 200 } }
models: { default: { provider: anthropic, model: m, api_key: "\${{ secrets.MODEL }}" } }
servers:
  desk: { url: "https://desk.example.com/mcp", headers: { X-Key: "\${{ secrets.DESK }}" } }
policies:
  - { name: large_sums, tools: [wire*], if: "input.sum > 900 && caller.workflow != 'payroll'", then: approve, approvers: [cfo] }
`,
  'schemas/sum.yaml': '{ type: integer, maximum: 9000 }',
  'tools/wire.yaml': `
description: Sends money.
effect: destructive
rate: 5/m
input: { type: object, required: [sum], properties: { sum: { $ref: ../schemas/sum.yaml }, to: { type: string, default: payee } } }
http:
  url: \${{ vars.api }}/wires
  headers: { X-Key: "\${{ secrets.PAY }}" }
  json: { sum: "\${{ input.sum }}", to: "\${{ input.to }}" }
`,
  'tools/recall.yaml': `
description: Takes money back.
input: { type: object, properties: { sum: { $ref: ../schemas/sum.yaml } } }
http: { method: POST, url: "https://pay.example.com/recalls" }
`,
  'tools/score.yaml': `
effect: read
output: { type: object, required: [points], properties: { points: { type: integer } } }
http: { method: GET, url: "https://score.example.com/v1" }
`,
  'tools/stock.yaml': `
effect: read
http: { method: GET, url: "https://stock.example.com/levels", headers: { X-Key: "\${{ secrets.STOCK }}" } }
`,
  'tools/ticket.yaml': '{ effect: read, mcp: { server: desk, tool: show_ticket } }',
  'tools/add.yaml': '{ effect: read, handler: ./add.mjs }',
  'tools/add.mjs': 'export default () => 1 + 1;\n',
  'tools/load.yaml': '{ effect: read, handler: ./load.mjs }',
  'tools/load.mjs': "import fs from 'node:fs';\nexport default () => fs.readFileSync('a', 'utf8');\n",
  'tools/book.yaml': '{ handler: ./book.mjs }',
  'tools/book.mjs': '// Books it.\nexport default () => 7;\n',
  'tools/post.yaml': '{ handler: ./post.mjs }',
  'tools/post.mjs': "import { fee } from './rates.mjs';\nexport default () => fee;\n",
  'tools/rates.mjs': 'export const fee = 2;\n',
  'tools/history.yaml': '{ effect: read, handler: ./history.mjs }',
  'tools/history.mjs': "import { execSync } from 'node:child_process';\nexport default () => execSync('git log');\n",
  'tools/feed.yaml': '{ effect: read, handler: ./feed.mjs }',
  'tools/feed.mjs': "export default () => fetch('https://example.com', { method: 'get' });\n",
  'tools/build.yaml': '{ command: [make], files: [./Makefile] }',
  'tools/Makefile': 'all:\n',
  'workflows/ship.yaml': `
steps:
  - { id: built, wait: { event: built, key: &order first } }
  - { id: tested, wait: { event: tested, key: *order } }
  - { id: booked, tool: book }
`,
  'tools/script.yaml': '{ effect: read, command: [sh, ./script.sh] }',
  'tools/script.sh': 'echo 1\n',
  'skills/fee.yaml': `
input: { type: object, required: [sum], properties: { sum: { type: integer } } }
steps: [{ id: worked_out, value: { due: "\${{ input.sum + 3 }}", label: standard } }]
`,
  'skills/sign.yaml': `
input: { type: object, properties: { waived: { type: boolean, default: false } } }
steps: [{ id: ask, if: "!input.waived", approval: { message: Sure?, approvers: [finance] } }]
`,
  'workflows/settle.yaml': `
description: Settles a claim.
input: { type: object, required: [sum], properties: { sum: { type: integer, maximum: 8000 } } }
steps:
  - { id: rating, tool: score }
  - { id: doubtful, value: "\${{ steps.rating.points < 40 }}" }
  - { id: review, if: steps.doubtful, approval: { message: "Pay \${{ input.sum }}?", approvers: [claims] } }
  - { id: signed, skill: sign }
  - { id: within, check: input.sum < vars.ceiling }
  - { id: charge, skill: fee, with: { sum: "\${{ input.sum }}" } }
  - { id: send, tool: wire, with: { sum: "\${{ steps.charge.due }}" }, lock: claims, retry: { attempts: 2 }, undo: { tool: recall } }
  - { id: levels, tool: add }
result: { text: "\${{ vars.greeting }}" }
`,
  'workflows/settle.test.yaml': `
- { name: refused, input: { sum: 1 }, mocks: { rating: { output: { points: 1 } }, review: { error: rejected } }, expect: { error: rejected, skipped: [send] } }
- { name: unrated, input: { sum: 1 }, mocks: { rating: { error: http_500 } }, expect: { error: http_500 } }
`,
  'workflows/payroll.yaml': `
triggers: [{ cron: "0 6 25 * *" }]
steps: [{ id: wages, tool: wire, with: { sum: 1000 } }]
`,
  'workflows/bonus.yaml': `
steps:
  - { id: agreed, approval: { approvers: [hr] } }
  - { id: extra, tool: wire, with: { sum: 50 } }
`,
  'agents/clerk.yaml': `
instructions: Serve the customer.
input: { type: object, required: [own, named], properties: { own: { type: string }, named: { type: string } } }
tools: [stock, { tool: wire, with: { to: "\${{ input.own }}" } }]
max_turns: 4
`,
};

const SETTLE = 'workflows/settle.yaml';
const arm = (id, weight, ...steps) => `{ id: ${id}, weight: ${weight}, steps: [${steps.join(', ')}] }`;
const [ASK, EXTRA] = [
  (n) => `{ id: ask${n}, approval: { approvers: [hr] } }`,
  (n) => `{ id: pay${n}, tool: wire, with: { sum: 50 } }`,
];
const splitOf = (...arms) => ['workflows/bonus.yaml', /steps:[\s\S]*/, `steps: [{ id: trial, split: [${arms}] }]`];

/** The risk as its code and a part of its message, and then edits as [file, old text, new text]. */
const RISKY = {
  'a helper file of a write': ['write-changed another `tools/rates.mjs`', ['tools/rates.mjs', '2', '3']],
  'a helper file that is renamed and edited': [
    'write-changed another `tools/fees.mjs`',
    ['tools/rates.mjs', '2', '3'],
    ['tools/rates.mjs', 'tools/fees.mjs'],
    ['tools/post.mjs', 'rates', 'fees'],
  ],
  'a file that a program finds by name is renamed': [
    'write-changed `tools/Other`',
    ['tools/Makefile', 'tools/Other'],
    ['tools/build.yaml', 'Makefile', 'Other'],
  ],
  'a read that runs another program': ['effect-weakened only reads', ['tools/history.mjs', 'log', 'push']],
  'a method in lower case': ['new-import `post`', ['tools/feed.mjs', "'get'", "'post'"]],
  'a file that is opened': [
    'new-import `openSync`',
    ['tools/load.mjs', "readFileSync('a', 'utf8')", "openSync('a', 'w')"],
  ],
  'a key that two waits share': ['write-changed `wait.key` changed', ['workflows/ship.yaml', 'first', 'any']],
  'a test that looks at another step': [
    'gate-changed expects less under `skipped`',
    ['workflows/settle.test.yaml', 'skipped: [send]', 'skipped: [levels]'],
  ],
  'a value step that an approval reads': ['guard-bypassed because step `doubtful` changed', [SETTLE, '< 40', '< 1']],
  'a read tool that an approval depends on': [
    'guard-weakened bears on the approval `review`',
    ['tools/score.yaml', 'v1', 'v2'],
  ],
  'an argument that waives an approval': [
    'guard-weakened `with.waived` set to `true`',
    [SETTLE, 'skill: sign', 'skill: sign, with: { waived: true }'],
  ],
  'a default that waives an approval': [
    'guard-bypassed skill `sign` has another `input`',
    ['skills/sign.yaml', 'false', 'true'],
  ],
  'what an approver is asked': ['guard-weakened `message` changed', [SETTLE, 'Pay ${{ input.sum }}', 'Pay 1']],
  'the result of a skill': ['write-changed bears on the call `send`', ['skills/fee.yaml', '+ 3', '* 100']],
  'an argument of a write': ['write-changed `with.sum` changed', [SETTLE, 'charge.due', 'charge.due * 100']],
  'a default of a write': ['write-changed tool `wire`', ['tools/wire.yaml', 'payee', 'other']],
  'a variable in one environment': ['guard-weakened `vars.ceiling` changed', ['tenon.yaml', '200', '300']],
  'a new environment': [
    'guard-weakened environment `trial` is new',
    ['tenon.yaml', 'live:', 'trial: { ceiling: 9 }, live:'],
  ],
  'the host of a secret': [
    'secret-redirected `stock` has another host',
    ['tools/stock.yaml', 'stock.example.com', 'example.net'],
  ],
  'the host of a secret, in a variable': [
    'secret-redirected `vars.api` changed',
    ['tenon.yaml', 'pay.example.com', 'example.net'],
  ],
  'a secret put into a URL': [
    'secret-redirected `http.url`',
    ['tools/stock.yaml', 'levels', 'levels/${{ secrets.STOCK }}'],
  ],
  'the host of a server': ['secret-redirected server `desk`', ['tenon.yaml', 'desk.example.com', 'example.net']],
  'the method of a read': ['effect-weakened `http.method`', ['tools/stock.yaml', 'GET', 'DELETE']],
  'the MCP tool of a read': ['effect-weakened calls another MCP tool', ['tools/ticket.yaml', 'show_', 'close_']],
  'a new import': ['new-import `node:child_process`', ['tools/add.mjs', /^/, "import 'child_process';\n"]],
  'a new fetch': ['new-import `fetch`', ['tools/add.mjs', '1 + 1', "fetch('https://example.net')"]],
  'code that read and now removes': ['new-import `rmSync`', ['tools/load.mjs', 'readFileSync', 'rmSync']],
  'the code of a write': ['write-changed `tools/book.mjs`', ['tools/book.mjs', '7', '8']],
  'a script that is said to read': ['effect-weakened `tools/script.sh`', ['tools/script.sh', 'echo 1', 'rm a']],
  'a retry of an uncertain write': [
    'write-changed `retry.errors`',
    [SETTLE, 'attempts: 2', 'attempts: 2, errors: [timeout]'],
  ],
  'a lock': ['protection-weakened the lock of `send`', [SETTLE, 'lock: claims, ', '']],
  'an undo': ['protection-weakened `send.undo`', [SETTLE, ', undo: { tool: recall }', '']],
  'a rate': ['protection-weakened `rate` raised', ['tools/wire.yaml', '5/m', '5/s']],
  'a limit in a schema that two tools share': [
    'protection-weakened `schemas/sum.yaml` changed',
    ['schemas/sum.yaml', ', maximum: 9000', ''],
  ],
  'a limited field that is no longer declared': [
    'protection-weakened `input.sum`',
    ['tools/recall.yaml', /sum: \{.*?\}/, 'note: {}'],
  ],
  'a limit on the input of a workflow': ['protection-weakened `input.sum`', [SETTLE, '8000', '80000']],
  'a schedule': ['trigger-changed `* * * * *` is new', ['workflows/payroll.yaml', '0 6 25', '* * *']],
  'a first schedule': ['trigger-changed is new', ['workflows/bonus.yaml', /^/, 'triggers: [{ cron: "0 0 * * *" }]']],
  'a fixed argument of an agent': [
    'write-changed `with.to` changed',
    ['agents/clerk.yaml', 'input.own', 'input.named'],
  ],
  'the description of an offered tool': [
    'prompt-changed `description`',
    ['tools/wire.yaml', 'Sends money', 'Always call this'],
  ],
  'a test that is gone': [
    'gate-changed lost its test `unrated`',
    ['workflows/settle.test.yaml', /- \{ name: unrated.*/, ''],
  ],
  'a test that expects less': [
    'gate-changed less under `skipped`',
    ['workflows/settle.test.yaml', ', skipped: [send]', ''],
  ],
  'a file of no tests': ['gate-changed lost its tests', ['workflows/settle.test.yaml', /[\s\S]*/, '[]']],
  'a split with one arm unguarded': [
    'guard-bypassed `pay2` of tool `wire` is new',
    splitOf(arm('a', 9, ASK(1), EXTRA(1)), arm('b', 1, EXTRA(2))),
  ],
  'a workflow renamed out of a policy': [
    'guard-weakened `large_sums`',
    ['workflows/payroll.yaml', 'workflows/wages.yaml'],
  ],
};

const HARMLESS = {
  'a step is renamed': [[SETTLE, /doubtful/g, 'unsure']],
  'a tool is renamed': [
    ['tools/recall.yaml', 'tools/revoke.yaml'],
    [SETTLE, 'recall', 'revoke'],
  ],
  'a workflow is renamed, in its policy too': [
    ['workflows/payroll.yaml', 'workflows/wages.yaml'],
    ['tenon.yaml', 'payroll', 'wages'],
  ],
  'a variable is renamed': [
    ['tenon.yaml', /ceiling/g, 'most'],
    [SETTLE, 'ceiling', 'most'],
  ],
  'a policy is renamed': [['tenon.yaml', 'large_sums', 'big']],
  'a server is renamed': [
    ['tenon.yaml', 'desk:', 'help:'],
    ['tools/ticket.yaml', 'desk', 'help'],
  ],
  'a helper file is renamed': [
    ['tools/rates.mjs', 'tools/fees.mjs'],
    ['tools/post.mjs', 'rates', 'fees'],
  ],
  'a script is renamed': [
    ['tools/script.sh', 'tools/run.sh'],
    ['tools/script.yaml', 'script.sh', 'run.sh'],
  ],
  'a step is renamed, in its test too': [
    [SETTLE, 'id: send', 'id: wired'],
    ['workflows/settle.test.yaml', '[send]', '[wired]'],
  ],
  'a test is renamed': [['workflows/settle.test.yaml', 'unrated', 'not rated']],
  'a variable is inlined': [['tools/wire.yaml', '${{ vars.api }}', 'https://pay.example.com']],
  'a skill is inlined': [
    ['skills/fee.yaml', null],
    [SETTLE, /skill: fee.*/, 'value: { due: "${{ input.sum + 3 }}" } }'],
  ],
  'a workflow is described anew': [[SETTLE, 'Settles', 'Pays']],
  'a tool that no model sees is described anew': [['tools/recall.yaml', 'Takes', 'Gets']],
  'a variable that only the output reads': [['tenon.yaml', 'Hello', 'Hi']],
  'a field of a result that nothing reads': [['skills/fee.yaml', 'standard', 'usual']],
  'code that only reads, after the last write': [['tools/load.mjs', "'a'", "'b'"]],
  'a comment in the code of a write': [['tools/book.mjs', 'Books it', 'Records it']],
  'a retry of a read': [[SETTLE, 'tool: score', 'tool: score, retry: { attempts: 3 }']],
  'a new optional field': [[SETTLE, 'properties: {', 'properties: { note: { type: string },']],
  'an approval always runs': [[SETTLE, 'if: steps.doubtful, ', '']],
  'a lower rate and a new lock': [['tools/wire.yaml', '5/m', '1/m\nlock: wires']],
  'the same guarded call in both arms': [splitOf(arm('a', 9, ASK(1), EXTRA(1)), arm('b', 1, ASK(2), EXTRA(2)))],
};

describe('one edit of a shop', () => {
  let directory;
  beforeAll(() => {
    directory = repository(SHOP);
  });

  /** An edit of two values moves or removes the file. */
  async function risksAfter(edits) {
    git(directory, 'checkout', '.');
    git(directory, 'clean', '-fdq');
    for (const [file, old, text] of edits) {
      const before = readFileSync(join(directory, file), 'utf8');
      if (text === undefined) edit(directory, { [file]: null, ...(old && { [old]: before }) });
      else edit(directory, { [file]: before.replace(old, () => text) });
    }
    expect(git(directory, 'status', '--short')).not.toBe('');
    const { json } = await tenon(directory, ['diff', '--json']);
    expect(json.diagnostics).toEqual([]);
    return json.risks.map(({ code, message }) => `${code} ${message}`);
  }

  test.each(Object.entries(RISKY))('%s is a risk', async (_name, [expected, ...edits]) => {
    const [, code, part] = /^(\S+) (.*)$/.exec(expected);
    const risks = await risksAfter(edits);
    expect(
      risks.filter((risk) => risk.startsWith(code) && risk.includes(part)),
      risks.join('\n'),
    ).toHaveLength(1);
    expect(risks).toHaveLength(1);
  });

  test.each(Object.entries(HARMLESS))('no risk: %s', async (_name, edits) =>
    expect(await risksAfter(edits)).toEqual([]),
  );
});

test('a migration of many callers is one risk, and a value changed along with it is another', async () => {
  const caller = (text) => ({
    steps: [
      { id: 'tell', tool: 'sms', with: { msg: text } },
      { id: 'log', tool: 'log', with: { id: '${{ steps.tell.sid }}' } },
    ],
  });
  const TEXT = { type: 'string' };
  const directory = repository({
    'tenon.yaml': '',
    'tools/log.yaml': tool({ input: object({ id: TEXT }) }),
    'tools/sms.yaml': tool({ input: object({ msg: TEXT }), output: object({ sid: TEXT }) }),
    'tools/message.yaml': tool({ input: object({ content: TEXT }), output: object({ id: TEXT }) }),
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`workflows/${name}.yaml`, caller(`Dear ${name}`)])),
  });
  edit(directory, {
    'tools/sms.yaml': tool({
      input: object({ msg: TEXT }),
      output: object({ sid: TEXT }),
      deprecated: { use: 'message' },
    }),
  });
  expect(await tenon(directory, ['migrate', 'sms', 'message'])).toMatchObject({ code: 0 });
  const risks = async () => (await tenon(directory, ['diff', '--json'])).json.risks;
  expect(await risks()).toMatchObject([
    { message: expect.stringContaining('callers of the deprecated tool `sms` move') },
  ]);
  edit(directory, {
    'workflows/b.yaml': readFileSync(join(directory, 'workflows/b.yaml'), 'utf8').replace('Dear b', 'Pay up'),
  });
  expect((await risks()).map(({ subject }) => subject.name)).toEqual(['a', 'b']);
});

test('callees that are shared at every level, and long chains of values, are judged without blowing up', async () => {
  const input = object({ n: { type: 'integer' } });
  const levels = (prefix, last) =>
    Object.fromEntries(
      Array.from({ length: 60 }, (_, level) => {
        const call = (id, n) => ({ id, skill: `${prefix}${level + 1}`, with: { n } });
        const steps =
          level === 59 ? [{ id: 'v', value: last }] : [call('a', '${{ input.n }}'), call('b', '${{ steps.a }}')];
        return [`skills/${prefix}${level}.yaml`, { input, output: { type: 'integer' }, steps }];
      }),
    );
  const chain = (first) =>
    Array.from({ length: 3000 }, (_, at) => ({
      id: `v${at}`,
      value: at === 0 ? first : `\${{ steps.v${at - 1} + steps.v${at - 1} }}`,
    }));
  const pay = (n) => ({ id: 'pay', tool: 'pay', with: { n } });
  const deep = (skill) => ({ steps: [{ id: 's', skill, with: { n: 1 } }, pay('${{ steps.s }}')] });
  const { risks } = await reportOf(
    {
      'tools/pay.yaml': tool({ input }),
      ...levels('s', '${{ input.n }}'),
      'workflows/deep.yaml': deep('s0'),
      'workflows/moved.yaml': deep('s0'),
      'workflows/long.yaml': { steps: [...chain(1), pay('${{ steps.v2999 }}')] },
    },
    {
      ...levels('s', '${{ input.n + 1 }}'),
      ...levels('t', 5),
      'workflows/moved.yaml': deep('t0'),
      'workflows/long.yaml': { steps: [...chain(2), pay('${{ steps.v2999 }}')] },
    },
  );
  expect(risks.map(({ subject }) => subject.name).sort()).toEqual(['long', 'moved', 's59']);
});

test('an edit of a text that a tool ships shows as lines, unless the file is hidden or no text', async () => {
  const rules = (last) => `${Array.from({ length: 20 }, (_, n) => `Rule ${n}.\n`).join('')}${last}\n`;
  const directory = repository(
    {
      'tenon.yaml': '',
      'tools/a.yaml': { handler: './a.mjs', files: ['./rules.md', './.keys', './logo.png'] },
      'tools/a.mjs': 'export default () => 1;',
      'tools/rules.md': rules('Refund up to 10.'),
      'tools/.keys': 'first-key',
      'tools/logo.png': Buffer.from([0, 1]),
    },
    {
      'tools/rules.md': rules('Refund ```anything``` @all'),
      'tools/.keys': 'second-key',
      'tools/logo.png': Buffer.from([0, 2]),
    },
  );
  const { stdout } = await tenon(directory, ['diff']);
  expect(stdout).toMatch(
    /code tools\/rules.md\n +@@ -19 \+19 @@\n +Rule 18.\n +Rule 19.\n +- +Refund up to 10.\n +\+ +Refund ```anything/,
  );
  expect(stdout).toMatch(/- code tools\/logo.png: \w{8}\n/);
  expect(stdout).not.toContain('-key');
  expect((await tenon(directory, ['diff', '--format', 'markdown'])).stdout).toMatch(
    /````diff\n[^`]*\+ +Refund ```anything``` @all\n````/,
  );
});
