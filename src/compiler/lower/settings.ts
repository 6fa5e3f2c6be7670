import type { JsonObject } from '../../expr/value.ts';
import type { RawSettings } from '../../plan/format/files.ts';
import { NAME_PATTERN } from '../../plan/reference.ts';
import { DEFAULT_LIMITS, type Settings } from '../../plan/settings.ts';
import { childPlace, keyPlace, type Place } from '../diagnostics/finding.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { Lowering } from './lowering.ts';
import { lowerModel } from './models.ts';
import { lowerNamedEntries } from './named.ts';
import { lowerPolicies } from './policies.ts';
import { lowerServer } from './servers.ts';

export function lowerSettings(raw: RawSettings, top: Place, lowering: Lowering): Settings {
  const place = childPlace(top, 'vars');
  const vars = lowering.origins.set({ ...raw.vars }, place);
  lowering.literalValue(vars, place);
  const environments = Object.entries(raw.environments ?? {}).map(([name, overlay]) => {
    const at = childPlace(top, 'environments', name);
    checkEnvironment(name, overlay, vars, at, lowering);
    const known = Object.entries(overlay).filter(([key]) => Object.hasOwn(vars, key));
    return [name, lowering.origins.set({ ...vars, ...Object.fromEntries(known) }, at)];
  });
  const limits = {
    steps: raw.limits?.steps ?? DEFAULT_LIMITS.steps,
    valueBytes: raw.limits?.value_bytes ?? DEFAULT_LIMITS.valueBytes,
    expressionWork: raw.limits?.expression_work ?? DEFAULT_LIMITS.expressionWork,
  };
  const models = lowerNamedEntries(raw.models, childPlace(top, 'models'), lowering, lowerModel);
  const servers = lowerNamedEntries(raw.servers, childPlace(top, 'servers'), lowering, lowerServer);
  const policies = lowerPolicies(raw.policies, childPlace(top, 'policies'), lowering);
  const settings = lowering.origins.set(
    { vars, environments: Object.fromEntries(environments), limits, models, servers, policies },
    top,
  );
  if (lowering.isCut(top) || lowering.isDamaged(place) || lowering.isDamaged(childPlace(top, 'environments'))) {
    lowering.origins.markBroken(vars);
  }
  return settings;
}

function checkEnvironment(name: string, overlay: JsonObject, vars: JsonObject, place: Place, lowering: Lowering): void {
  if (!NAME_PATTERN.test(name)) {
    lowering.report({
      code: 'invalid-name',
      at: keyPlace(place),
      message: `\`${name}\` is not a valid name for an environment.`,
      hint: 'Use letters, digits, `_` and `-`.',
    });
  }
  lowering.literalValue(overlay, place);
  if (lowering.isCut({ file: place.file, path: ['vars'] })) return;
  for (const key of Object.keys(overlay).filter((one) => !Object.hasOwn(vars, one))) {
    lowering.report({
      code: 'unknown-variable',
      at: keyPlace(childPlace(place, key)),
      message: `\`${key}\` is not declared under \`vars\`.`,
      hint:
        key === 'vars'
          ? `An environment holds its variables directly: move them up, under \`${name}\`.`
          : 'Declare it there with the value that it has in the other environments.',
      ...didYouMean(key, Object.keys(vars)),
    });
  }
}
