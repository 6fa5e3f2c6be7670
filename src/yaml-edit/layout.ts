// Finds where the members, comments and indentation of a YAML file are, for the code that rewrites it.
import { isCollection, isMap, isPair, isScalar, type ParsedNode } from 'yaml';
import type { ParsedPair } from './item.ts';

export type TextRange = [start: number, end: number];

/** The offsets in the file of one member: a pair of a mapping or an item of a list. */
export interface MemberSpan {
  /**
   * Where the previous member ends. The gap from there to `start` holds this member's comments, or a comma in flow
   * style.
   */
  gapStart: number;
  /** The offset of the member's key or dash. */
  start: number;
  keyEnd: number;
  valueStart: number;
  valueEnd: number;
  /** In block style this is the end of the member's last line, so that a comment on that line belongs to the member. */
  end: number;
  /** Whether the member is in flow style, which means between `[ ]` or `{ }`. */
  flow: boolean;
}

/** Works out where each part of a YAML file starts and ends, more exactly than the parser's ranges do. */
export class YamlLayout {
  readonly #spans = new Map<object, MemberSpan>();
  readonly #members = new Map<ParsedNode, MemberSpan[]>();

  constructor(readonly text: string) {}

  /** Returns the span of a member. `memberSpans` must have been called for its collection first. */
  spanOf(member: ParsedPair | ParsedNode | undefined): MemberSpan | undefined {
    return member && this.#spans.get(member);
  }

  memberSpans(node: ParsedNode): MemberSpan[] {
    if (!isCollection(node)) return [];
    const cached = this.#members.get(node);
    if (cached) return cached;
    const flow = node.flow === true;
    let gapStart = node.range[0] + Number(flow);
    const spans = (node.items as (ParsedPair | ParsedNode)[]).map((member): MemberSpan => {
      const value = isPair(member) ? member.value : member;
      const start = isPair(member) ? member.key.range[0] : this.#itemStart(gapStart, flow);
      const keyEnd = isPair(member) ? member.key.range[1] : start;
      const [valueStart, valueEnd] = value ? this.rangeOf(value) : [keyEnd, keyEnd];
      const end = flow ? valueEnd : this.#lineEnd(valueEnd);
      const span = {
        gapStart: flow || gapStart > node.range[0] ? gapStart : start,
        start,
        keyEnd,
        valueStart,
        valueEnd,
        end,
        flow,
      };
      this.#spans.set(member, span);
      gapStart = end;
      return span;
    });
    this.#members.set(node, spans);
    return spans;
  }

  /**
   * Returns the range of each member together with its comments. In block style a member owns the comments right above
   * it, and those below it that are indented further. In flow style it owns all the comments above it, and the comment
   * on its last line.
   */
  rangesWithComments(node: ParsedNode): TextRange[] {
    const { text } = this;
    let earliest = isBlock(node) ? 0 : node.range[0] + matchAt(text, node.range[0], /.(?: +#.*)?/y).length;
    return this.memberSpans(node).map((span) => {
      const { start, end, flow } = span;
      const column = this.columnOf(start);
      // Comments above `- key: value` belong to the list item, not to its first key.
      const first = flow
        ? earliest
        : this.startsLine(span)
          ? startOfCommentsAbove(text, start - column, earliest)
          : start;
      const after = flow ? /[ ,]*#.*/y : new RegExp(`(?:\\s*\\n {${column + 1},}#.*)*`, 'y');
      earliest = end + matchAt(text, end, after).length;
      return [first, earliest];
    });
  }

  rangeOf(node: ParsedNode): TextRange {
    const [start, end] = node.range;
    const spans = this.memberSpans(node);
    if (isBlock(node)) return [spans[0]?.start ?? start, spans.at(-1)?.end ?? end];
    const isBlockScalar = isScalar(node) && node.type?.startsWith('BLOCK');
    return [start, isBlockScalar ? start + this.text.slice(start, end).replace(/(\r?\n *)+$/, '').length : end];
  }

  startsLine({ start }: MemberSpan): boolean {
    return this.text.slice(start - this.columnOf(start), start).trim() === '';
  }

  columnOf(offset: number): number {
    const lineStart = offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
    return offset - lineStart - Number(lineStart === 0 && this.text.startsWith('\uFEFF'));
  }

  /** Returns how many spaces this file indents a mapping under its key. */
  indentWidth(node: ParsedNode | null): number | undefined {
    for (const member of isCollection(node) && !node.flow ? (node.items as (ParsedPair | ParsedNode)[]) : []) {
      const value = isPair(member) ? member.value : member;
      if (isPair(member) && isMap(value) && !value.flow)
        return this.columnOf(this.rangeOf(value)[0]) - this.columnOf(member.key.range[0]);
      const width = this.indentWidth(value);
      if (width) return width;
    }
    return undefined;
  }

  #itemStart(from: number, flow: boolean): number {
    return from + matchAt(this.text, from, flow ? /(?:[\s,]|#.*)*/y : /(?:\s|#.*)*/y).length;
  }

  #lineEnd(from: number): number {
    return from + matchAt(this.text, from, /[^\r\n]*/y).length;
  }
}

export function isBlock(node: ParsedNode | null | undefined): boolean {
  return isCollection(node) && !node.flow;
}

/** Changes the indentation of every line but the first by a number of spaces, which may be negative. */
export function reindent(text: string, by: number): string {
  if (by === 0) return text;
  return text.replace(
    /\n( *)(?![ \r\n])/g,
    (_all, indent: string) => `\n${' '.repeat(Math.max(0, indent.length + by))}`,
  );
}

/**
 * Returns the offset of the comment lines right above the line at `lineStart`, looking no further back than `earliest`.
 */
export function startOfCommentsAbove(text: string, lineStart: number, earliest: number): number {
  let first = lineStart;
  while (first > 1) {
    const above = text.lastIndexOf('\n', first - 2) + 1;
    if (above < earliest || !text.slice(above, first).trimStart().startsWith('#')) break;
    first = above;
  }
  return first;
}

/** Returns the text that a sticky regular expression matches at an offset, or empty text. */
export function matchAt(text: string, offset: number, sticky: RegExp): string {
  sticky.lastIndex = offset;
  return sticky.exec(text)?.[0] ?? '';
}
