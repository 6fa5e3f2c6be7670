import { beforeAll, expect, test } from 'vitest';
import { act, place, releaseOf, step } from '../../support/runtime.ts';

/** Forty steps that each hold the one before twice: tiny in memory, and a million million items as text. */
const doubling = (double) => [
  { id: 's0', value: '${{ input }}' },
  ...Array.from({ length: 40 }, (_, at) => ({ id: `s${at + 1}`, ...double(`\${{ steps.s${at} }}`, at) })),
];
const byList = doubling((last) => ({ value: [last, last] }));
const byLoop = doubling((last) => ({ for_each: [1, 2], value: last }));
const byParallel = doubling((last, at) => ({ parallel: ['a', 'b'].map((id) => ({ id: id + at, value: last })) }));
const LAST = '${{ steps.s40 }}';
const TOO_LARGE = {
  list: byList,
  loop: byLoop,
  parallel: byParallel,
  argument: [...byLoop, { id: 'use', tool: 'read', with: { name: LAST } }],
  expected: [...byLoop, { id: 'use', value: LAST, expect: { type: 'array' } }],
  subject: [...byLoop, { id: 'use', by: LAST, split: ['a', 'b'].map((id) => ({ id, weight: 50, value: 1 })) }],
  result: [{ id: 'a', ...act('a', { pad: 200_000 }, 'read') }],
};

let release = '';
beforeAll(async () => {
  release = await releaseOf(
    {
      ...TOO_LARGE,
      unread: { steps: byLoop, result: '${{ steps.s40.length }}' },
      endless: [step('a', { undo: act('undo-a') }), { id: 'spin', repeat: { max: 1_000_000 }, value: 1 }],
    },
    { 'tenon.yaml': { limits: { steps: 6000, value_bytes: 100_000 } } },
  );
});

test.each(Object.keys(TOO_LARGE))('a value past the limit fails its run: %s', async (name) => {
  const { code, json } = await place(release).call('run', name);
  expect([code, json.error.code]).toEqual([1, 'limit']);
  expect(json.error.message).toMatch(/100,?000/);
});

test('shared parts that nothing reads whole do no harm, and the timeline keeps only their start', async () => {
  const tenon = await place(release).open();
  const run = await tenon.run('unread', { 'a"b': [1, null] });
  expect(run.output).toBe(2);
  const entry = (await tenon.timeline(run.id)).at(-1);
  expect(entry).toMatchObject({ path: 's40[1]', clipped: true });
  expect(entry.result).toHaveLength(1024);
  expect(entry.result).toContain(`${'['.repeat(39)}{"a\\"b":[1,null]},{"a\\"b":[1,null]}],[{`);
});

test('an input past the limit is refused, and starts no run', async () => {
  const tenon = await place(release).open();
  await expect(tenon.run('unread', 'x'.repeat(100_000))).rejects.toMatchObject({ reason: 'too-large' });
  expect(await tenon.runs()).toEqual([]);
});

test('a run past its steps fails, and is still undone', async () => {
  const here = place(release);
  const { error } = (await here.call('run', 'endless')).json;
  expect(error).toMatchObject({ code: 'limit', message: expect.stringContaining('more than 6000 steps') });
  expect(here.names()).toEqual(['a', 'undo-a']);
});
