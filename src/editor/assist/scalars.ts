// Lists the scalars of a YAML text with their paths and positions.
import { isMap, isScalar, isSeq, type Scalar } from 'yaml';
import { isMergeKey, keyName, parseYamlDocument } from '../../compiler/index.ts';
import type { Path } from './file-view.ts';

/** A key or a value in a YAML text. A key has the path of the mapping that contains it. */
export interface YamlScalar {
  text: string;
  path: Path;
  isKey: boolean;
  node: Scalar.Parsed;
}

/** Lists every key and scalar value, in source order. */
export function scalarsIn(text: string): YamlScalar[] {
  const found: YamlScalar[] = [];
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
