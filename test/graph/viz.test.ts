import { join } from 'node:path';
import { expect, test } from 'vitest';
import { catalog, ROOT, tenon } from '../support/command.ts';

const SHOP = join(ROOT, 'test/fixtures/graphs');
const graph = async (kind, name, cwd = SHOP) => (await tenon(cwd, ['viz', kind, name, '--json'])).json;
const ways = ({ edges }) => edges.map(({ from, to, label }) => `${from} > ${to}${label ? `: ${label}` : ''}`);
const said = ({ nodes }, id) => nodes.find((node) => node.id === id).details.map(({ key, text }) => `${key} ${text}`);

test('shows every modifier, and each way that a run can take', async () => {
  const order = await graph('workflow', 'order');
  expect(ways(order)).toEqual([
    '#start > sane',
    'sane > reserve',
    'reserve > reserve.undo: undo',
    'reserve > charge',
    'charge > charge.fallback: on timeout, http_503',
    'charge.fallback > charge.fallback.fallback: on error',
    'charge > charge.undo: undo',
    'charge > review',
    'charge.fallback > review',
    'review#fork > large: 1. if input.total > 1000',
    'review#fork > tiny: 2. if input.total < 1',
    'review#fork > usual: otherwise',
    'review > carrier',
    'carrier#fork > post: 66.67%',
    'carrier#fork > courier: 33.33%',
    'carrier#fork > drone: 0%',
    'carrier > ship',
    'pack > pack.fallback: on error',
    'ship#fork > label',
    'ship#fork > pack',
    'label > hand_over',
    'pack > hand_over',
    'pack.fallback > hand_over',
    'ship > track',
    'track > #finally: however it ends',
    '#finally > #end',
  ]);
  expect(['sane', 'reserve', 'charge', 'large', 'drone', 'ship', 'track'].map((id) => said(order, id))).toEqual([
    ['check input.total > 0', 'code empty_order'],
    ['tool call_api', 'for each item of input.items, 4 at a time', 'lock stock-{item}'],
    ['tool call_api', 'retry 3 attempts, delay 2s ×2', 'timeout 30s'],
    ['approval by finance', 'asks Ship order {input.id}?', 'timeout 2d'],
    ['tool call_api', 'enabled false'],
    ['if steps.charge.ok'],
    ['tool call_api', 'repeat until steps.track.ok, at most 20 times'],
  ]);
  expect(order.nodes.find((node) => node.step === 'log')).toMatchObject({ parent: '#finally', kind: 'tool' });
});

test("draws a state's transitions once, also where it has a fallback", async () => {
  expect(ways(await graph('workflow', 'ticket'))).toEqual(
    expect.arrayContaining([
      'life#fork > triage',
      'work > work: 1. if !steps.work.ok && visits.work < 3',
      'escalate > work',
      'confirm > confirm#merge',
      'confirm.fallback > confirm#merge',
      'confirm#merge > closed: otherwise',
      'closed > life#end',
    ]),
  );
});

test('shows a tool with all that calls it', async () => {
  const tool = await graph('tools', 'call_api');
  expect(said(tool, 'tool:call_api')).toEqual(expect.arrayContaining(['effect write, idempotent', 'rate 10 in 1s']));
  expect(ways(tool)).toEqual(
    expect.arrayContaining([
      'skill:refund > tool:call_api: pay_back',
      'workflow:order > skill:refund: charge.undo',
      'workflow:ticket > tool:call_api: triage, work',
      'workflow:审批 > tool:call_api: 通知申请人',
    ]),
  );
});

test('names and text stay text', async () => {
  const hostile = '"]) `x` <script>alert(1)</script>\nend\n%%{init}%% $$a$$ fa:fa-x direction LR \u0001\u202e #35;';
  const steps = [
    { id: 'end', sleep: '1s', message: hostile },
    { id: 'constructor', value: 1 },
  ];
  const cwd = catalog({ 'workflows/odd.yaml': { description: hostile, steps } });
  const [mermaid, svg] = await Promise.all(
    [[], ['--format', 'svg']].map(async (more) => (await tenon(cwd, ['viz', 'workflow', 'odd', ...more])).stdout),
  );
  expect(mermaid.split('\n')[2]).toBe(
    '  n1{{"<b>end</b><br>sleep 1s<br>message #34;#93;) #96;x#96; #60;script#62;alert(1)#60;/script#62; end ' +
      '#37;#37;#123;init#125;#37;#37; #36;#8288;#36;a#36;#8288;#36; fa#58;#8288;fa-x direction#32;LR #35;35#59;"}}',
  );
  expect(svg.match(/data-step="\w+"/g)).toEqual(['data-step="end"', 'data-step="constructor"']);
  expect(svg).toContain('&#60;script&#62;');
  for (const raw of ['<script', '\u0001', '\u202e']) expect(svg).not.toContain(raw);
});

test('refuses what it cannot draw, with the cause', async () => {
  const steps = Array.from({ length: 1000 }, (_, index) => ({ id: `s${index}`, value: 1 }));
  const states = steps.slice(0, 300).map((step, index) => ({ ...step, next: [{ to: `s${(index + 1) % 300}` }] }));
  const cwd = catalog({
    'workflows/long.yaml': { steps },
    'workflows/ring.yaml': { steps: [{ id: 'all', max: 9, states }] },
  });
  for (const [args, cause] of [
    [['lung'], 'Did you mean workflow long?'],
    [['long', '--json', '--format', 'svg'], 'exclude each other'],
    [['long', '--format', 'svg'], '1002 nodes in workflow long'],
    [['ring', '--format', 'svg'], '301 edges in the step all'],
  ]) {
    const refused = { code: 2, stdout: '', stderr: expect.stringContaining(cause) };
    expect(await tenon(cwd, ['viz', 'workflow', ...args])).toMatchObject(refused);
  }
});

test('the kind may be left out, as in `run`', async () => {
  const [drawn, described] = await Promise.all(
    ['viz', 'describe'].map((command) => tenon(SHOP, [command, 'order', '--json'])),
  );
  expect(drawn.json).toEqual(await graph('workflow', 'order'));
  expect(described.json).toMatchObject({ kind: 'workflow', name: 'order' });
});
