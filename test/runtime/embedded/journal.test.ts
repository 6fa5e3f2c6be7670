import { expect, test } from 'vitest';
import { act, place, releaseOf } from '../../support/runtime.ts';

test('large results among small ones come back whole and in order, in a replay and in the timeline', async () => {
  const sizes = [1, 70_000, 2, 200_000, 3];
  const release = await releaseOf({
    mixed: {
      input: { type: 'object', required: ['folder'], properties: { folder: { type: 'string' } } },
      steps: [
        { id: 'each', for_each: sizes, ...act('a', { pad: '${{ item }}', folder: '${{ input.folder }}' }, 'read') },
        { id: 'ask', approval: {} },
      ],
      result: '${{ steps.each }}',
    },
  });
  const here = place(release);
  const tenon = await here.open();
  const { id, waiting } = await tenon.run('mixed', { folder: here.cwd });
  const { output } = await tenon.approve(waiting[0].id);
  expect(output.map(({ pad }) => pad.length)).toEqual(sizes);
  expect(here.names()).toHaveLength(sizes.length);
  const results = (await tenon.timeline(id)).flatMap((entry) => entry.result?.pad?.length ?? []);
  expect(results.sort()).toEqual(sizes.toSorted());
});
