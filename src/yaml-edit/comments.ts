import { CST, Lexer } from 'yaml';

interface Comment {
  at: number;
  text: string;
  isPlaced: boolean;
  /** Once it is cut out: where the white space before it begins, with the line break if it has a line to itself. */
  cutFrom?: number;
}

/** The comments of a file that have not found a place in its new text yet. */
export class CommentTracker {
  /** In the order of the file. */
  readonly #all: Comment[] = [];

  constructor(private readonly source: string) {
    let [at, isScalar] = [0, false];
    for (const token of new Lexer().lex(source)) {
      const type = isScalar ? undefined : CST.tokenType(token);
      if (type === 'comment') this.#all.push({ at, text: token.replace(/\r$/, ''), isPlaced: false });
      // These three are marks that the lexer adds. The text of a scalar follows its mark.
      if (type !== 'scalar' && type !== 'doc-mode' && type !== 'flow-error-end') at += token.length;
      isScalar = type === 'scalar';
    }
  }

  /** Those that start in this range and have no place yet. From now on they count as placed. */
  take(from: number, to: number): string[] {
    const taken = this.#within(from, to).filter(({ isPlaced }) => !isPlaced);
    for (const one of taken) one.isPlaced = true;
    return taken.map(({ text }) => text.trimEnd());
  }

  /** Takes those in this range out of whatever is copied later, and gives them with the white space before each. */
  cut(from: number, to: number): string {
    const taken = this.#within(from, to).filter(({ cutFrom }) => cutFrom === undefined);
    for (const one of taken) {
      const lineBreak = Math.max(0, this.source.lastIndexOf('\n', one.at) - 1);
      const space = /(?:\r?\n)?[ \t]*$/.exec(this.source.slice(lineBreak, one.at))?.[0] ?? '';
      Object.assign(one, { isPlaced: true, cutFrom: one.at - space.length });
    }
    return taken.map(({ cutFrom, at, text }) => this.source.slice(cutFrom, at) + text).join('');
  }

  /** A range of the file, less the comments that were cut. The others in it count as placed. */
  copy(from: number, to: number): string {
    let [copied, next] = ['', from];
    for (const one of this.#within(from, to)) {
      one.isPlaced = true;
      if (one.cutFrom === undefined) continue;
      copied += this.source.slice(next, one.cutFrom);
      next = one.at + one.text.length;
    }
    return copied + this.source.slice(next, to);
  }

  #within(from: number, to: number): Comment[] {
    let [low, high] = [0, this.#all.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#all[middle]?.at ?? 0) < from) low = middle + 1;
      else high = middle;
    }
    while ((this.#all[high]?.at ?? to) < to) high++;
    return this.#all.slice(low, high);
  }
}
