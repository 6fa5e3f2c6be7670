import { expect, test } from 'vitest';
import { sweep } from '../bench/executions/sweep.ts';
import { Execution } from '../src/engine/execution.ts';

test('generated catalogs break no rule, with a crash, a cancellation, a failure and a stall at every point', async () => {
  const { broken, catalogs } = await sweep(1, 6_000);
  expect(broken).toEqual([]);
  expect(catalogs).toBeGreaterThan(50);
});

test('the rules catch the faults of journal format 1, whose interpreter doubled writes and shared locks', async () => {
  const { broken } = await sweep(1, 6_000, (start) => new Execution({ ...start, isFormat1: true }));
  expect(broken.map(({ rule }) => rule)).toEqual(
    expect.arrayContaining(['doubled', 'lost', 'finally', 'lock', 'untracked', 'hang', 'cancel']),
  );
});
