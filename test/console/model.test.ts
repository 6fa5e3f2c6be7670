import { expect, test } from 'vitest';
import { initialDraft, parseDraft } from '../../src/console/form/draft.ts';
import { describeFieldType, fieldShapeOf } from '../../src/console/form/shape.ts';
import { TimelineSpans } from '../../src/console/runs/trace.ts';

function sent(schema, given?) {
  const [shape, problems] = [fieldShapeOf(schema), new Map()];
  return {
    value: parseDraft(initialDraft(shape, true, given), shape, true, [], problems),
    problems: [...problems.keys()],
  };
}

test('an untouched form sends defaults and nulls, leaves out what is optional, and names what is missing', () => {
  const properties = {
    note: { anyOf: [{ type: 'string' }, { type: 'null' }] },
    level: { $ref: '#/$defs/level', default: 2 },
    tags: { type: 'array', items: { type: 'string' }, default: ['a'] },
    place: { type: 'object', required: ['city'], properties: { city: { type: 'string' } } },
    sure: { type: 'boolean' },
    constructor: { type: 'string' },
  };
  const schema = { properties, required: ['note', 'sure'], $defs: { level: { enum: [1, 2, '2'] } } };
  expect(sent(schema)).toEqual({ value: { note: null, level: 2, tags: ['a'] }, problems: ['sure'] });
  expect(sent(schema, { sure: false, level: '2', place: {} })).toMatchObject({
    value: { sure: false, level: '2' },
    problems: ['place.city'],
  });
  const types = fieldShapeOf(schema).members.map(({ shape }) => describeFieldType(shape));
  expect(types).toEqual(['string or null', '1 | 2 | "2"', 'list of string', 'object', 'boolean', 'string']);
});

test('a schema that contains itself, however often, makes a form', () => {
  const properties = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`p${index}`, { $ref: '#' }]));
  const value = { p0: { p0: { p0: { p1: {} } } } };
  expect(sent({ type: 'object', properties }, value)).toEqual({ value, problems: [] });
});

function traceOf(...entries) {
  const trace = new TimelineSpans();
  for (const [path, type, attempt] of entries) {
    trace.add({ at: '2027-01-01T00:00:00Z', step: path.replace(/\[\d+\]/, ''), path, depth: 0, type, attempt });
  }
  return trace;
}

test('attempts share a span, a retry further out makes a new one, and the latest decides the state', () => {
  const trace = traceOf(
    ['group', 'waiting'],
    ['group', 'started', 1],
    ['inner', 'started', 1],
    ['inner', 'failed'],
    ['group', 'failed'],
    ['group', 'retrying', 2],
    ['group', 'started', 2],
    ['inner', 'started', 1],
    ['inner', 'completed'],
  );
  const spans = trace.spans.map(({ path, attempts, outcome }) => `${path} ${attempts} ${outcome ?? 'open'}`);
  expect(spans).toEqual(['group 2 open', 'inner 1 failed', 'inner 1 completed']);
  expect(Object.fromEntries(trace.states('running'))).toEqual({ group: 'running', inner: 'completed' });
});

test('one failed item marks its step as failed, whatever ends after it', () => {
  const trace = traceOf(['a[0]', 'started', 1], ['a[1]', 'started', 1], ['a[0]', 'failed'], ['a[1]', 'completed']);
  expect(trace.states('failed').get('a')).toBe('failed');
});
