import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEdits, variablesOf } from '../../../src/gitops/proposals/edits.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';

const FLOW = { kind: 'workflow', name: 'w' };
const order = (...ids) => ({ ...FLOW, order: ids });
const set = (step, field, text) => ({ ...FLOW, step, field, text });
const attempt = (path, text, edits) => applyEdits(memoryTree({ [path]: text }), edits);

function edited(text, ...edits) {
  const { changes, rejected } = attempt('variable' in edits[0] ? 'tenon.yaml' : 'workflows/w.yaml', text, edits);
  expect(rejected).toEqual([]);
  return changes[0]?.after ?? text;
}

const STEPS = {
  a: '  # About a.\n  - id: a # first\n    value: 1\n    # timeout: 5s',
  b: '  - id: b\n    value: |\n      # not a comment\n      text',
  c: '  # About c,\n  # at length.\n  - { id: c, value: "x" } # third',
  d: '# At the margin.\n  - id: d\n    parallel:\n      # About e.\n      - id: e\n        value: 2\n\n    # After a gap.',
};
const fileOf = ([one, two, three, four]) =>
  `# Top.\nsteps: # all\n${STEPS[one]}\n\n${STEPS[two]}\n${STEPS[three]}\n\n  # A heading.\n\n${STEPS[four]}\n# The end.\nresult: 1\n`;

test('in any order, a step takes its comments along and the gaps stay, with CRLF and a BOM too', () => {
  const ids = fc.shuffledSubarray(Object.keys(STEPS), { minLength: 4 });
  const saved = fc.constantFrom(
    (text) => text,
    (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  );
  fc.assert(
    fc.property(ids, ids, saved, (from, to, as) => {
      expect(edited(as(fileOf(from)), order(...to))).toBe(as(fileOf(to)));
    }),
    { seed: 7, numRuns: 60 },
  );
});

test.each([
  [
    'a file without a last line end',
    'steps:\n- id: a\n  value: 1\n- id: b\n  value: 2',
    'steps:\n- id: b\n  value: 2\n- id: a\n  value: 1',
  ],
  [
    'a list on one line',
    'steps: [{ id: a, value: 1 }, { id: b, value: 2 }] # both\n',
    'steps: [{ id: b, value: 2 }, { id: a, value: 1 }] # both\n',
  ],
  [
    'a list in brackets, a step to a line',
    'steps: [\n  # A.\n  { id: a, value: 1 }, # one\n  { id: b, value: 2 } # two\n]\n',
    'steps: [\n  { id: b, value: 2 }, # two\n  # A.\n  { id: a, value: 1 } # one\n]\n',
  ],
  [
    'an anchor that would come after its alias',
    'steps:\n  - id: a\n    value: &v\n      n: 1 # one\n  - id: b\n    steps:\n      - id: c\n        value: *v\n',
    'steps:\n  - id: b\n    steps:\n      - id: c\n        value: &v\n          n: 1 # one\n  - id: a\n    value: *v\n',
  ],
  [
    'an anchor that is merged',
    'steps:\n  - id: a\n    value: &v { n: 1 }\n  - id: b\n    value:\n      <<: *v\n      m: 2\n',
    'steps:\n  - id: b\n    value:\n      <<: &v { n: 1 }\n      m: 2\n  - id: a\n    value: *v\n',
  ],
  [
    'anchors whose aliases are in brackets',
    'steps:\n  - id: a\n    value: &v\n      n: &n ${{ 1 }} # one\n  - { id: b, value: [*v, *n] }\n',
    "steps:\n  - { id: b, value: [{ n: '${{ 1 }}' }, '${{ 1 }}'] }\n  - id: a\n    value: &v\n      n: &n ${{ 1 }} # one\n",
  ],
])('reordering %s', (_, before, after) => {
  expect(edited(before, order('b', 'a'))).toBe(after);
});

test('fields are set, added and removed where a person would write them', () => {
  const before = `steps:
  - id: a
    if: "input.n > 1" # why
    tool: t
    timeout: &t 5s
    fallback:
      # Second best.
      tool: u
      with: { n: 1, m: 2 }
  - id: s
    split:
      - { id: x, weight: 90, value: 1, timeout: *t }
  - id: m
    states:
      - id: one
        check: >
          input.ok
        timeout: 1s
        next:
          - to: one
`;
  const after = edited(
    before,
    set('a', 'if', '!input.ok'),
    set('a', 'timeout', '1m'),
    set('a', 'fallback', 'tool: v\nwith:\n  n: 3\n  m: 2'),
    set('x', 'weight', '50'),
    set('s', 'enabled', 'false'),
    set('s', 'if', 'a ? b : c'),
    set('s', 'fallback', 'value: none'),
    set('one', 'check', 'input.fine'),
    set('one', 'timeout', ''),
    set('one', 'next.0.if', 'true'),
  );
  expect(after).toBe(`steps:
  - id: a
    if: "!input.ok" # why
    tool: t
    timeout: &t 1m
    fallback:
      # Second best.
      tool: v
      with: { n: 3, m: 2 }
  - id: s
    enabled: false
    if: 'a ? b : c'
    split:
      - { id: x, weight: 50, value: 1, timeout: 5s }
    fallback:
      value: none
  - id: m
    states:
      - id: one
        check: input.fine
        next:
          - to: one
            if: 'true'
`);
});

test('a variable keeps the comments of the parts that stay', () => {
  const before = `vars:
  __proto__: 1 # odd
  unset:
  answer: "no"
  jobs:
    - id: a # first
      n: 1
    # The second.
    - id: b
      n: 2
environments:
  staging: { answer: 'yes' }
`;
  const variables = variablesOf(memoryTree({ 'tenon.yaml': before }));
  expect(edited(before, ...variables)).toBe(before);
  const after = edited(
    before,
    { variable: '__proto__', text: '[1, 2]' },
    { variable: 'unset', text: '5' },
    { variable: 'jobs', text: '- { id: a, n: 1 }\n- { id: b, n: 3 }\n- { id: c, n: 4 }' },
    { variable: 'answer', environment: 'staging', text: 'größer' },
  );
  const wanted = before.replace('1 # odd', '[1, 2] # odd').replace('unset:', 'unset: 5').replace('yes', 'größer');
  expect(after).toBe(wanted.replace('n: 2', 'n: 3\n    - id: c\n      n: 4'));
});

test('an edit that cannot be made says why, and the others stand', () => {
  const { changes, rejected } = attempt('workflows/w.yaml', 'steps: [{ id: a, value: 1 }, { id: b, value: 2 }]', [
    set('a', 'value', '2'),
    set('a', 'fallback', 'value: [1'),
    set('a', 'fallback', 'value: 1 # why'),
    set('gone', 'if', 'true'),
    order('a', 'a'),
    { ...order('a'), name: 'other' },
    set('b', 'timeout', '5s'),
  ]);
  expect(rejected.map(({ message }) => message)).toEqual([
    'Of step `a`, these can be edited: enabled, if, timeout, fallback.',
    expect.stringContaining('not closed'),
    expect.stringContaining('A comment cannot be added'),
    'workflows/w.yaml has no step `gone`.',
    'The new order must name each step of the list of `a` once: a, b.',
    'The commit has no workflow `other`.',
  ]);
  expect(changes[0].after).toBe('steps: [{ id: a, value: 1 }, { id: b, value: 2, timeout: 5s }]');
});

test('a file in another encoding is left alone', () => {
  const bytes = Buffer.from('steps: [{ id: a, value: é }]', 'latin1');
  const { changes, rejected } = attempt('workflows/w.yaml', bytes, [set('a', 'timeout', '5s')]);
  expect([changes, rejected[0].message]).toEqual([[], expect.stringContaining('UTF-8')]);
});

const BLOCK = `vars:
  hosts: # all of them
    # About a.
    - a # first
    # About b.
    - "b" # second
      # More on b.
    - c # third
  next: 1
`;
const BRACKETS =
  'vars:\n  hosts: [ # all of them\n    # About a.\n    a, # first\n    b, # second\n    c # third\n  ]\n';
const RECORDS =
  'vars:\n  hosts:\n    # On leave.\n    - role: x # why\n      who: ann\n      n: 1 # few\n    - { role: x, who: bob } # new\n';

test.each([
  ['the first is replaced', BLOCK, '[z, b, c]', BLOCK.replace('# About a.\n    - a # first', '- z')],
  ['one is replaced', BLOCK, '[a, z, c]', BLOCK.replace(/# About b.*on b\./s, '- "z"')],
  ['one is removed', BLOCK, '[a, c]', BLOCK.replace(/# About b.*on b\.\n {4}/s, '')],
  ['one is put first', BLOCK, '[z, a, b, c]', BLOCK.replace('# About a.', '- z\n    # About a.')],
  ['two trade places', BLOCK, '[b, a, c]', BLOCK.replace(/( {4}# About a.*first\n)(.*on b\.\n)/s, '$2$1')],
  ['all are removed', BLOCK, '[]', 'vars:\n  # all of them\n  hosts: []\n  next: 1\n'],
  ['one in brackets is replaced', BRACKETS, '[a, z, c]', BRACKETS.replace('b, # second', 'z,')],
  ['one in brackets is removed', BRACKETS, '[b, c]', BRACKETS.replace(/# About a.*first\n {4}/s, '')],
  ['one in brackets is added', BRACKETS, '[a, b, c, z]', BRACKETS.replace('c # third', 'c, # third\n    z')],
  [
    'a mapping is edited and moved',
    RECORDS,
    '[{ role: x, who: bob }, { role: x, who: ann, n: 2 }]',
    RECORDS.replace(/( {4}# On leave.*few\n)(.*)/s, '$2$1').replace('n: 1', 'n: 2'),
  ],
  [
    'a mapping is replaced',
    RECORDS,
    '[{ role: x, who: eve, n: 1 }, { role: x, who: bob }]',
    'vars:\n  hosts:\n    - role: x\n      who: eve\n      n: 1\n    - { role: x, who: bob } # new\n',
  ],
  [
    'a key is replaced',
    'vars:\n  hosts:\n    # On leave.\n    ann: 1 # few\n    bob: 2 # many\n',
    '{ eve: 1, bob: 2 }',
    'vars:\n  hosts:\n    bob: 2 # many\n    eve: 1\n',
  ],
])('comments stay with their own item when %s', (_, before, text, after) => {
  for (const as of [(one) => one, (one) => one.replaceAll('\n', '\r\n')])
    expect(edited(as(before), { variable: 'hosts', text })).toBe(as(after));
});

test('whatever a list becomes, each item that stays has its own comments and no others', () => {
  const names = fc.shuffledSubarray([...'abcdef'], { minLength: 1 });
  const layouts = fc.constantFrom(
    (items) => `\n${items.map((one) => `    # above ${one}\n    - ${one} # beside ${one}\n`).join('')}`,
    (items) => `\n${items.map((one) => `  # above ${one}\n  - id: ${one} # beside ${one}\n`).join('\n')}`,
    (items) => ` [\n${items.map((one) => `    # above ${one}\n    ${one}, # beside ${one}\n`).join('')}  ]\n`,
  );
  const property = fc.property(names, names, layouts, (from, to, layout) => {
    const before = `vars:\n  hosts:${layout(from)}  next: 1\n`;
    const text = JSON.stringify(before.includes('id:') ? to.map((id) => ({ id })) : to);
    const after = edited(before, { variable: 'hosts', text });
    const staying = to.filter((one) => from.includes(one));
    expect([...after.matchAll(/# above (\w)\n[ -]*(?:id: )?\1,? # beside \1\n/g)].map(([, one]) => one)).toEqual(
      staying,
    );
    expect(after.split('#')).toHaveLength(1 + 2 * staying.length);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});
