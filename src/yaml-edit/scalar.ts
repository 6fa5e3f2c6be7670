// Writes YAML scalars, with quotes where they are needed or were used before.
import { isScalar, type ParsedNode, type Scalar, stringify } from 'yaml';
import { spanFinder } from '../compiler/index.ts';
import type { Json } from '../expr/value.ts';
import { applySplices, itemToJson, type Splice, type YamlItem } from './item.ts';

/**
 * Writes a scalar on one line. It uses the same quotes as the node `like`, and otherwise only the quotes that the value
 * needs.
 */
export function writeScalar(value: Json, flow: boolean, like?: ParsedNode): string {
  const type = isScalar(like) ? like.type : undefined;
  if (typeof value !== 'string' || type === 'QUOTE_DOUBLE' || /\p{Cc}/u.test(value)) return JSON.stringify(value);
  const needsQuotes = stringify(value, { lineWidth: 0 }) !== `${value}\n` || (flow && /[[\]{},]/.test(value));
  return needsQuotes || type === 'QUOTE_SINGLE' ? `'${value.replaceAll("'", "''")}'` : value;
}

/**
 * Applies an item's splices to the source text of a string and leaves the rest as written. It adds quotes if the string
 * now needs them.
 */
export function spliceScalar(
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
