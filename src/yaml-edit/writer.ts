import { type Document, isAlias, isCollection, isMap, isScalar, isSeq, type ParsedNode } from 'yaml';
import { aliasResolver, isMergeKey, keyName } from '../compiler/parse/document.ts';
import { canonical } from '../expr/value.ts';
import { CommentTracker } from './comments.ts';
import { childItems, fieldsOf, itemToJson, type ParsedPair, type YamlItem } from './item.ts';
import { isBlock, type MemberSpan, reindent, type TextRange, YamlLayout } from './layout.ts';
import { spliceScalar, writeScalar } from './scalar.ts';

/** One pair or list item to write. Without an item it is a `<<` that stays as it is. */
interface Member {
  name?: string;
  item?: YamlItem;
  slot?: MemberSpan;
}

/** How the members of one collection are written. */
interface Style {
  flow: boolean;
  column: number;
  /** A key whose quotes new keys take. */
  key?: ParsedNode;
}

const same = (a: YamlItem | undefined, b: YamlItem | undefined): boolean =>
  a !== undefined && b !== undefined && canonical(itemToJson(a)) === canonical(itemToJson(b));

/** Writes edited items out of the pieces of their file, so that whatever did not change keeps its bytes. */
export class YamlWriter {
  readonly #layout: YamlLayout;
  readonly #text: string;
  readonly #resolve: ReturnType<typeof aliasResolver>;
  readonly #eol: string;
  readonly #step: number;
  /** What each anchor that has been written so far now stands for. */
  readonly #anchors = new Map<unknown, YamlItem>();
  readonly #comments: CommentTracker;
  /** The comments around a member that are written wherever it goes. */
  readonly #around = new Map<MemberSpan | undefined, { above: string; after: string }>();
  #placesComments = false;

  constructor(text: string, document: Document.Parsed) {
    this.#text = text;
    this.#layout = new YamlLayout(text);
    this.#comments = new CommentTracker(text);
    this.#resolve = aliasResolver(document);
    this.#eol = /\r?\n/.exec(text)?.[0] ?? '\n';
    this.#step = this.#layout.stepOf(document.contents) ?? 2;
  }

  write(root: YamlItem): string {
    const [start, end] = this.#layout.rangeOf(root.node as ParsedNode);
    const render = (): string => {
      this.#anchors.clear();
      return this.#value(root, { flow: false, column: 0 });
    };
    this.#cutComments(root);
    // A first pass shows which comments travel with their values. The second finds a line for each of the others.
    render();
    this.#placesComments = true;
    const body = render();
    const above = this.#comments.take(start, end).map((comment) => comment + this.#eol);
    return this.#copy(0, start) + above.join('') + body + this.#copy(end, this.#text.length);
  }

  #copy(from: number, to: number): string {
    return this.#comments.copy(from, to);
  }

  /** Where members have changed places, their comments are taken out of the gaps between them. */
  #cutComments(item: YamlItem): void {
    const { node, dropped } = item;
    if (node && dropped) {
      const extents = this.#layout.extentsOf(node);
      const gone = new Set(dropped.map((member) => this.#layout.slot(member.pair ?? member.node)));
      for (const [at, slot] of this.#layout.slotsOf(node).entries()) {
        const [from, to] = extents[at] as TextRange;
        if (gone.has(slot)) this.#comments.cut(from, to);
        // The keys of a mapping keep their order, so in block style their comments can stay.
        else if (slot.flow || isSeq(node))
          this.#around.set(slot, {
            above: this.#comments.cut(from, slot.start),
            after: this.#comments.cut(slot.end, to),
          });
      }
    }
    for (const member of childItems(item)) this.#cutComments(member);
  }

  /** Whether the value can still be written in the form that it had. */
  #keepsForm(item: YamlItem, flow: boolean): boolean {
    const { node, value } = item;
    if (isAlias(node)) return same(this.#anchors.get(this.#resolve(node)), item);
    if (isScalar(node)) return typeof value !== 'object' || value === null;
    if (isBlock(node) && (flow || sizeOf(item) === 0)) return false;
    return isMap(node) ? value instanceof Map : isSeq(node) && Array.isArray(value);
  }

  #value(item: YamlItem, around: Style): string {
    const { node } = item;
    if (node?.anchor) this.#anchors.set(node, item);
    if (!node || !this.#keepsForm(item, around.flow)) return this.#inline(item, around);
    if (isCollection(node)) return this.#collection(item, node);
    const range = this.#layout.rangeOf(node);
    if (!isScalar(node)) return this.#copy(...range);
    const isMisplaced = around.flow && this.#layout.slot(item.pair ?? node)?.flow === false;
    if (isMisplaced || item.isReplaced) return writeScalar(itemToJson(item), around.flow, node);
    const source = this.#copy(...range);
    return item.splices ? spliceScalar(node, item, this.#text, range, around.flow) : source;
  }

  #inline(item: YamlItem, around: Style): string {
    if (sizeOf(item) === undefined) return writeScalar(itemToJson(item), around.flow, around.key);
    const parts = this.#members(item).map((member) => this.#member(member, { ...around, flow: true }));
    return Array.isArray(item.value) ? `[${parts.join(', ')}]` : parts.length > 0 ? `{ ${parts.join(', ')} }` : '{}';
  }

  #collection(item: YamlItem, node: ParsedNode): string {
    const slots = this.#layout.slotsOf(node);
    const [start, end] = this.#layout.rangeOf(node);
    const key = isMap(node) ? (node.items[0]?.key as ParsedNode | undefined) : undefined;
    const style = { flow: !isBlock(node), column: isBlock(node) ? this.#layout.columnOf(start) : 0, key };
    const members = this.#members(item, node);
    if (!style.flow) return this.#block(members, style, slots).replace(/^\r?\n */, '');
    const [first, last] = [slots[0], slots.at(-1)];
    if (!first || !last || members.length === 0)
      return members.length + slots.length === 0 ? this.#copy(start, end) : this.#inline(item, style);
    const hasComments = slots.some((slot) => this.#around.get(slot)?.above || this.#around.get(slot)?.after);
    const [opening, closing] = [this.#copy(start, first.start), this.#copy(last.end, end)];
    if (hasComments || (item.dropped && opening.includes('\n') && slots.every((slot) => this.#layout.startsLine(slot))))
      return this.#lines(members, { ...style, column: this.#layout.columnOf(first.start) }, opening, closing);
    // The gaps stay where they are, with their commas, line breaks and comments.
    const parts = members.map((member, at) => {
      const slot = slots[at];
      const gap = at === 0 ? '' : slot ? this.#copy(slot.lead, slot.start) : ', ';
      return gap + this.#member(member, style);
    });
    return opening + parts.join('') + closing;
  }

  /** Members in brackets, each on its own line with its comments. */
  #lines(members: Member[], style: Style, opening: string, closing: string): string {
    const lineBreak = this.#eol + ' '.repeat(style.column);
    const lines = members.map((member, at) => {
      const { above = '', after = '' } = this.#around.get(member.slot) ?? {};
      const comma = at < members.length - 1 || /^ *,/.test(closing) ? ',' : '';
      return above + lineBreak + this.#member(member, { ...style, column: 0 }) + comma + after;
    });
    const end = closing.replace(/^ *,/, '');
    return opening.trimEnd() + lines.join('') + (end.includes('\n') ? end : lineBreak + end.trimStart());
  }

  /** Each member on its own line, starting with a line break. The comments of what went stay where it was. */
  #block(members: Member[], style: Style, slots: MemberSpan[] = []): string {
    const lineBreak = this.#eol + ' '.repeat(style.column);
    let from = slots[0]?.start ?? Infinity;
    const commentsBefore = (offset: number): string => {
      const to = Math.min(offset, slots.at(-1)?.end ?? 0);
      const comments = this.#placesComments ? this.#comments.take(from, to) : [];
      from = Math.max(from, to);
      return comments.map((comment) => lineBreak + comment).join('');
    };
    const lines = members.map((member, at) => {
      const { slot } = member;
      const hasLead = slot && !slot.flow && slot.lead < slot.start;
      const gap = hasLead ? this.#shifted(this.#copy(slot.lead, slot.start), slot, style) : lineBreak;
      const { above = '', after = '' } = this.#around.get(slot) ?? {};
      const lead = gap.replace(/\r?\n *$/, (last) => above + last);
      // Under a long text that has moved in above it, a comment indented further would become part of that text.
      const isInPlace = members[at - 1]?.slot?.end === slot?.lead;
      const text = (isInPlace ? lead : lead.replace(/\r?\n +(?=#)/g, lineBreak)) + this.#member(member, style);
      return commentsBefore(slot?.end ?? firstOffset(member.item)) + text + after;
    });
    return lines.join('') + commentsBefore(Infinity);
  }

  #member({ name, item, slot }: Member, style: Style): string {
    if (!item) return slot ? this.#copy(slot.start, slot.end) : '';
    const written = item.pair?.key;
    const isRenamed = name !== undefined && (!slot || keyName(written) !== name);
    const key = isRenamed
      ? writeScalar(name, style.flow, written ?? style.key)
      : slot
        ? this.#copy(slot.start, slot.keyEnd)
        : '';
    const trail = slot && !style.flow ? this.#copy(slot.valueEnd, slot.end) : '';
    if (
      slot &&
      (!item.node || this.#keepsForm(item, style.flow)) &&
      (item.node || sizeOf(item) === undefined) &&
      (slot.flow || !style.flow)
    ) {
      const inner = { ...style, column: slot.flow ? 0 : this.#layout.columnOf(slot.start) };
      const value = item.node || item.value !== null ? this.#value(item, inner) : '';
      const text = key + this.#copy(slot.keyEnd, slot.valueStart) + value + trail;
      return style.flow ? text : this.#shifted(text, slot, style);
    }
    const anchor = item.node?.anchor && !isAlias(item.node) ? `&${item.node.anchor} ` : '';
    const head = name === undefined ? (style.flow ? '' : '- ') : `${key}: `;
    if (!style.flow && name === undefined && !slot && fieldsOf(item)?.size)
      return head + this.#block(this.#members(item), { ...style, column: style.column + head.length }).trimStart();
    if (style.flow || name === undefined || !fieldsOf(item)?.size)
      return head + anchor + this.#value(item, style) + trail;
    if (anchor) this.#anchors.set(item.node, item);
    const inner = { ...style, column: style.column + this.#step };
    return (head + anchor).trimEnd() + trail + this.#block(this.#members(item), inner);
  }

  /** Text of a member that has moved to another depth. */
  #shifted(text: string, slot: MemberSpan, { column }: Style): string {
    return reindent(text, slot.flow ? 0 : column - this.#layout.columnOf(slot.start));
  }

  #members(item: YamlItem, node?: ParsedNode): Member[] {
    const slotOf = ({ pair, node: own }: YamlItem): MemberSpan | undefined => this.#layout.slot(pair ?? own);
    if (Array.isArray(item.value)) return item.value.map((inner) => ({ item: inner, slot: slotOf(inner) }));
    const fields = fieldsOf(item) ?? new Map<string, YamlItem>();
    const merges = isMap(node) ? (node.items as ParsedPair[]).filter(isMergeKey) : [];
    const merged = this.#merged(merges, fields);
    const members: Member[] = [...fields]
      .filter(([name, field]) => field.pair || !same(merged?.get(name), field))
      .map(([name, field]) => ({ name, item: field, slot: slotOf(field) }));
    for (const merge of merged ? merges : []) {
      const slot = this.#layout.slot(merge) as MemberSpan;
      const next = members.findIndex((member) => (member.slot?.start ?? firstOffset(member.item)) > slot.start);
      members.splice(next < 0 ? members.length : next, 0, { slot });
    }
    return members;
  }

  /** What `<<` now brings in, unless that includes a field that is not wanted, so that it has to be written out. */
  #merged(merges: ParsedPair[], wanted: Map<string, YamlItem>): Map<string, YamlItem> | undefined {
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

/** Where the first written thing in a new item stood. */
function firstOffset(item: YamlItem | undefined): number {
  const [first] = fieldsOf(item)?.values() ?? [];
  return item?.pair?.key.range[0] ?? (first ? firstOffset(first) : Infinity);
}
