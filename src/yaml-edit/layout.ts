import { isCollection, isMap, isPair, isScalar, type ParsedNode } from 'yaml';
import type { ParsedPair } from './item.ts';

export type TextRange = [start: number, end: number];

/** One pair of a mapping or item of a list, by its offsets in the file. */
export interface MemberSpan {
  /** Where the one before it ends. Between there and `start` are its comments, or in flow style a comma. */
  lead: number;
  /** Its key or its dash. */
  start: number;
  keyEnd: number;
  valueStart: number;
  valueEnd: number;
  /** In block style the end of its last line, so that a comment there belongs to it. */
  end: number;
  flow: boolean;
}

/** Where the parts of a YAML file are written, more exactly than the parser's ranges say. */
export class YamlLayout {
  readonly #slots = new Map<object, MemberSpan>();
  readonly #members = new Map<ParsedNode, MemberSpan[]>();

  constructor(readonly text: string) {}

  /** Known once `slotsOf` has been asked about the collection around it. */
  slot(member: ParsedPair | ParsedNode | undefined): MemberSpan | undefined {
    return member && this.#slots.get(member);
  }

  slotsOf(node: ParsedNode): MemberSpan[] {
    if (!isCollection(node)) return [];
    const known = this.#members.get(node);
    if (known) return known;
    const flow = node.flow === true;
    let lead = node.range[0] + Number(flow);
    const slots = (node.items as (ParsedPair | ParsedNode)[]).map((member): MemberSpan => {
      const value = isPair(member) ? member.value : member;
      const start = isPair(member) ? member.key.range[0] : this.#itemStart(lead, flow);
      const keyEnd = isPair(member) ? member.key.range[1] : start;
      const [valueStart, valueEnd] = value ? this.rangeOf(value) : [keyEnd, keyEnd];
      const end = flow ? valueEnd : this.#lineEnd(valueEnd);
      const slot = {
        lead: flow || lead > node.range[0] ? lead : start,
        start,
        keyEnd,
        valueStart,
        valueEnd,
        end,
        flow,
      };
      this.#slots.set(member, slot);
      lead = end;
      return slot;
    });
    this.#members.set(node, slots);
    return slots;
  }

  /**
   * Each member with its comments. In block style those are the ones right above it, and those below it that are
   * indented further. In brackets they are all above it, and the one on the line where it ends.
   */
  extentsOf(node: ParsedNode): TextRange[] {
    const { text } = this;
    let earliest = isBlock(node) ? 0 : node.range[0] + matchAt(text, node.range[0], /.(?: +#.*)?/y).length;
    return this.slotsOf(node).map((slot) => {
      const { start, end, flow } = slot;
      const column = this.columnOf(start);
      // Comments above `- key: value` are the item's, and not its first key's.
      const first = flow
        ? earliest
        : this.startsLine(slot)
          ? startOfCommentsAbove(text, start - column, earliest)
          : start;
      const after = flow ? /[ ,]*#.*/y : new RegExp(`(?:\\s*\\n {${column + 1},}#.*)*`, 'y');
      earliest = end + matchAt(text, end, after).length;
      return [first, earliest];
    });
  }

  rangeOf(node: ParsedNode): TextRange {
    const [start, end] = node.range;
    const slots = this.slotsOf(node);
    if (isBlock(node)) return [slots[0]?.start ?? start, slots.at(-1)?.end ?? end];
    const isLong = isScalar(node) && node.type?.startsWith('BLOCK');
    return [start, isLong ? start + this.text.slice(start, end).replace(/(\r?\n *)+$/, '').length : end];
  }

  startsLine({ start }: MemberSpan): boolean {
    return this.text.slice(start - this.columnOf(start), start).trim() === '';
  }

  columnOf(offset: number): number {
    const lineStart = offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
    return offset - lineStart - Number(lineStart === 0 && this.text.startsWith('\uFEFF'));
  }

  /** How far this file indents a mapping under its key. */
  stepOf(node: ParsedNode | null): number | undefined {
    for (const member of isCollection(node) && !node.flow ? (node.items as (ParsedPair | ParsedNode)[]) : []) {
      const value = isPair(member) ? member.value : member;
      if (isPair(member) && isMap(value) && !value.flow)
        return this.columnOf(this.rangeOf(value)[0]) - this.columnOf(member.key.range[0]);
      const step = this.stepOf(value);
      if (step) return step;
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

/** Moves every line but the first to the right, or to the left. */
export function reindent(text: string, by: number): string {
  if (by === 0) return text;
  return text.replace(
    /\n( *)(?![ \r\n])/g,
    (_all, indent: string) => `\n${' '.repeat(Math.max(0, indent.length + by))}`,
  );
}

/** The start of the comment lines right above the line that starts here. */
export function startOfCommentsAbove(text: string, lineStart: number, earliest: number): number {
  let first = lineStart;
  while (first > 1) {
    const above = text.lastIndexOf('\n', first - 2) + 1;
    if (above < earliest || !text.slice(above, first).trimStart().startsWith('#')) break;
    first = above;
  }
  return first;
}

export function matchAt(text: string, offset: number, sticky: RegExp): string {
  sticky.lastIndex = offset;
  return sticky.exec(text)?.[0] ?? '';
}
