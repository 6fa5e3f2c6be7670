// The statistics against reference values, and their error rates in seeded simulations.
import { describe, expect, test } from 'vitest';
import { Random } from '../../bench/changes/catalog.ts';
import { chanceOfDrop, compareScores, estimateDifference, estimateMean } from '../../src/evaluation/statistics.ts';

const flips = (losses, gains, same = 0) => [...Array(losses).fill(-1), ...Array(gains).fill(1), ...Array(same).fill(0)];

describe('agrees with SciPy and statsmodels', () => {
  test("binomtest(k, n).proportion_ci(method='wilson')", () => {
    expect(estimateMean([0, 0, 0, 0, 0])).toEqual({
      mean: 0,
      low: expect.closeTo(0, 9),
      high: expect.closeTo(0.434482465, 8),
    });
    const { low, high } = estimateMean(flips(0, 91, 9));
    expect([low, high]).toEqual([expect.closeTo(0.837737871, 8), expect.closeTo(0.95192746, 8)]);
  });

  test("binomtest(gains, gains + losses, alternative='less')", () => {
    expect(chanceOfDrop(flips(27, 7, 66))).toBeCloseTo(0.0004106976557523012, 12);
    expect(chanceOfDrop(flips(5, 0, 20))).toBe(0.03125);
    expect(chanceOfDrop(flips(0, 0, 20))).toBe(1);
    // So many differences get the normal approximation.
    expect(chanceOfDrop(flips(270, 230))).toBeCloseTo(0.04051617480460678, 3);
  });

  test("permutation_test(differences, sum, permutation_type='samples', alternative='less')", () => {
    expect(chanceOfDrop([-1, -2, 1, -3, 0, -1, 2, -3, -2, 1].map((thirds) => thirds / 3))).toBe(0.12109375);
    const uneven = [-0.31, -0.07, 0.12, -0.55, -0.02, 0.29, -0.43, -0.18, 0.05, -0.61, -0.26, 0.33];
    expect(chanceOfDrop(uneven)).toBeCloseTo(0.077392578125, 2);
  });

  test("multipletests(method='holm')", () => {
    const verdicts = (...scores) => compareScores(scores.map((one) => flips(...one))).map(({ verdict }) => verdict);
    expect(verdicts([12, 2], [10, 2], [9, 2], [6, 5])).toEqual(['worse', 'unclear', 'unclear', 'unclear']);
    expect(verdicts([12, 2], [11, 2], [9, 1], [6, 5])).toEqual(['worse', 'worse', 'worse', 'unclear']);
    expect(verdicts([2, 12], [0, 0, 5])).toEqual(['better', 'unclear']);
  });
});

test("the difference has the interval of Bonett and Price's formula", () => {
  const { mean, low, high } = estimateDifference(flips(27, 7, 66));
  expect([mean, low, high]).toEqual([-0.2, -0.304909898, -0.087246965].map((one) => expect.closeTo(one, 8)));
});

describe('in 1,000 simulations with fresh replies on both sides', () => {
  const uniform = (random) => random.below(1_000_000) / 1_000_000;
  /** `scores` are pairs of functions that draw the base's and the head's score for a case of some difficulty. */
  function shareCalledWorse(scores, { cases = 100, repeat = 1, counted = scores.length } = {}) {
    const random = new Random(1);
    const draw = (score, difficulty) =>
      Array.from({ length: repeat }, () => score(random, difficulty)).reduce((a, b) => a + b) / repeat;
    let worse = 0;
    for (let simulation = 0; simulation < 1_000; simulation++) {
      const difficulties = Array.from({ length: cases }, () => uniform(random));
      const results = compareScores(
        scores.map(([base, head]) => difficulties.map((one) => draw(head, one) - draw(base, one))),
      );
      if (results.slice(0, counted).some(({ verdict }) => verdict === 'worse')) worse++;
    }
    return worse / 1_000;
  }
  const passing = (share) => (random) => Number(uniform(random) < share);
  const byDifficulty = (random, difficulty) => Number(uniform(random) < difficulty);
  const graded = (random, difficulty) => (uniform(random) + difficulty) / 2;
  const unchanged = (...scores) => scores.map((score) => [score, score]);

  test.each([
    ['one score', unchanged(passing(0.9)), {}],
    ['few cases', unchanged(passing(0.5)), { cases: 10 }],
    ['five scores', unchanged(...[0.5, 0.7, 0.8, 0.9, 0.95].map(passing)), {}],
    ['repeats', unchanged(byDifficulty, passing(0.9)), { cases: 30, repeat: 5 }],
    ['a graded score', unchanged(graded, passing(0.9)), { cases: 30 }],
  ])('an unchanged agent is called worse at most 1 time in 20: %s', (_, scores, options) => {
    expect(shareCalledWorse(scores, options)).toBeLessThanOrEqual(0.05);
  });

  test.each([0, 1])('a fall from 0.9 to 0.7 on 100 cases is caught 9 times in 10, beside %i scores', (others) => {
    const scores = [[passing(0.9), passing(0.7)], ...unchanged(...Array(others).fill(passing(0.9)))];
    expect(shareCalledWorse(scores, { counted: 1 })).toBeGreaterThanOrEqual(0.9);
  });

  test('the drop that is said to be detectable is caught about four times in five', () => {
    for (const [base, noise] of [
      [1, flips(0, 0, 100)],
      [0.9, flips(9, 9, 82)],
    ]) {
      const [{ detectable }] = compareScores([noise]);
      const caught = shareCalledWorse([[passing(base), passing(base - detectable)]]);
      expect(caught).toBeGreaterThan(0.75);
      expect(caught).toBeLessThan(0.93);
    }
    expect(compareScores([flips(0, 0, 4)])[0].detectable).toBe(null);
  });
});
