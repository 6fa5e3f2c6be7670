// How often a rollout errs, in seeded simulations that ask for a decision after every run.
import { describe, expect, test } from 'vitest';
import { Random } from '../../../../bench/changes/catalog.ts';
import { RolloutTally } from '../../../../src/runtime/core/rollout/tally.ts';

const SIMULATIONS = 1_000;
const candidateOf = (runs) => ({ release: 'new', rollout: { runs, until: '2100-01-01T00:00:00Z' } });
const runOf = (id, release, user) => ({ id: String(id), release, actor: 'app', user, started_at: 0 });
const ended = (hasFailed) => ({ status: hasFailed ? 'failed' : 'completed', ended_at: 1 });

/** Gives the share of rollouts that were withdrawn. `draw` makes the function that gives one rollout's next run. */
function withdrawnShare(runs, draw) {
  let withdrawn = 0;
  for (let seed = 1; seed <= SIMULATIONS; seed++) {
    const random = new Random(seed);
    const [tally, next] = [new RolloutTally(1, 'new'), draw((chance) => random.chance(chance * 100), random)];
    for (let id = 0, count = 0; count < runs; id++) {
      const { isCandidate, hasFailed, user, score } = next();
      const run = runOf(id, isCandidate ? 'new' : 'old', user);
      tally.addEnding(run, ended(hasFailed));
      if (score !== undefined) tally.setScore(run, score);
      if (isCandidate) count++;
      if (tally.ending(candidateOf(runs), 0)?.isPromoted !== false) continue;
      withdrawn++;
      break;
    }
  }
  return withdrawn / SIMULATIONS;
}

const independent = (share, active, candidate) => (chance) => () => {
  const isCandidate = chance(share);
  return { isCandidate, hasFailed: chance(isCandidate ? candidate : active), score: Number(chance(0.8)) };
};

describe('an unchanged release is withdrawn at most 1 time in 20', () => {
  test.each([
    [0.05, 0.02],
    [0.5, 0.02],
    [0.5, 0.3],
  ])('at a share of %d, with %d of the runs failing', (share, rate) => {
    expect(withdrawnShare(200, independent(share, rate, rate))).toBeLessThanOrEqual(0.05);
  });

  test("where a few users' runs always fail", () => {
    const clustered = (chance, random) => {
      const users = Array.from({ length: 40 }, (_, at) => ({
        user: `u${at}`,
        isCandidate: at === 0 || chance(0.2),
        hasFailed: chance(0.1),
      }));
      return () => random.pick(users);
    };
    expect(withdrawnShare(200, clustered)).toBeLessThanOrEqual(0.05);
  });
});

test.each([0.05, 0.5])(
  'at a share of %d, a candidate that fails half its runs is withdrawn within 40 of them',
  (share) => {
    expect(withdrawnShare(40, independent(share, 0.02, 0.5))).toBeGreaterThanOrEqual(0.95);
  },
);

test('a candidate that fails for its only user is neither withdrawn nor promoted', () => {
  const [tally, candidate] = [new RolloutTally(1, 'new'), candidateOf(50)];
  for (let id = 0; id < 100; id++) {
    tally.addEnding(runOf(id, 'old', `u${id % 5}`), ended(false));
    tally.addEnding(runOf(-id - 1, 'new', 'ada'), ended(true));
  }
  expect(tally.ending(candidate, Date.parse('2200-01-01'))).toBeUndefined();
  expect(tally.report({ release: 'old' }, candidate)).toMatchObject({ undecided: true, candidate: { failed: 100 } });
});

test('a later score replaces the earlier one, and a cancellation does not count', () => {
  const tally = new RolloutTally(1, 'new');
  for (const score of [0, 0.5, 1, 0.25]) tally.setScore(runOf(1, 'new', 'ada'), score);
  tally.setScore(runOf(2, 'new', 'ada'), 0.75);
  tally.addEnding(runOf(1, 'new', 'ada'), { status: 'cancelled', ended_at: 1 });
  expect(tally.report({ release: 'old' }, candidateOf(1)).candidate).toMatchObject({
    runs: 0,
    feedback: { count: 2, mean: 0.5 },
  });
});
