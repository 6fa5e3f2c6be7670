import { canonicalJson, type JsonObject, type Value } from '../../expr/value.ts';
import { varsRead } from '../../plan/expressions.ts';
import type { RawSettings } from '../../plan/format/files.ts';
import type { Settings } from '../../plan/settings.ts';
import { expressionsOfModel, expressionsOfServer } from '../../plan/settings.ts';
import { childOf } from '../../schema/pointer.ts';
import type { Lowering } from '../lower/lowering.ts';
import type { OpenFile } from '../lower/skill.ts';
import type { OpenPack } from './open.ts';
import { showPack } from './pack.ts';

/** Our settings, with the packs' variables as defaults for those that we do not declare. */
export function withPackVars({ raw, lowering }: OpenFile<RawSettings>, packs: OpenPack[]): RawSettings {
  if (packs.length === 0) return raw;
  const environments = Object.keys(raw.environments ?? {});
  const givers = new Map<string, { pack: OpenPack; values: Value[] }>();
  for (const pack of packs) {
    const { vars = {}, environments: overlays = {} } = pack.settings.raw;
    for (const [key, value] of Object.entries(vars).filter(([one]) => !Object.hasOwn(raw.vars ?? {}, one))) {
      const values = [value, ...environments.map((name) => childOf(childOf(overlays, name), key))];
      const first = givers.get(key);
      if (!first) givers.set(key, { pack, values });
      else if (canonicalJson(first.values) !== canonicalJson(values)) {
        const message = `The packs ${showPack(first.pack)} and ${showPack(pack)} give \`vars.${key}\` different values.`;
        lowering.report({ code: 'pack-setting', at: pack.at, message, hint: 'Set it under `vars` here.' });
      }
    }
  }
  const defaults = (index: number): JsonObject =>
    Object.fromEntries(
      [...givers].flatMap(([key, { values }]) => (values[index] === undefined ? [] : [[key, values[index]]])),
    );
  const overlays = environments.map((name, index) => [name, { ...defaults(index + 1), ...raw.environments?.[name] }]);
  return { ...raw, vars: { ...defaults(0), ...raw.vars }, environments: Object.fromEntries(overlays) };
}

/** An upgrade must not move the threshold of our policy, or the address that our secret is sent to. */
export function checkOwnVars(settings: Settings, own: JsonObject = {}, { origins, report }: Lowering): void {
  const given = new Set(Object.keys(settings.vars).filter((key) => !Object.hasOwn(own, key)));
  if (given.size === 0) return;
  for (const expr of [
    ...settings.policies.map((policy) => policy.if),
    ...Object.values(settings.models).flatMap(expressionsOfModel),
    ...Object.values(settings.servers).flatMap(expressionsOfServer),
  ]) {
    const [key] = expr ? varsRead(expr, given) : [];
    if (!expr || key === undefined) continue;
    const message = `This reads \`vars.${key}\`, whose value a pack gives and could change.`;
    report({ code: 'pack-setting', at: origins.of(expr), message, hint: 'Set it under `vars` here.' });
  }
}
