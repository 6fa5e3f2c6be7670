// The statistics of evaluations. Each value is one case's score from 0 to 1, or the difference of two such scores. A
// case's repeats are averaged before they come here, because they are not independent of each other.
import { errorFunction, mean, probit, sum } from 'simple-statistics';

/** A mean with its 95% interval. */
export interface Estimate {
  mean: number;
  low: number;
  high: number;
}

export type Verdict = 'better' | 'worse' | 'unclear';

export interface PairedResult {
  difference: Estimate;
  verdict: Verdict;
  /** The smallest drop that these cases would show four times in five. It is null if they are too few to show any. */
  detectable: number | null;
}

/** How often `worse` may be said of any score when nothing has changed. The same holds for `better`. */
const FALSE_ALARMS = 0.05;
const POWER = 0.8;
const Z_95 = 1.959963984540054;
/** With more differences than this the normal approximation is close, and counting every outcome would be slow. */
const MAX_EXACT = 300;
/** The exact test counts in steps of this part of the largest difference. It divides by the usual numbers of repeats. */
const GRID = 120;
/** Means of equal scores can differ by this much through rounding alone. */
const TOLERANCE = 1e-9;

/** Wilson's interval. No score varies more than a boolean of the same mean, so it is on the safe side for the others. */
export function estimateMean(values: number[]): Estimate {
  const [share, weight] = [mean(values), Z_95 ** 2 / values.length];
  const middle = (share + weight / 2) / (1 + weight);
  const half = Math.sqrt(weight * Math.max(0, share * (1 - share)) + weight ** 2 / 4) / (1 + weight);
  return { mean: share, low: Math.max(0, middle - half), high: Math.min(1, middle + half) };
}

/**
 * The adjusted Wald interval of Bonett and Price (2012). It adds one difference in each direction, so that a few cases
 * that agree do not give an interval of no width.
 */
export function estimateDifference(differences: number[]): Estimate {
  const largest = largestOf(differences) || 1;
  const padded = [...differences, largest, -largest];
  const middle = mean(padded);
  const half = Z_95 * Math.sqrt(mean(padded.map((one) => (one - middle) ** 2)) / padded.length);
  const observed = mean(differences);
  const [low, high] = [Math.min(observed, middle - half), Math.max(observed, middle + half)];
  return { mean: observed, low: Math.max(-1, low), high: Math.min(1, high) };
}

/**
 * Fisher's paired permutation test, which for booleans is McNemar's exact test. If nothing has changed, each difference
 * is as likely to have the other sign. This returns the chance of a sum as low as the one that was found.
 */
export function chanceOfDrop(differences: number[]): number {
  const changed = changedOnly(differences);
  if (changed.length > MAX_EXACT) {
    // The correction for continuity is half the step between two possible sums.
    const correction = changed.reduce((least, one) => Math.min(least, Math.abs(one)), 1);
    const deviations = (sum(changed) + correction) / Math.sqrt(sum(changed.map((one) => one ** 2)));
    return (1 + errorFunction(deviations / Math.SQRT2)) / 2;
  }
  const step = largestOf(changed) / GRID;
  const sizes = changed.map((one) => Math.round(Math.abs(one) / step));
  const gains = sum(sizes.filter((_, index) => (changed[index] as number) > 0));
  // `chances[total]` is the chance that the sizes so far, each counted with a chance of one half, add up to `total`.
  const chances = new Float64Array(gains + 1);
  chances[0] = 1;
  for (const size of sizes) {
    for (let total = gains; total >= 0; total--)
      chances[total] = ((chances[total] as number) + (total >= size ? (chances[total - size] as number) : 0)) / 2;
  }
  return chances.reduce((all, one) => all + one, 0);
}

/**
 * Compares several scores at once, each given as its cases' differences from the base to the head. Holm's method keeps
 * the chance of any false alarm within the bound.
 */
export function compareScores(scores: number[][]): PairedResult[] {
  // A score that changed in so few cases can never raise an alarm, so it need not make the others' test stricter.
  const tested = scores.filter((one) => 0.5 ** changedOnly(one).length <= FALSE_ALARMS);
  const worse = significant(tested, chanceOfDrop);
  const better = significant(tested, (one) => chanceOfDrop(one.map((difference) => -difference)));
  return scores.map((one) => ({
    difference: estimateDifference(one),
    verdict: worse.has(one) ? 'worse' : better.has(one) ? 'better' : 'unclear',
    detectable: detectableDrop(one, FALSE_ALARMS / (tested.length + (tested.includes(one) ? 0 : 1))),
  }));
}

function significant(scores: number[][], chanceOf: (differences: number[]) => number): Set<number[]> {
  const ranked = scores.map((score) => ({ score, chance: chanceOf(score) })).sort((a, b) => a.chance - b.chance);
  const firstKept = ranked.findIndex(({ chance }, rank) => chance > FALSE_ALARMS / (ranked.length - rank));
  return new Set(ranked.slice(0, firstKept < 0 ? undefined : firstKept).map(({ score }) => score));
}

/**
 * The usual formula for the power of a paired test, with a correction for continuity. A drop is taken to turn that
 * share of the cases from 1 to 0, beside the cases that flip either way as they did here.
 */
function detectableDrop(differences: number[], level: number): number | null {
  const count = differences.length;
  const noise = mean(differences.map((one) => one ** 2)) - Math.abs(mean(differences));
  for (let percent = 1; percent <= 100; percent++) {
    const drop = percent / 100;
    const squares = Math.max(0, noise) + drop;
    const needed = probit(1 - level) * Math.sqrt(squares) + probit(POWER) * Math.sqrt(squares - drop ** 2);
    if (drop * count - 1 >= needed * Math.sqrt(count) && 0.5 ** (drop * count) <= level) return drop;
  }
  return null;
}

function changedOnly(differences: number[]): number[] {
  return differences.filter((one) => Math.abs(one) > TOLERANCE);
}

function largestOf(differences: number[]): number {
  return changedOnly(differences).reduce((largest, one) => Math.max(largest, Math.abs(one)), 0);
}
