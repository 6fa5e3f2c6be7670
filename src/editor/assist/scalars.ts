import { isMap, isScalar, isSeq, type Scalar } from 'yaml';
import { isMergeKey, keyName, parseYamlDocument } from '../../compiler/index.ts';
import type { Path } from './view.ts';

/** A key or a value, where it is written. A key's path is that of its mapping. */
export interface Written {
  text: string;
  path: Path;
  isKey: boolean;
  node: Scalar.Parsed;
}

/** Every key and plain value of a YAML text, in order. */
export function scalarsIn(text: string): Written[] {
  const found: Written[] = [];
  const visit = (node: unknown, path: Path, isKey = false): void => {
    if (isScalar(node)) found.push({ text: node.source ?? '', path, isKey, node: node as Scalar.Parsed });
    if (isSeq(node)) for (const [index, item] of node.items.entries()) visit(item, [...path, index]);
    for (const pair of isMap(node) ? node.items : []) {
      const name = keyName(pair.key);
      if (name === undefined) continue;
      if (!isMergeKey(pair)) visit(pair.key, path, true);
      visit(pair.value, isMergeKey(pair) ? path : [...path, name]);
    }
  };
  visit(parseYamlDocument(text).contents, []);
  return found;
}
