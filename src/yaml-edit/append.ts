// Adds to the end of a YAML file. Nothing that exists is touched, so this needs no tree of items, and works on an
// empty file too, which `YamlEditor` cannot edit.

import { Document, isScalar, isSeq, visit } from 'yaml';
import { parseYamlDocument } from '../compiler/index.ts';

/** Matches the strings that, without quotes, would be read as a merge key or be rejected by the compiler as ambiguous. */
const NEEDS_QUOTES = /^<<$|\$\{\{|^\s|[^\S \n]/;

/** Returns a file's text with lines added at its end, in the file's own line endings. */
export function appendLines(text: string, lines: string): string {
  return text + withLineEndingsOf(text, (text === '' || text.endsWith('\n') ? '' : '\n') + lines);
}

/** Adds an item to a file that is empty or holds one list, such as a test file. Every existing byte is kept. */
export function appendListItem(text: string, value: unknown): string {
  const insert = (offset: number, added: string): string =>
    text.slice(0, offset) + withLineEndingsOf(text, added) + text.slice(offset);
  const list = parseYamlDocument(text).contents;
  if (isSeq(list) && list.flow) {
    const last = list.items.at(-1);
    return insert(last ? last.range[1] : list.range[0] + 1, `${last ? ',' : ''}\n  ${JSON.stringify(value)}`);
  }
  // A line with `...` ends the document, so the item goes before it.
  const end = /(?<=\n)\.\.\.(\s|$)/.exec(text)?.index ?? text.length;
  const documentText = text.slice(0, end);
  const indent = isSeq(list) ? (/ *$/.exec(text.slice(0, list.range[0]))?.[0] ?? '') : '';
  const lineBreak = documentText.trim() === '' || documentText.endsWith('\n') ? '' : '\n';
  // Items are separated by an empty line, except after a `|+` or `>+` scalar, which would take that line as its own.
  const emptyLine = isSeq(list) && !/[|>]\d?\+/.test(documentText) ? '\n' : '';
  return insert(end, lineBreak + emptyLine + writeBlockItem(value).replace(/[^\n]+/g, `${indent}$&`));
}

function withLineEndingsOf(file: string, lines: string): string {
  return file.includes('\r\n') ? lines.replaceAll('\n', '\r\n') : lines;
}

/** Writes a list item in block style. Only lists of short scalars are written in brackets. */
function writeBlockItem(value: unknown): string {
  const document = new Document([value], { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every((item) => isScalar(item) && String(item.value).length < 40);
    },
    Scalar(_key, scalar) {
      if (typeof scalar.value === 'string' && NEEDS_QUOTES.test(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
