import { expect, test } from 'vitest';
import { folder, tenonProcess } from '../support/command.ts';
import { releaseOf } from '../support/runtime.ts';

test("without Temporal's worker package, the message says how to install it", async () => {
  const args = ['worker', await releaseOf({}), '--temporal', ''];
  expect(await tenonProcess(folder(), args, { env: { NODE_PATH: '' } })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/needs @temporalio\/worker.*\n {2}npm install .*@temporalio\/worker@\d/),
  });
});

test('what cannot go with --temporal is refused', async () => {
  for (const args of [['runs', '--state', 'here'], ['serve', '--watch'], ['prune']]) {
    const { code, stderr } = await tenonProcess(folder(), [...args, '--temporal', '']);
    expect({ code, stderr }).toMatchObject({ code: 2, stderr: expect.stringContaining('--temporal') });
  }
});
