// Reads and adds to the top-level sections of tenon.yaml, for the commands that import or scaffold something.
import { parseYaml } from '../compiler/index.ts';
import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import { definitionText } from '../interop/imported.ts';
import { UserError } from '../plan/user-error.ts';
import type { FileChange } from '../source/changes.ts';
import { SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';
import { YamlEditor } from '../yaml-edit/editor.ts';
import { fieldsOf, itemToJson, toYamlItem } from '../yaml-edit/item.ts';

export function readSetting(tree: SourceTree, key: string): Json | undefined {
  const item = new YamlEditor(tree).itemAt({ file: SETTINGS_FILE, path: [key] });
  return item && itemToJson(item);
}

/** Returns the mapping under a top-level key such as `vars`, or an empty one. */
export function readSettingsSection(tree: SourceTree, key: string): JsonObject {
  const value = readSetting(tree, key);
  return isObject(value) ? value : {};
}

/**
 * Returns the change that sets entries, or appends list items, under a top-level key. The rest of the file keeps its
 * bytes.
 */
export function addToSettingsSection(tree: SourceTree, key: string, entries: JsonObject | Json[]): FileChange[] {
  if (Object.keys(entries).length === 0) return [];
  const before = tree.read(SETTINGS_FILE)?.toString() ?? '';
  if (parseYaml(before).value === null) {
    const text = (before === '' || before.endsWith('\n') ? '' : '\n') + definitionText({ [key]: entries });
    return [
      { path: SETTINGS_FILE, before, after: before + (before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text) },
    ];
  }
  const editor = new YamlEditor(tree);
  const top = fieldsOf(editor.itemAt({ file: SETTINGS_FILE, path: [] }));
  if (!top) throw new UserError(`Nothing was written: ${SETTINGS_FILE} is not a mapping.`, 1);
  const fields = fieldsOf(top.get(key));
  const items = top.get(key)?.value;
  if (Array.isArray(items) && Array.isArray(entries)) items.push(...entries.map((entry) => toYamlItem(entry)));
  else if (!fields) top.set(key, toYamlItem(entries));
  for (const [name, value] of Object.entries(entries)) fields?.set(name, toYamlItem(value));
  return editor.changes();
}
