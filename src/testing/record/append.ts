import { Document, isScalar, isSeq, visit } from 'yaml';
import { parseYamlDocument } from '../../compiler/parse/document.ts';
import type { TestCase } from '../../plan/format/test.ts';

/** Bare, these would be read as a merge, or be refused as one of YAML's traps. */
const NEEDS_QUOTES = /^<<$|\$\{\{|^\s|[^\S \n]/;

/** A test file with one more test. Every byte that was there stays, and the new lines end as the old ones do. */
export function appendTest(before: string, test: TestCase): string {
  const withLineEnds = (text: string): string => (before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
  const list = parseYamlDocument(before).contents;
  if (isSeq(list) && list.flow) {
    const last = list.items.at(-1);
    const at = last ? last.range[1] : list.range[0] + 1;
    return before.slice(0, at) + withLineEnds(`${last ? ',' : ''}\n  ${JSON.stringify(test)}`) + before.slice(at);
  }
  const at = /(?<=\n)\.\.\.(\s|$)/.exec(before)?.index ?? before.length;
  const head = before.slice(0, at);
  const indent = isSeq(list) ? (/ *$/.exec(before.slice(0, list.range[0]))?.[0] ?? '') : '';
  // After a text that keeps its last line breaks, an empty line would be part of it.
  const gap =
    (head.trim() === '' || head.endsWith('\n') ? '' : '\n') + (isSeq(list) && !/[|>]\d?\+/.test(head) ? '\n' : '');
  return head + withLineEnds(gap + yamlOf(test).replace(/[^\n]+/g, `${indent}$&`)) + before.slice(at);
}

function yamlOf(test: TestCase): string {
  const document = new Document([test], { aliasDuplicateObjects: false });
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
