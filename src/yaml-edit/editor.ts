// The entry to the YAML editor. A caller changes the values of `YamlItem`s, and gets back file changes that keep the
// comments and layout of everything else.
import { isUtf8 } from 'node:buffer';
import type { Place } from '../compiler/index.ts';
import { parseYaml, parseYamlDocument } from '../compiler/index.ts';
import { canonicalJson, type Json } from '../expr/value.ts';
import { UserError } from '../plan/user-error.ts';
import type { FileChange } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { itemAt, itemToJson, toYamlItem, type YamlItem } from './item.ts';
import { withItemsMoved } from './reorder.ts';
import { YamlWriter } from './writer.ts';

interface ParsedFile {
  before: string;
  value: Json;
  document: ReturnType<typeof parseYamlDocument>;
  root: YamlItem;
}

/** Parses a file as the compiler does. Returns undefined if the file has an error. */
function parseValue(text: string): Json | undefined {
  const { value, problems } = parseYaml(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
  return problems.length === 0 ? value : undefined;
}

/** Edits the YAML files of a catalog in memory. A value is addressed by its file and path, as in a diagnostic. */
export class YamlEditor {
  readonly #parsedFiles = new Map<string, ParsedFile>();

  constructor(private readonly tree: SourceTree) {}

  /** Returns the editable item at a place. Each file is parsed when it is first used. */
  itemAt({ file, path }: Place): YamlItem | undefined {
    let parsed = this.#parsedFiles.get(file);
    if (!parsed) {
      const bytes = this.tree.read(file) ?? Buffer.alloc(0);
      const before = bytes.toString();
      const value = isUtf8(bytes) ? parseValue(before) : undefined;
      if (value === undefined)
        throw new UserError(`Nothing was changed: ${file} is not valid YAML in UTF-8 with LF or CRLF line ends.`, 1);
      const document = parseYamlDocument(before);
      parsed = { before, value, document, root: toYamlItem(value, document.contents ?? undefined) };
      this.#parsedFiles.set(file, parsed);
    }
    return itemAt(parsed.root, path);
  }

  /**
   * Returns a change for each file whose items were edited. Each new text is parsed again, so that a layout that the
   * writer gets wrong causes an error and is never saved.
   */
  changes(): FileChange[] {
    return [...this.#parsedFiles].flatMap(([path, { before, value, document, root }]) => {
      const expected = canonicalJson(itemToJson(root));
      if (expected === canonicalJson(value)) return [];
      return [verifyChange({ path, before, after: new YamlWriter(before, document).write(root) }, expected)];
    });
  }

  /**
   * Returns the change that reorders one list. It cannot be combined with other edits of the same file. See
   * `withItemsMoved` for `order`.
   */
  reorderList(place: Place, order: number[]): FileChange {
    const list = this.itemAt(place) as YamlItem & { value: YamlItem[] };
    const { before, root } = this.#parsedFiles.get(place.file) as ParsedFile;
    const after = withItemsMoved(before, list, order);
    list.value = order.map((from) => list.value[from] as YamlItem);
    return verifyChange({ path: place.file, before, after }, canonicalJson(itemToJson(root)));
  }
}

function verifyChange(change: FileChange, expected: string): FileChange {
  if (canonicalJson(parseValue(change.after)) === expected) return change;
  throw new UserError(`Nothing was changed: ${change.path} cannot be rewritten in its layout. Edit it by hand.`, 1);
}
