// Turns an edited tree of items back into the text of its YAML file. `flow` here means YAML's flow style, between `[ ]`
// or `{ }`, as opposed to its indented block style.
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type ParsedNode,
  type Scalar,
  stringify,
} from 'yaml';
import { aliasResolver, isMergeKey, keyName, spanFinder } from '../compiler/index.ts';
import type { Json } from '../expr/value.ts';
import { canonicalJson } from '../expr/value.ts';
import { CommentTracker } from './comments.ts';
import { applySplices, childItems, fieldsOf, itemToJson, type ParsedPair, type Splice, type YamlItem } from './item.ts';
import { isBlock, type MemberSpan, reindent, type TextRange, YamlLayout } from './layout.ts';

/** One pair or list item to write. A member without an item is a `<<` merge key, which is copied unchanged. */
interface Member {
  name?: string;
  item?: YamlItem;
  span?: MemberSpan;
}

/** How the members of one collection are written. */
interface Style {
  flow: boolean;
  column: number;
  /** An existing key. New keys get the same quotes. */
  key?: ParsedNode;
}

const hasSameValue = (a: YamlItem | undefined, b: YamlItem | undefined): boolean =>
  a !== undefined && b !== undefined && canonicalJson(itemToJson(a)) === canonicalJson(itemToJson(b));

/**
 * Writes an edited tree back as YAML. It copies the file's own text wherever it can, so that whatever did not change
 * keeps its bytes.
 */
export class YamlWriter {
  readonly #layout: YamlLayout;
  readonly #text: string;
  readonly #resolve: ReturnType<typeof aliasResolver>;
  readonly #eol: string;
  readonly #indentWidth: number;
  /** The current value of each anchor that has been written so far. */
  readonly #anchors = new Map<unknown, YamlItem>();
  readonly #comments: CommentTracker;
  /** The comments above and after each member, which move with the member. */
  readonly #memberComments = new Map<MemberSpan | undefined, { above: string; after: string }>();
  #isPlacingComments = false;

  constructor(text: string, document: Document.Parsed) {
    this.#text = text;
    this.#layout = new YamlLayout(text);
    this.#comments = new CommentTracker(text);
    this.#resolve = aliasResolver(document);
    this.#eol = /\r?\n/.exec(text)?.[0] ?? '\n';
    this.#indentWidth = this.#layout.indentWidth(document.contents) ?? 2;
  }

  write(root: YamlItem): string {
    const [start, end] = this.#layout.rangeOf(root.node as ParsedNode);
    const render = (): string => {
      this.#anchors.clear();
      return this.#writeValue(root, { flow: false, column: 0 });
    };
    this.#cutComments(root);
    // The first pass marks the comments that are copied along with their values. The second pass finds a line for each
    // remaining comment.
    render();
    this.#isPlacingComments = true;
    const body = render();
    const above = this.#comments.take(start, end).map((comment) => comment + this.#eol);
    return this.#copy(0, start) + above.join('') + body + this.#copy(end, this.#text.length);
  }

  #copy(from: number, to: number): string {
    return this.#comments.copy(from, to);
  }

  /**
   * Cuts the comments out of each collection whose members changed, so that a comment moves or disappears with its
   * member.
   */
  #cutComments(item: YamlItem): void {
    const { node, removedMembers } = item;
    if (node && removedMembers) {
      const ranges = this.#layout.rangesWithComments(node);
      const removed = new Set(removedMembers.map((member) => this.#layout.spanOf(member.pair ?? member.node)));
      for (const [index, span] of this.#layout.memberSpans(node).entries()) {
        const [from, to] = ranges[index] as TextRange;
        if (removed.has(span)) this.#comments.cut(from, to);
        // The keys of a mapping keep their order, so in block style their comments can stay where they are.
        else if (span.flow || isSeq(node))
          this.#memberComments.set(span, {
            above: this.#comments.cut(from, span.start),
            after: this.#comments.cut(span.end, to),
          });
      }
    }
    for (const member of childItems(item)) this.#cutComments(member);
  }

  /** Whether the value can still be written as the same kind of node: alias, scalar, list or mapping. */
  #keepsForm(item: YamlItem, flow: boolean): boolean {
    const { node, value } = item;
    if (isAlias(node)) return hasSameValue(this.#anchors.get(this.#resolve(node)), item);
    if (isScalar(node)) return typeof value !== 'object' || value === null;
    if (isBlock(node) && (flow || sizeOf(item) === 0)) return false;
    return isMap(node) ? value instanceof Map : isSeq(node) && Array.isArray(value);
  }

  #writeValue(item: YamlItem, outerStyle: Style): string {
    const { node } = item;
    if (node?.anchor) this.#anchors.set(node, item);
    if (!node || !this.#keepsForm(item, outerStyle.flow)) return this.#writeInline(item, outerStyle);
    if (isCollection(node)) return this.#writeCollection(item, node);
    const range = this.#layout.rangeOf(node);
    if (!isScalar(node)) return this.#copy(...range);
    const isMisplaced = outerStyle.flow && this.#layout.spanOf(item.pair ?? node)?.flow === false;
    if (isMisplaced || item.isReplaced) return writeScalar(itemToJson(item), outerStyle.flow, node);
    const source = this.#copy(...range);
    return item.splices ? spliceScalar(node, item, this.#text, range, outerStyle.flow) : source;
  }

  #writeInline(item: YamlItem, outerStyle: Style): string {
    if (sizeOf(item) === undefined) return writeScalar(itemToJson(item), outerStyle.flow, outerStyle.key);
    const parts = this.#membersOf(item).map((member) => this.#writeMember(member, { ...outerStyle, flow: true }));
    return Array.isArray(item.value) ? `[${parts.join(', ')}]` : parts.length > 0 ? `{ ${parts.join(', ')} }` : '{}';
  }

  #writeCollection(item: YamlItem, node: ParsedNode): string {
    const spans = this.#layout.memberSpans(node);
    const [start, end] = this.#layout.rangeOf(node);
    const key = isMap(node) ? (node.items[0]?.key as ParsedNode | undefined) : undefined;
    const style = { flow: !isBlock(node), column: isBlock(node) ? this.#layout.columnOf(start) : 0, key };
    const members = this.#membersOf(item, node);
    if (!style.flow) return this.#writeBlock(members, style, spans).replace(/^\r?\n */, '');
    const [first, last] = [spans[0], spans.at(-1)];
    if (!first || !last || members.length === 0)
      return members.length + spans.length === 0 ? this.#copy(start, end) : this.#writeInline(item, style);
    const hasComments = spans.some(
      (span) => this.#memberComments.get(span)?.above || this.#memberComments.get(span)?.after,
    );
    const [opening, closing] = [this.#copy(start, first.start), this.#copy(last.end, end)];
    if (
      hasComments ||
      (item.removedMembers && opening.includes('\n') && spans.every((span) => this.#layout.startsLine(span)))
    )
      return this.#writeFlowLines(members, { ...style, column: this.#layout.columnOf(first.start) }, opening, closing);
    // The gaps between members stay where they are, with their commas, line breaks and comments.
    const parts = members.map((member, index) => {
      const span = spans[index];
      const gap = index === 0 ? '' : span ? this.#copy(span.gapStart, span.start) : ', ';
      return gap + this.#writeMember(member, style);
    });
    return opening + parts.join('') + closing;
  }

  /** Writes a collection in brackets, with each member and its comments on lines of their own. */
  #writeFlowLines(members: Member[], style: Style, opening: string, closing: string): string {
    const lineBreak = this.#eol + ' '.repeat(style.column);
    const lines = members.map((member, index) => {
      const { above = '', after = '' } = this.#memberComments.get(member.span) ?? {};
      const comma = index < members.length - 1 || /^ *,/.test(closing) ? ',' : '';
      return above + lineBreak + this.#writeMember(member, { ...style, column: 0 }) + comma + after;
    });
    const end = closing.replace(/^ *,/, '');
    return opening.trimEnd() + lines.join('') + (end.includes('\n') ? end : lineBreak + end.trimStart());
  }

  /**
   * Writes members in block style, each after a line break. Comments that no member has copied stay at their old
   * position.
   */
  #writeBlock(members: Member[], style: Style, spans: MemberSpan[] = []): string {
    const lineBreak = this.#eol + ' '.repeat(style.column);
    let from = spans[0]?.start ?? Infinity;
    const commentsBefore = (offset: number): string => {
      const to = Math.min(offset, spans.at(-1)?.end ?? 0);
      const comments = this.#isPlacingComments ? this.#comments.take(from, to) : [];
      from = Math.max(from, to);
      return comments.map((comment) => lineBreak + comment).join('');
    };
    const lines = members.map((member, index) => {
      const { span } = member;
      const hasGap = span && !span.flow && span.gapStart < span.start;
      const gap = hasGap ? this.#reindent(this.#copy(span.gapStart, span.start), span, style) : lineBreak;
      const { above = '', after = '' } = this.#memberComments.get(span) ?? {};
      const gapStart = gap.replace(/\r?\n *$/, (last) => above + last);
      // If a block scalar has moved in above a comment that is indented further, the comment would become part of that
      // scalar.
      const isInPlace = members[index - 1]?.span?.end === span?.gapStart;
      const text =
        (isInPlace ? gapStart : gapStart.replace(/\r?\n +(?=#)/g, lineBreak)) + this.#writeMember(member, style);
      return commentsBefore(span?.end ?? firstOffset(member.item)) + text + after;
    });
    return lines.join('') + commentsBefore(Infinity);
  }

  #writeMember({ name, item, span }: Member, style: Style): string {
    if (!item) return span ? this.#copy(span.start, span.end) : '';
    const written = item.pair?.key;
    const isRenamed = name !== undefined && (!span || keyName(written) !== name);
    const key = isRenamed
      ? writeScalar(name, style.flow, written ?? style.key)
      : span
        ? this.#copy(span.start, span.keyEnd)
        : '';
    const trailing = span && !style.flow ? this.#copy(span.valueEnd, span.end) : '';
    if (
      span &&
      (!item.node || this.#keepsForm(item, style.flow)) &&
      (item.node || sizeOf(item) === undefined) &&
      (span.flow || !style.flow)
    ) {
      const inner = { ...style, column: span.flow ? 0 : this.#layout.columnOf(span.start) };
      const value = item.node || item.value !== null ? this.#writeValue(item, inner) : '';
      const text = key + this.#copy(span.keyEnd, span.valueStart) + value + trailing;
      return style.flow ? text : this.#reindent(text, span, style);
    }
    const anchor = item.node?.anchor && !isAlias(item.node) ? `&${item.node.anchor} ` : '';
    const prefix = name === undefined ? (style.flow ? '' : '- ') : `${key}: `;
    if (!style.flow && name === undefined && !span && fieldsOf(item)?.size)
      return (
        prefix + this.#writeBlock(this.#membersOf(item), { ...style, column: style.column + prefix.length }).trimStart()
      );
    if (style.flow || name === undefined || !fieldsOf(item)?.size)
      return prefix + anchor + this.#writeValue(item, style) + trailing;
    if (anchor) this.#anchors.set(item.node, item);
    const inner = { ...style, column: style.column + this.#indentWidth };
    return (prefix + anchor).trimEnd() + trailing + this.#writeBlock(this.#membersOf(item), inner);
  }

  /** Re-indents the text of a member that has moved to another depth. */
  #reindent(text: string, span: MemberSpan, { column }: Style): string {
    return reindent(text, span.flow ? 0 : column - this.#layout.columnOf(span.start));
  }

  #membersOf(item: YamlItem, node?: ParsedNode): Member[] {
    const spanOf = ({ pair, node: itemNode }: YamlItem): MemberSpan | undefined =>
      this.#layout.spanOf(pair ?? itemNode);
    if (Array.isArray(item.value)) return item.value.map((inner) => ({ item: inner, span: spanOf(inner) }));
    const fields = fieldsOf(item) ?? new Map<string, YamlItem>();
    const merges = isMap(node) ? (node.items as ParsedPair[]).filter(isMergeKey) : [];
    const merged = this.#mergedFields(merges, fields);
    const members: Member[] = [...fields]
      .filter(([name, field]) => field.pair || !hasSameValue(merged?.get(name), field))
      .map(([name, field]) => ({ name, item: field, span: spanOf(field) }));
    for (const merge of merged ? merges : []) {
      const span = this.#layout.spanOf(merge) as MemberSpan;
      const next = members.findIndex((member) => (member.span?.start ?? firstOffset(member.item)) > span.start);
      members.splice(next < 0 ? members.length : next, 0, { span });
    }
    return members;
  }

  /**
   * Returns the fields that the `<<` merge keys now supply. Returns undefined if they supply a field that the mapping
   * must not have; all fields are then written out.
   */
  #mergedFields(merges: ParsedPair[], wanted: Map<string, YamlItem>): Map<string, YamlItem> | undefined {
    const merged = new Map<string, YamlItem>();
    for (const source of merges.flatMap(({ value }) => (isSeq(value) ? value.items : [value]))) {
      const fields = isAlias(source) ? fieldsOf(this.#anchors.get(this.#resolve(source))) : undefined;
      if (!fields) return undefined;
      for (const [name, field] of fields) if (!merged.has(name)) merged.set(name, field);
    }
    return [...merged.keys()].every((name) => wanted.has(name)) ? merged : undefined;
  }
}

function sizeOf({ value }: YamlItem): number | undefined {
  return Array.isArray(value) ? value.length : value instanceof Map ? value.size : undefined;
}

/** For a new item, returns the old offset of the first existing pair that was moved into it. */
function firstOffset(item: YamlItem | undefined): number {
  const [first] = fieldsOf(item)?.values() ?? [];
  return item?.pair?.key.range[0] ?? (first ? firstOffset(first) : Infinity);
}

/**
 * Writes a scalar on one line. It uses the same quotes as the node `styleNode`, and otherwise only the quotes that the value
 * needs.
 */
export function writeScalar(value: Json, flow: boolean, styleNode?: ParsedNode): string {
  const type = isScalar(styleNode) ? styleNode.type : undefined;
  if (typeof value !== 'string' || type === 'QUOTE_DOUBLE' || /\p{Cc}/u.test(value)) return JSON.stringify(value);
  const needsQuotes = stringify(value, { lineWidth: 0 }) !== `${value}\n` || (flow && /[[\]{},]/.test(value));
  return needsQuotes || type === 'QUOTE_SINGLE' ? `'${value.replaceAll("'", "''")}'` : value;
}

/**
 * Applies an item's splices to the source text of a string and leaves the rest as written. It adds quotes if the string
 * now needs them.
 */
function spliceScalar(
  node: Scalar.Parsed,
  item: YamlItem,
  text: string,
  range: [number, number],
  flow: boolean,
): string {
  const { splices = [] } = item;
  const breaksPlainStyle = ([, , inserted]: Splice): boolean => (flow ? /[[\]{},]|: | #/ : /: | #/).test(inserted);
  if (node.type === 'PLAIN' && splices.some(breaksPlainStyle)) return writeScalar(itemToJson(item), flow);
  const escaped = (inserted: string): string => {
    if (node.type === 'QUOTE_DOUBLE') return JSON.stringify(inserted).slice(1, -1);
    return node.type === 'QUOTE_SINGLE' ? inserted.replaceAll("'", "''") : inserted;
  };
  const findInSource = spanFinder(node, text);
  const inSource = splices.map(([start, end, inserted]): Splice => {
    const [from, to] = findInSource([start, end]);
    return [from - range[0], to - range[0], escaped(inserted)];
  });
  return applySplices(text.slice(...range), inSource);
}
