import type { DurationStats } from './types.ts';

/** Durations, rounded to three digits. However many there are, they fill at most 900 buckets for each power of ten. */
export class Histogram {
  readonly #buckets = new Map<number, number>();
  #count = 0;
  #total = 0;

  add(duration: number): void {
    // The clock may have been put back meanwhile.
    const milliseconds = Math.max(0, duration);
    const unit = milliseconds < 1_000 ? 1 : 10 ** (Math.floor(Math.log10(milliseconds)) - 2);
    const bucket = Math.round(milliseconds / unit) * unit;
    this.#buckets.set(bucket, (this.#buckets.get(bucket) ?? 0) + 1);
    this.#count++;
    this.#total += milliseconds;
  }

  spread(): DurationStats {
    const buckets = [...this.#buckets].sort(([a], [b]) => a - b);
    const percentile = (percent: number): number | null => {
      let seen = 0;
      for (const [bucket, count] of buckets) {
        seen += count;
        if (seen * 100 >= percent * this.#count) return bucket;
      }
      return null;
    };
    return { count: this.#count, total: this.#total, median: percentile(50), p95: percentile(95) };
  }
}
