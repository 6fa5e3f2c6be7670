// Reads and adds to the top-level sections of tenon.yaml, for the commands that import or scaffold something. The
// editing itself is done by `yaml-edit/`.

import { parseYaml } from '../compiler/index.ts';
import { canonicalJson, isObject, type Json, type JsonObject } from '../expr/value.ts';
import { definitionText } from '../interop/definitions.ts';
import type { ExportedSettings } from '../interop/json/format.ts';
import type { Omission } from '../interop/omission.ts';
import { UserError } from '../plan/user-error.ts';
import { childOf } from '../schema/pointer.ts';
import type { FileChange } from '../source/changes.ts';
import { changeToContent, withChanges } from '../source/changes.ts';
import { SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';
import { appendLines } from '../yaml-edit/append.ts';
import { YamlEditor } from '../yaml-edit/editor.ts';
import { fieldsOf, itemToJson, toYamlItem } from '../yaml-edit/item.ts';

function readSetting(tree: SourceTree, key: string): Json | undefined {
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
  if (parseYaml(before).value === null)
    return [{ path: SETTINGS_FILE, before, after: appendLines(before, definitionText({ [key]: entries })) }];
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

/**
 * Merges the settings of an imported file into tenon.yaml. An existing setting is never replaced, since other
 * definitions depend on it, and a policy that allows calls is never added. Each setting that is left out is reported.
 */
export function mergeSettings(
  tree: SourceTree,
  imported: ExportedSettings,
): { changes: FileChange[]; omissions: Omission[] } {
  const omissions: Omission[] = [];
  const isNew = (at: string, ours: Json | undefined, theirs: Json): boolean => {
    if (ours !== undefined && canonicalJson(ours) !== canonicalJson(theirs)) {
      omissions.push({ at, reason: 'this catalog has its own, which stays' });
    }
    return ours === undefined;
  };
  const newEntriesOf = (key: 'vars' | 'models' | 'servers'): JsonObject => {
    const ours = readSettingsSection(tree, key);
    return Object.fromEntries(
      Object.entries(imported[key]).filter(([name, value]) => isNew(`${key}.${name}`, childOf(ours, name), value)),
    );
  };
  const vars = newEntriesOf('vars');
  const ourEnvironments = readSettingsSection(tree, 'environments');
  const environments = Object.entries(imported.environments).flatMap(([name, overlay]) => {
    const ours = childOf(ourEnvironments, name);
    const added = Object.entries(overlay).filter(([key]) => Object.hasOwn(vars, key));
    return isObject(ours) && added.length === 0
      ? []
      : [[name, { ...Object.fromEntries(added), ...(ours as JsonObject) }]];
  });
  const ourPolicies = [readSetting(tree, 'policies') ?? []].flat();
  const policies = imported.policies.filter((policy) => {
    const at = `policies.${policy.name}`;
    const ours = ourPolicies.find((existing) => childOf(existing, 'name') === policy.name);
    if (!isNew(at, ours, policy)) return false;
    if (policy.then === 'allow') omissions.push({ at, reason: 'it allows calls: copy it by hand if you want it' });
    return policy.then !== 'allow';
  });

  const additions = {
    vars,
    environments: Object.fromEntries(environments),
    models: newEntriesOf('models'),
    servers: newEntriesOf('servers'),
    policies,
  };
  let after = tree;
  for (const [key, entries] of Object.entries(additions))
    after = withChanges(after, addToSettingsSection(after, key, entries));
  return { changes: changeToContent(tree, SETTINGS_FILE, String(after.read(SETTINGS_FILE))), omissions };
}
