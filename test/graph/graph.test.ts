import fc from 'fast-check';
import { expect, test } from 'vitest';
import { graphOf, toMermaid, withRemovedSteps } from '../../src/graph/index.ts';
import { layoutOf } from '../../src/graph/layout.ts';

const literal = (value) => ({ t: 'literal', value });
const step = (id, more = {}) => ({ id, action: { kind: 'value', value: literal(1) }, ...more });
const group = (id, kind, steps) => ({ id, action: { kind, steps, max: 9 } });
const graph = (steps) => graphOf({ kind: 'workflow', name: 'w', body: { steps } });

test('nothing follows a return that is certain', () => {
  const leave = (id, more) => ({ id, action: { kind: 'return', value: literal(1) }, ...more });
  const ends = (...arms) => graph([group('pick', 'switch', arms)]).nodes.some((node) => node.id === '#end');
  expect(ends(leave('a', { if: literal(true) }), leave('b'))).toBe(false);
  expect(ends(leave('a', { if: literal(true) }))).toBe(true);
  expect(ends(leave('a', { if: literal(true) }), step('b'))).toBe(true);
});

test('a change is drawn with its removed steps where they were', () => {
  const before = graph([step('a'), group('gone', 'parallel', [step('x')]), group('flat', 'steps', [step('y')])]);
  const both = withRemovedSteps(graph([step('a'), step('flat'), step('b')]), before);
  const parents = Object.fromEntries(both.nodes.map((node) => [node.id, node.parent]));
  expect(parents).toMatchObject({ gone: undefined, x: 'gone', y: undefined });
  const lost = both.edges.filter((edge) => edge.kind === 'removed').map(({ from, to }) => `${from} > ${to}`);
  expect(lost).toEqual(['a > gone', 'gone#fork > x', 'gone > flat']);
  const text = toMermaid(both, new Map(Object.entries({ b: 'added', flat: 'changed', gone: 'removed' })));
  expect(text).toContain('<b>gone</b> · parallel <i>(removed)</i>');
  expect(text).toMatch(/class n2 changedNode\n.*\n {2}class n3 addedNode/);
});

test('Mermaid gets the links of inner groups first, as its layout needs', () => {
  const inner = group('inner', 'steps', [step('b'), step('c')]);
  const text = toMermaid(graph([group('outer', 'steps', [step('a'), inner])]));
  expect(text.match(/n\d --> n\d/g)).toEqual(['n4 --> n5', 'n2 --> n3', 'n0 --> n1', 'n1 --> n6']);
});

test("Mermaid's limits are kept, and so is what is marked", () => {
  const message = literal('<'.repeat(200));
  for (const [size, more, maxLength] of [
    [2000, {}],
    [100, { message }],
    [100, {}, 1000],
  ]) {
    const steps = Array.from({ length: size }, (_, index) => step(`s${index}`, more));
    const text = toMermaid(graph([group('all', 'steps', steps)]), new Map([['s90', 'changed']]), maxLength);
    expect(text.length).toBeLessThanOrEqual(maxLength ?? 50_000);
    expect(text.match(/-->/g).length).toBeLessThanOrEqual(500);
    for (const id of ['s89', 's90', 's91']) expect(text).toContain(`<b>${id}</b>`);
    const hidden = [...text.matchAll(/(\d+) not shown/g)].reduce((sum, [, count]) => sum + Number(count), 0);
    expect(hidden + text.match(/<b>s\d/g).length).toBe(size);
  }
});

const { shape } = fc.letrec((tie) => ({
  shape: fc.record({
    kind: fc.constantFrom('steps', 'parallel', 'switch', 'split', 'states'),
    inside: fc.oneof({ maxDepth: 2 }, fc.constant([]), fc.array(tie('shape'), { minLength: 1, maxLength: 5 })),
    links: fc.array(fc.nat(), { maxLength: 3 }),
    words: fc.nat(30),
    fallback: fc.boolean(),
    undo: fc.boolean(),
  }),
}));

function stepOf({ kind, inside, words, fallback, undo }, id) {
  const steps = inside.map((inner, index) => {
    const sibling = (number, count) => `${id}_${number % count}`;
    const next = inner.links.map((to) => ({ if: literal('ab '.repeat(to % 20)), to: sibling(to, inside.length) }));
    const after = [...new Set(inner.links.map((to) => sibling(to, index)))];
    return { ...stepOf(inner, `${id}_${index}`), ...(next.length > 0 && { next, ...(index > 0 && { after }) }) };
  });
  return {
    ...(steps.length > 0 ? group(id, kind, steps) : step(id)),
    message: literal('字 ab'.repeat(words)),
    ...(fallback && { fallback: { step: step(`${id}.fallback`) } }),
    ...(undo && { undo: step(`${id}.undo`) }),
  };
}

const within = (box, { x, y }, slack) =>
  x >= box.x - slack && x <= box.x + box.width + slack && y >= box.y - slack && y <= box.y + box.height + slack;
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

test('in a layout nothing overlaps or leaves its group, and edges join their nodes without crossing others', () => {
  const property = fc.property(fc.array(shape, { minLength: 1, maxLength: 3 }), (shapes) => {
    const { nodes, edges, width, height } = layoutOf(graph(shapes.map((one, index) => stepOf(one, `s${index}`))));
    const byId = new Map(nodes.map((node) => [node.id, node]));
    const labels = edges.flatMap(({ caption, from }) => (caption ? { ...caption, parent: byId.get(from).parent } : []));
    const boxes = [...nodes, ...labels];
    for (const box of boxes) {
      const around = byId.get(box.parent) ?? { x: 0, y: 0, width, height };
      const corner = { x: box.x + box.width, y: box.y + box.height };
      expect(within(around, box, 0.5) && within(around, corner, 0.5)).toBe(true);
      expect(boxes.filter((other) => other.parent === box.parent && overlap(box, other))).toEqual([box]);
    }
    for (const { from, to, curve } of edges) {
      expect(within(byId.get(from), curve[0], 0.5) && within(byId.get(to), curve.at(-1), 0.5)).toBe(true);
      const siblings = nodes.filter((node) => node.parent === byId.get(from).parent);
      const middles = curve.slice(1).map(({ x, y }, at) => ({ x: (x + curve[at].x) / 2, y: (y + curve[at].y) / 2 }));
      expect(siblings.filter((node) => middles.some((point) => within(node, point, -1)))).toEqual([]);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 30, endOnFailure: true });
});
