import type { TextPosition } from './finding.ts';

/** Turns offsets in a text into lines and columns. */
export class LineIndex {
  #starts: number[] | undefined;

  constructor(private readonly text: string) {}

  /** A range that runs over several lines is cut at the end of its first. */
  positionOf([start, end]: [number, number]): Required<Omit<TextPosition, 'file'>> {
    this.#starts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, this.#starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.#starts[middle] ?? 0) <= start) low = middle;
      else high = middle;
    }
    const lineEnd = (this.#starts[low + 1] ?? this.text.length + 1) - 1;
    return {
      line: low + 1,
      column: start - (this.#starts[low] ?? 0) + 1,
      length: Math.max(0, Math.min(end, lineEnd) - start),
    };
  }
}
