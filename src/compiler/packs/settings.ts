// Merges each pack's tenon.yaml into the catalog's settings. A pack may give defaults for variables and restrict its
// own tools. Everything else is for the catalog that lists the pack to decide.

import { canonicalJson, type JsonObject, type Value } from '../../expr/value.ts';
import { varsRead } from '../../plan/expressions.ts';
import type { RawSettings } from '../../plan/format/files.ts';
import { expressionsOfVariants } from '../../plan/model.ts';
import { expressionsOfServer, type Policy, type Settings } from '../../plan/settings.ts';
import { childOf } from '../../schema/pointer.ts';
import { childPlace, didYouMean, type Place } from '../diagnostics/diagnostic.ts';
import type { Lowering, OpenFile } from '../lower/lowering.ts';
import { globToPattern } from '../lower/policies.ts';
import { lowerSettings } from '../lower/settings.ts';
import type { DefinitionFile } from '../parse/discover.ts';
import type { OpenPack } from './open.ts';
import { isInPack, showPack } from './pack.ts';

export function mergeSettings(
  catalogFile: OpenFile<RawSettings>,
  packs: OpenPack[],
  files: DefinitionFile[],
): Settings {
  const { top, lowering } = catalogFile;
  const settings = lowerSettings(withPackVars(catalogFile, packs), top, lowering);
  checkOwnVars(settings, catalogFile.raw.vars, lowering);
  for (const pack of packs) {
    const { raw, top: packTop, lowering: packLowering } = pack.settings;
    const packSettings = pack.isFound && lowerSettings(raw, packTop, packLowering);
    if (!packSettings || lowering.origins.isBroken(packSettings.vars)) lowering.origins.markBroken(settings.vars);
    if (!packSettings) continue;
    checkRequirements(pack, settings, packs, catalogFile);
    const tools = files.flatMap(({ kind, name, file }) => (kind === 'tool' && isInPack(pack, file) ? name : []));
    settings.policies.push(...mergePolicies(pack, packSettings.policies, tools, catalogFile));
  }
  return settings;
}

function checkRequirements(
  pack: OpenPack,
  settings: Settings,
  packs: OpenPack[],
  catalogFile: OpenFile<RawSettings>,
): void {
  const { raw, top } = pack.settings;
  const need = (what: string, hint: string, place: Place): void => {
    const related = [{ at: place, message: 'The pack has it here.' }];
    const message = `The pack ${showPack(pack)} needs ${what}.`;
    catalogFile.lowering.report({ code: 'pack-setting', at: pack.at, message, hint, related });
  };
  // The catalog chooses its own fallbacks. If an agent of the pack names such a model too, that agent is reported.
  const fallbacks = Object.values(raw.models ?? {})
    .flatMap((model) => [model, ...Object.values(model.environments ?? {})])
    .map(({ fallback }) => fallback);
  for (const key of ['models', 'servers'] as const) {
    if (catalogFile.lowering.hasErrorWithin(childPlace(catalogFile.top, key))) continue;
    for (const name of Object.keys(raw[key] ?? {}).filter((one) => !Object.hasOwn(settings[key], one))) {
      if (key === 'models' && fallbacks.includes(name)) continue;
      const hint = `Declare it under \`${key}\` here: a pack does not choose where data and secrets are sent.`;
      need(`the ${key.slice(0, -1)} \`${name}\``, hint, childPlace(top, key, name));
      // This keeps each use of the missing name from being reported again.
      catalogFile.lowering.origins.markBroken(settings[key]);
    }
  }
  const { steps, valueBytes, expressionWork } = settings.limits;
  for (const [key, limit] of Object.entries({ steps, value_bytes: valueBytes, expression_work: expressionWork })) {
    const asked = raw.limits?.[key as keyof typeof raw.limits] ?? 0;
    if (asked <= limit || Object.hasOwn(catalogFile.raw.limits ?? {}, key)) continue;
    need(
      `\`limits.${key}\` of ${asked}`,
      'Set that limit here, to this value or another.',
      childPlace(top, 'limits', key),
    );
  }
  for (const { raw: needed, root, at } of pack.needs) {
    if (root === undefined || packs.some((one) => one.root === root)) continue;
    need(`the pack \`${needed.from}\``, 'List it under `packs` here too, so that all that joins is in one list.', at);
  }
}

function mergePolicies(
  pack: OpenPack,
  packSettings: Policy[],
  tools: string[],
  { lowering }: OpenFile<RawSettings>,
): Policy[] {
  const { origins, report } = lowering;
  const names = packSettings.map(({ name }) => name);
  const declined = pack.entry.without_policies ?? [];
  declined.forEach((name, index) => {
    if (names.includes(name)) return;
    const message = `The pack ${showPack(pack)} has no policy \`${name}\`.`;
    const at = childPlace(pack.at, 'without_policies', index);
    report({ code: 'unknown-reference', at, message, ...didYouMean(name, names) });
  });
  return packSettings.flatMap((policy) => {
    if (declined.includes(policy.name) || origins.isBroken(policy)) return [];
    if (policy.decision === 'allow') {
      report({
        code: 'pack-setting',
        at: pack.at,
        message: `The policy \`${policy.name}\` of the pack ${showPack(pack)} allows calls, and a pack may only tighten.`,
        hint: `Write \`{ from: "${pack.name}", without_policies: [${policy.name}] }\`. If you want it, copy it to \`policies\` here.`,
        related: [{ at: origins.of(policy), message: 'The pack has it here.' }],
      });
      return [];
    }
    // The policy's globs and effects were written for the pack's tools, so they must not match any others.
    const pattern = new RegExp(policy.tools?.pattern ?? '');
    const matching = tools.filter((name) => pattern.test(name));
    const scope = {
      written: policy.tools?.written ?? matching,
      pattern: matching.map(globToPattern).join('|') || '(?!)',
    };
    return origins.set({ ...policy, name: `${pack.name}:${policy.name}`, tools: scope }, origins.of(policy));
  });
}

/**
 * Returns the catalog's settings, with the packs' variables as defaults for those that the catalog does not declare.
 */
export function withPackVars({ raw, lowering }: OpenFile<RawSettings>, packs: OpenPack[]): RawSettings {
  if (packs.length === 0) return raw;
  const environments = Object.keys(raw.environments ?? {});
  const providers = new Map<string, { pack: OpenPack; values: Value[] }>();
  for (const pack of packs) {
    const { vars = {}, environments: overlays = {} } = pack.settings.raw;
    for (const [key, value] of Object.entries(vars).filter(([one]) => !Object.hasOwn(raw.vars ?? {}, one))) {
      const values = [value, ...environments.map((name) => childOf(childOf(overlays, name), key))];
      const first = providers.get(key);
      if (!first) providers.set(key, { pack, values });
      else if (canonicalJson(first.values) !== canonicalJson(values)) {
        const message = `The packs ${showPack(first.pack)} and ${showPack(pack)} give \`vars.${key}\` different values.`;
        lowering.report({ code: 'pack-setting', at: pack.at, message, hint: 'Set it under `vars` here.' });
      }
    }
  }
  const defaults = (index: number): JsonObject =>
    Object.fromEntries(
      [...providers].flatMap(([key, { values }]) => (values[index] === undefined ? [] : [[key, values[index]]])),
    );
  const overlays = environments.map((name, index) => [name, { ...defaults(index + 1), ...raw.environments?.[name] }]);
  return { ...raw, vars: { ...defaults(0), ...raw.vars }, environments: Object.fromEntries(overlays) };
}

/**
 * Reports a policy, model or server that reads a variable whose value comes from a pack. Upgrading the pack could
 * otherwise change a policy's threshold, or the address that a secret is sent to.
 */
export function checkOwnVars(settings: Settings, catalogVars: JsonObject = {}, { origins, report }: Lowering): void {
  const given = new Set(Object.keys(settings.vars).filter((key) => !Object.hasOwn(catalogVars, key)));
  if (given.size === 0) return;
  for (const expr of [
    ...settings.policies.map((policy) => policy.if),
    ...Object.values(settings.models).flatMap(expressionsOfVariants),
    ...Object.values(settings.servers).flatMap(expressionsOfServer),
  ]) {
    const [key] = expr ? varsRead(expr, given) : [];
    if (!expr || key === undefined) continue;
    const message = `This reads \`vars.${key}\`, whose value a pack gives and could change.`;
    report({ code: 'pack-setting', at: origins.of(expr), message, hint: 'Set it under `vars` here.' });
  }
}
