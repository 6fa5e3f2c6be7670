import { CST, Lexer } from 'yaml';

interface Comment {
  /** The offset of the `#`. */
  offset: number;
  text: string;
  /** Whether the comment has been written to the new text. */
  isPlaced: boolean;
  /**
   * Set once the comment is cut: the offset of the white space before it. That includes the line break if the comment
   * has a line to itself.
   */
  cutFrom?: number;
}

/**
 * Tracks which comments of a YAML file have been written to its new text, so that an edit neither loses a comment nor
 * writes one twice.
 */
export class CommentTracker {
  /** Sorted by offset. */
  readonly #all: Comment[] = [];

  constructor(private readonly source: string) {
    let [offset, isScalar] = [0, false];
    for (const token of new Lexer().lex(source)) {
      const type = isScalar ? undefined : CST.tokenType(token);
      if (type === 'comment') this.#all.push({ offset, text: token.replace(/\r$/, ''), isPlaced: false });
      // The lexer adds these three tokens as markers, so they take no room in the source. The token after a `scalar`
      // marker is the scalar's text.
      if (type !== 'scalar' && type !== 'doc-mode' && type !== 'flow-error-end') offset += token.length;
      isScalar = type === 'scalar';
    }
  }

  /** Returns the comments in a range that have not been placed yet, and marks them as placed. */
  take(from: number, to: number): string[] {
    const taken = this.#within(from, to).filter(({ isPlaced }) => !isPlaced);
    for (const comment of taken) comment.isPlaced = true;
    return taken.map(({ text }) => text.trimEnd());
  }

  /** Returns the comments in a range, each with the white space before it, and leaves them out of any later `copy`. */
  cut(from: number, to: number): string {
    const taken = this.#within(from, to).filter(({ cutFrom }) => cutFrom === undefined);
    for (const comment of taken) {
      const lineBreak = Math.max(0, this.source.lastIndexOf('\n', comment.offset) - 1);
      const space = /(?:\r?\n)?[ \t]*$/.exec(this.source.slice(lineBreak, comment.offset))?.[0] ?? '';
      Object.assign(comment, { isPlaced: true, cutFrom: comment.offset - space.length });
    }
    return taken.map(({ cutFrom, offset, text }) => this.source.slice(cutFrom, offset) + text).join('');
  }

  /** Returns the text of a range without the comments that were cut, and marks its other comments as placed. */
  copy(from: number, to: number): string {
    let [copied, next] = ['', from];
    for (const comment of this.#within(from, to)) {
      comment.isPlaced = true;
      if (comment.cutFrom === undefined) continue;
      copied += this.source.slice(next, comment.cutFrom);
      next = comment.offset + comment.text.length;
    }
    return copied + this.source.slice(next, to);
  }

  #within(from: number, to: number): Comment[] {
    let [low, high] = [0, this.#all.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#all[middle]?.offset ?? 0) < from) low = middle + 1;
      else high = middle;
    }
    while ((this.#all[high]?.offset ?? to) < to) high++;
    return this.#all.slice(low, high);
  }
}
