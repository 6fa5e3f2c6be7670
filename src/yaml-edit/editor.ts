import { isUtf8 } from 'node:buffer';
import type { Place } from '../compiler/diagnostics/finding.ts';
import { parseYamlDocument } from '../compiler/parse/document.ts';
import { parseYaml } from '../compiler/parse/yaml.ts';
import { canonical, type Json } from '../expr/value.ts';
import { UserError } from '../plan/user-error.ts';
import type { FileChange } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { itemAt, itemToJson, toYamlItem, type YamlItem } from './item.ts';
import { withItemsMoved } from './reorder.ts';
import { YamlWriter } from './writer.ts';

interface OpenFile {
  before: string;
  value: Json;
  document: ReturnType<typeof parseYamlDocument>;
  root: YamlItem;
}

/** As the compiler reads it. */
function valueIn(text: string): Json | undefined {
  const { value, problems } = parseYaml(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
  return problems.length === 0 ? value : undefined;
}

/** The YAML files of a catalog, open for editing by the places that the compiler gives. */
export class YamlEditor {
  readonly #open = new Map<string, OpenFile>();

  constructor(private readonly tree: SourceTree) {}

  at({ file, path }: Place): YamlItem | undefined {
    let open = this.#open.get(file);
    if (!open) {
      const bytes = this.tree.read(file) ?? Buffer.alloc(0);
      const before = bytes.toString();
      const value = isUtf8(bytes) ? valueIn(before) : undefined;
      if (value === undefined)
        throw new UserError(`Nothing was changed: ${file} is not valid YAML in UTF-8 with LF or CRLF line ends.`, 1);
      const document = parseYamlDocument(before);
      open = { before, value, document, root: toYamlItem(value, document.contents ?? undefined) };
      this.#open.set(file, open);
    }
    return itemAt(open.root, path);
  }

  /** Each new text is read back, so that a layout which the writer gets wrong is refused and never saved. */
  changes(): FileChange[] {
    return [...this.#open].flatMap(([path, { before, value, document, root }]) => {
      const wanted = canonical(itemToJson(root));
      if (wanted === canonical(value)) return [];
      return [checked({ path, before, after: new YamlWriter(before, document).write(root) }, wanted)];
    });
  }

  /** The file with one list in another order, in place of any other edit. See `withItemsMoved`. */
  reordered(place: Place, order: number[]): FileChange {
    const list = this.at(place) as YamlItem & { value: YamlItem[] };
    const { before, root } = this.#open.get(place.file) as OpenFile;
    const after = withItemsMoved(before, list, order);
    list.value = order.map((from) => list.value[from] as YamlItem);
    return checked({ path: place.file, before, after }, canonical(itemToJson(root)));
  }
}

function checked(change: FileChange, wanted: string): FileChange {
  if (canonical(valueIn(change.after)) === wanted) return change;
  throw new UserError(`Nothing was changed: ${change.path} cannot be rewritten in its layout. Edit it by hand.`, 1);
}
