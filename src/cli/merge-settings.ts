import { canonicalJson, isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { CarriedSettings } from '../interop/json/format.ts';
import type { Omission } from '../interop/omission.ts';
import { childOf } from '../schema/pointer.ts';
import { changeToContent, type FileChange, withChanges } from '../source/changes.ts';
import { SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';
import { addToSettingsSection, readSetting, readSettingsSection } from './edit-settings.ts';

/**
 * Merges the settings of an imported file into tenon.yaml. An existing setting is never replaced, since other
 * definitions depend on it, and a policy that allows calls is never added. Each setting that is left out is reported.
 */
export function mergeSettings(
  tree: SourceTree,
  imported: CarriedSettings,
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
