import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { folder, tenon } from '../support/command.ts';
import { CURSOR, editorOn, SHOP } from '../support/editor.ts';

const directory = folder(SHOP);
let editor;
beforeAll(async () => {
  expect((await tenon(directory, ['lock'])).stderr).not.toContain('error');
  editor = await editorOn(directory);
});
afterAll(async () => {
  await editor.stop();
  expect(existsSync(join(directory, 'ran'))).toBe(false);
});

const NEW = 'workflows/new.yaml';
const TESTS = 'workflows/ship.test.yaml';
const EVALUATION = 'workflows/ship.eval.yaml';
const FIRST = 'steps:\n  - id: order\n    tool: find_order\n    with: { id: x }\n';
/** A workflow whose second step has these lines. */
const second = (...lines) =>
  `${FIRST}  - id: next\n${lines.map((line) => `    ${line}\n`).join('')}  - id: later\n    sleep: 1s\n`;
const CHAT = 'chat:\n  state: { type: object, properties: { topic: { type: string }, asked: { type: integer } } }\n';
const ORDER = ['id', 'state', 'note', 'gift-wrap', 'lines'];

describe('completion', () => {
  test.each([
    ['enum values', 'tools/new.yaml', 'effect: ‸', ['read', 'write', 'destructive']],
    ['flags', 'tools/new.yaml', 'idempotent: t‸\n', ['true', 'false']],
    ['keys in braces that are not closed', 'tools/new.yaml', 'retry: { attempts: 2, ‸', ['delay', 'backoff', 'errors']],
    ['tools', NEW, second('tool: se‸'), ['find_order', 'old_send', 'send']],
    ['workflows', NEW, second('workflow: "‸'), ['all', 'new', 'ship']],
    ['live tools', EVALUATION, 'live: [f‸', ['find_order', 'old_send', 'send']],
    ['scores', EVALUATION, 'scores: [{ id: right, value: 1 }]\nrequire:\n  ‸', ['right']],
    [
      'what the cases expect',
      EVALUATION,
      'cases: [{ expected: { city: Lima } }]\nscores:\n  - id: a\n    value: ${{ case.expected.‸ }}',
      ['city'],
    ],
    ['models', 'agents/new.yaml', 'model: ‸', ['default', 'large']],
    ["an agent's tools", 'agents/new.yaml', 'tools: [send, f‸', ['find_order', 'old_send', 'send']],
    ['either form of an entry', 'agents/new.yaml', 'tools:\n  - ‸', ['find_order', 'old_send', 'send', 'tool', 'with']],
    ['arguments not yet given', NEW, second('tool: send', 'with:', '  via: sms', '  ‸'), ['urgent', 'to', 'sender']],
    ['arguments above the call', NEW, second('with:', '  sender:', '    n‸', 'tool: send'), ['name']],
    ["an argument's values", NEW, second('tool: send', 'with: { via: ‸ }'), ['mail', 'sms', 'true']],
    [
      'states',
      NEW,
      second('max: 2', 'states:', '  - { id: a, value: 1 }', '  - { id: b, value: 1, next: [{ to: ‸ }] }'),
      ['a', 'b'],
    ],
    ['siblings', NEW, second('parallel:', '  - { id: a, value: 1 }', '  - id: b', '    after: ‸'), ['a']],
    ['required fields', 'tools/new.yaml', 'input:\n  properties: { a: {}, b: {} }\n  required: [‸]', ['a', 'b']],
    ['files', 'tools/new.yaml', 'input:\n  $ref: ../schemas/‸', ['../schemas/order.yaml']],
    ['variables of an environment', 'tenon.yaml', 'vars: { a: 1, b: 2 }\nenvironments:\n  prod:\n    ‸', ['a', 'b']],
    [
      'fallbacks',
      'tenon.yaml',
      'models:\n  b: { provider: openai, model: m }\n  a:\n    provider: openai\n    model: m\n    fallback: ‸',
      ['b'],
    ],
    [
      "a model's environments",
      'tenon.yaml',
      'environments: { dev: {} }\nmodels:\n  a:\n    environments:\n      ‸',
      ['dev'],
    ],
    ["an agent's agents", 'agents/new.yaml', 'agents: [{ handoff: true, agent: c‸', ['clerk', 'new']],
    ['servers', 'tools/new.yaml', 'mcp:\n  server: ‸', ['files']],
    ["a trigger's event", NEW, `${FIRST}triggers:\n  - cron: "* * * * *"\n    key: \${{ event.‸`, ['time']],
    ['a model to mock', 'agents/clerk.test.yaml', '- name: a\n  mocks:\n    ‸', ['agent', 'send', 'model']],
    [
      'what a model may call',
      'agents/clerk.test.yaml',
      '- mocks:\n    model:\n      calls:\n        - name: ‸',
      ['send'],
    ],
    [
      'and with what',
      'agents/clerk.test.yaml',
      '- mocks:\n    model:\n      - calls:\n          - name: send\n            with: { ‸ }',
      ['urgent', 'to', 'via', 'sender'],
    ],
    ['steps to mock', TESTS, '- name: a\n  mocks:\n    ‸', ['order', 'tell']],
    [
      'steps inside a call',
      'workflows/all.test.yaml',
      '- name: a\n  expect:\n    ran: [one/‸]',
      ['one/order', 'one/tell'],
    ],
    ["a mock's fields", TESTS, '- name: a\n  mocks:\n    order:\n      output:\n        ‸', ORDER],
    ['the fields of a state', NEW, `${CHAT}  remember:\n    ‸\n${FIRST}`, ['topic', 'asked']],
    [
      "a message's steps",
      TESTS,
      '- name: a\n  messages:\n    - expect: {}\n    - text: a\n      expect:\n        ran: [‸]',
      ['order', 'tell'],
    ],
    ['steps in `remember`', NEW, `${CHAT}  remember:\n    topic: \${{ steps.order.‸\n${FIRST}`, ORDER],
    ['a conversation', NEW, CHAT + second('say: ${{ conversation.state.‸'), ['topic', 'asked']],
    ['nothing in a comment', NEW, second('tool: send # ‸'), []],
    ['nothing in plain text', NEW, second('value: steps.‸'), []],
    ['nothing after an expression', NEW, second('value: ${{ 1 }} steps.‸'), []],

    ['only the steps that have run', NEW, second('value: ${{ steps.‸ }}'), ['order']],
    ['fields, with no closing braces', NEW, second('value: ${{ steps.order.‸'), ORDER],
    ['fields, in the middle of a word', NEW, second('value: a ${{ steps.order.li‸nes.length }} b'), ORDER],
    ['fields, in a step that does nothing yet', NEW, second('if: steps.order.‸'), ORDER],
    ['fields, in a step with no id yet', NEW, `${FIRST}  - if: steps.order.‸`, ORDER],
    ['fields, before `max`', NEW, second('value: 1', 'repeat:', '  until: steps.order.‸'), ORDER],
    [
      'fields, before `to`',
      NEW,
      second('states:', '  - id: a', '    value: 1', '    next:', '      - if: steps.order.‸'),
      ORDER,
    ],
    [
      'fields, before `then`',
      'tenon.yaml',
      'policies:\n  - tools: send\n    if: input.‸',
      ['urgent', 'to', 'via', 'sender'],
    ],
    ['fields, after a negation', NEW, second('value: 1', 'if: !steps.order.‸'), ORDER],
    ['fields, in an open quote', NEW, second('value: "${{ steps.order.‸'), ORDER],
    ['fields, in an open conditional', NEW, second('value: ${{ true ? steps.order.‸'), ORDER],
    ['fields, after a colon that YAML trips on', NEW, second('value: ${{ true ? 1 : steps.order.‸ }}'), ORDER],
    ['fields, in an open template', NEW, second('value: ${{ [`a) ${steps.order.‸'), ORDER],
    ['fields, in a block of text', NEW, second('value: |', '  Dear 😀,', '  ${{ steps.order.‸', '  Bye'), ORDER],
    [
      'fields, while other lines are broken',
      NEW,
      `description: a: b\n${second('value: ${{ steps.order.‸', 'retr')}`,
      ORDER,
    ],
    [
      'fields, with CRLF and a BOM',
      NEW,
      `\uFEFF${second('value: 😀 ${{ steps.order.‸')}`.replaceAll('\n', '\r\n'),
      ORDER,
    ],
    ["a callback's item", NEW, second('value: ${{ steps.order.lines.map(line => line.‸'), ['sku']],
    ["a loop's item", NEW, second('for_each: ${{ steps.order.lines }}', 'value: ${{ item.‸ }}'), ['sku']],
    ['variables', NEW, second('value: ${{ vars.ré‸ }}'), ['limit', 'région']],
    ['the input', 'tools/new.yaml', 'input: { type: object, properties: { q: {} } }\nhttp:\n  url: ${{ input.‸', ['q']],
    [
      "a policy's caller",
      'tenon.yaml',
      'policies:\n  - { name: a, tools: send, then: deny, if: caller.‸ }',
      ['workflow', 'agent', 'rationale'],
    ],
    ['what a value can equal', NEW, second("check: steps.order.state == '‸"), ['open', 'paid']],
    ['in a text file', 'agents/clerk.md', 'Hello 😀\n${{ vars.‸\nBye', ['limit', 'région']],
  ])('%s', async (_name, file, text, expected) => {
    expect(await editor.labels(file, text)).toEqual(expected);
  });

  test.each([
    ['keys of an empty file', 'tools/new.yaml', '‸', ['description', 'handler'], ['steps']],
    ['keys beside others', 'tools/new.yaml', 'effect: read\nhan‸\ntimeout: 1s\n', ['handler'], ['effect', 'timeout']],
    ['keys of a new step', NEW, 'steps:\n  - ‸', ['id', 'tool', 'if'], ['with', 'next']],
    ['keys that have an effect', NEW, second('tool: send', '‸'), ['with', 'retry'], ['id', 'value', 'by', 'weight']],
    ['keys of a fallback', NEW, second('value: 1', 'fallback:', '  ‸'), ['errors', 'tool'], ['id']],
    ['keywords of a schema', 'schemas/order.yaml', 'properties:\n  a:\n    ‸', ['type', 'x-sensitive'], ['steps']],
    ['types of a schema', 'tools/new.yaml', 'input:\n  items:\n    type: ‸', ['string', 'null'], []],
    ['names', NEW, second('value: ${{ ‸ }}'), ['input', 'vars', 'steps', 'Math.max'], ['item', 'secrets']],
    ['functions', NEW, second('value: ${{ Math.‸'), ['max', 'round'], ['keys']],
    ['methods', NEW, second('value: ${{ steps.order.id.‸'), ['length', 'trim'], ['map']],
  ])('%s', async (_name, file, text, some, none) => {
    const labels = await editor.labels(file, text);
    expect(labels).toEqual(expect.arrayContaining(some));
    expect(labels.filter((label) => none.includes(label))).toEqual([]);
  });

  test.each([
    [['tool: send', 'ret‸'], 'retry', 'retry: '],
    [['tool: send', 'ret‸x: { attempts: 2 }'], 'retry', 'retry: { attempts: 2 }'],
    [['tool: send', 'with: { via: ‸ }'], 'true', 'with: { via: "true" }'],
    [['value: 😀 ${{ steps.order.li‸es }}'], 'lines', 'value: 😀 ${{ steps.order.lines }}'],
    [['value: ${{ steps.order.note.‸ }}'], 'text', 'value: ${{ steps.order.note?.text }}'],
    [
      ['if: steps.order.note != null', 'value: ${{ steps.order.note.‸ }}'],
      'text',
      'value: ${{ steps.order.note.text }}',
    ],
    [['value: ${{ steps.order.gi‸ }}'], 'gift-wrap', "value: ${{ steps.order['gift-wrap'] }}"],
  ])('%j takes %s', async (lines, label, line) => {
    expect(await editor.accept(NEW, second(...lines), label)).toBe(second(...lines.slice(0, -1), line));
  });

  test('items are described, and what is required comes first', async () => {
    const itemsAt = async (...lines) => (await editor.ask('completion', NEW, second(...lines))).result;
    const [first] = (await itemsAt('tool: send', 'with:', '  ‸')).sort((a, b) => a.sortText.localeCompare(b.sortText));
    expect(first).toMatchObject({
      label: 'to',
      detail: 'string',
      documentation: { value: expect.stringContaining('Who gets it.') },
    });
    expect((await itemsAt('‸')).find(({ label }) => label === 'sleep').documentation.value).toBe(
      'Waits this long, across restarts.',
    );
    expect((await itemsAt('tool: ‸')).filter(({ tags }) => tags).map(({ label }) => label)).toEqual(['old_send']);
  });
});

const SHIP = 'workflows/ship.yaml';

test.each([
  [
    SHIP,
    'tool: find‸_order',
    ['tool find_order (read)', 'input: { id: string }', '  state: "open" | "paid"', 'Finds an order. \\!\\[x\\]'],
  ],
  [SHIP, 'steps.order.i‸d', ['steps.order.id: string', 'number, \\*as printed\\*.']],
  [SHIP, 'id.tr‸im', ['trim(): string']],
  [SHIP, 'vars.li‸mit', ['vars.limit = 10', 'staging: 2']],
  [SHIP, 't‸o: ada', ['to: string', 'Who gets it.', 'email']],
  [SHIP, 'i‸f:', ['Skips the step unless this holds.']],
  [SHIP, 'id: or‸der', ['tool find_order']],
  ['agents/clerk.yaml', 'model: la‸rge', ['openai-compatible']],
  ['agents/clerk.md', 'vars.li‸mit', ['vars.limit = 10']],
])('hover in %s at %s', async (file, piece, parts) => {
  const text = await editor.hover(...editor.at(file, piece));
  for (const part of parts) expect(text).toContain(part);
});

test.each([
  [SHIP, 'tool: se‸nd', 'tools/send.yaml:1'],
  [SHIP, 'für ${{ steps.or‸der', 'workflows/ship.yaml:3 order'],
  [SHIP, 'vars.‸limit', 'tenon.yaml:2 limit'],
  [SHIP, 'steps.order.li‸nes', 'schemas/order.yaml:8 lines'],
  [SHIP, 'input.i‸d', 'workflows/ship.yaml:1 id'],
  [SHIP, 't‸o: ada', 'tools/send.yaml:6 to'],
  [TESTS, 'ran: [or‸der]', 'workflows/ship.yaml:3 order'],
  ['tools/find_order.yaml', './find_‸order.ts', 'tools/find_order.ts:1'],
  ['tools/find_order.yaml', '../sch‸emas', 'schemas/order.yaml:1'],
  ['tools/old_send.yaml', 'use: s‸end', 'tools/send.yaml:1'],
  ['agents/clerk.yaml', 'model: la‸rge', 'tenon.yaml:9 large'],
  ['agents/clerk.yaml', './cl‸erk.md', 'agents/clerk.md:1'],
])('the definition in %s at %s', async (file, piece, expected) => {
  expect(await editor.definition(...editor.at(file, piece))).toEqual([expected]);
});

test('a pointer, and a name in a file that does not parse, lead to their definitions', async () => {
  const pointer = 'input: { $ref: "../schemas/‸order.yaml#/properties/note" }';
  expect(await editor.definition('tools/new.yaml', pointer)).toEqual([
    expect.stringMatching(/^schemas\/order.yaml:6 /),
  ]);
  expect(await editor.definition(NEW, second('value: ${{ steps.or‸der }}', 'retry: [', 'x'))).toEqual([
    `${NEW}:2 order`,
  ]);
  expect(await editor.definition(NEW, second('tool: no‸ne'))).toEqual([]);
});

test("a fallback, a model's environment and an agent to call lead to their definitions", async () => {
  const settings = `environments: { dev: {} }
models:
  backup:
    provider: openai
    model: large
    environments:
      dev: { provider: google, model: small }
  main: { provider: openai, model: m, fallback: backup }
`;
  const atFallback = settings.replace('fallback: backup', 'fallback: back‸up');
  expect(await editor.definition('tenon.yaml', atFallback)).toEqual(['tenon.yaml:3 backup']);
  expect(await editor.hover('tenon.yaml', atFallback)).toContain("// dev: google 'small'");
  expect(await editor.references('tenon.yaml', settings.replace('backup:', 'back‸up:'))).toEqual([
    'tenon.yaml:8 backup',
  ]);
  expect(await editor.definition('tenon.yaml', settings.replace('  dev:', '  d‸ev:'))).toEqual(['tenon.yaml:1 dev']);
  expect(await editor.definition('agents/new.yaml', 'agents: [{ agent: cl‸erk, handoff: true }]')).toEqual([
    expect.stringMatching(/^agents\/clerk.yaml:1/),
  ]);
});

const SEND = [
  'agents/clerk.yaml:3 send',
  'tenon.yaml:12 send',
  'tools/old_send.yaml:1 send',
  'workflows/ship.yaml:10 send',
];
test.each([
  [SHIP, 'tool: se‸nd', SEND],
  ['tools/send.yaml', 'inp‸ut:', SEND],
  [SHIP, 'id: or‸der', [`${TESTS}:5 order`, `${TESTS}:7 order`, `${SHIP}:8 steps.order`, `${SHIP}:9 steps.order`]],
  [
    'tenon.yaml',
    'li‸mit: 10',
    ['agents/clerk.md:2 limit', 'tenon.yaml:6 limit', `${TESTS}:3 limit`, `${SHIP}:8 limit`],
  ],
  ['tenon.yaml', 'la‸rge: {', ['agents/clerk.yaml:1 large']],
  ['schemas/order.yaml', 'li‸nes:', ['schemas/order.yaml:2 lines', `${TESTS}:5 lines`, `${SHIP}:8 lines`]],
  ['schemas/order.yaml', 'ty‸pe: object', ['tools/find_order.yaml:4 ../schemas/order.yaml']],
  ['tools/find_order.ts', 'exp‸ort', ['tools/find_order.yaml:5 ./find_order.ts']],
])('the references in %s at %s', async (file, piece, expected) => {
  expect(await editor.references(...editor.at(file, piece))).toEqual(expected);
});

test('references include the declaration when asked to', async () => {
  const found = await editor.references(...editor.at('agents/clerk.yaml', 'la‸rge'), true);
  expect(found).toEqual(['agents/clerk.yaml:1 large', 'tenon.yaml:9 large']);
});

test.each([
  ['tool: fnd_order‸', 'tool: find_order'],
  ['slep‸: 1s', 'sleep: 1s'],
  ['value: "😀é\\t${{ steps.order.lnes‸ }}"', 'value: "😀é\\t${{ steps.order.lines }}"'],
  ["value: '${{ steps.order[''gift-wrp''] }}'‸", "value: '${{ steps.order[''gift-wrap''] }}'"],
  ['value: ${{ steps.ordr }}‸', 'value: ${{ steps.order }}'],
])('the quick fix of %s', async (wrong, right) => {
  const saved = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  expect(await editor.fixes(NEW, saved(second(wrong)))).toEqual([saved(second(right))]);
});

test('no quick fix is offered where the finding stands only near what is wrong', async () => {
  expect(await editor.fixes('tools/new.yaml', 'http: { url: "https://example.com/" }\ninput:\n  type:‸\n')).toEqual([]);
});

test('no request fails, wherever the cursor is in whatever is left of a file', async () => {
  const noise = fc.constantFrom(
    '',
    '${{ ',
    '"',
    '[',
    ': ',
    '\n- ',
    '\t',
    '\0',
    '\ud83d',
    '*a',
    '__proto__: ',
    'constructor.',
    '<<: ',
  );
  const method = fc.constantFrom('completion', 'hover', 'definition', 'references', 'codeAction');
  const file = fc.constantFrom(...Object.keys(SHOP).filter((name) => name.endsWith('.yaml')));
  const property = fc.asyncProperty(method, file, fc.nat(), fc.nat(30), noise, async (asked, name, at, cut, typed) => {
    const [text, start] = [SHOP[name], at % SHOP[name].length];
    await editor.ask(asked, name, text.slice(0, start) + typed + CURSOR + text.slice(start + cut), { context: {} });
    expect(editor.client.logged).toEqual([]);
  });
  await fc.assert(property, { seed: 7, numRuns: 200, endOnFailure: true });
});
