import { type Expr, fieldsRead } from '../../expr/tree.ts';
import { byCodeUnit, type JsonObject } from '../../expr/value.ts';
import type { RawModel } from '../../plan/format/settings.ts';
import type { ModelSettings } from '../../plan/settings.ts';
import { childPlace, type Place } from '../diagnostics/finding.ts';
import { type Lowering, omitUndefined } from './lowering.ts';

const DEFAULT_TIMEOUT = 300_000;
const DEFAULT_ATTEMPTS = 5;

export function lowerModel(raw: RawModel, place: Place, lowering: Lowering): ModelSettings {
  const part = (key: 'model' | 'url' | 'api_key' | 'headers'): Expr | undefined =>
    lowering.expression(raw[key], childPlace(place, key));
  const parts = { model: part('model') as Expr, url: part('url'), apiKey: part('api_key'), headers: part('headers') };
  const needed = raw.provider === 'anthropic' ? 'api_key' : 'url';
  if (raw[needed] === undefined && !lowering.isCut(childPlace(place, needed))) {
    lowering.report({ code: 'missing-key', at: place, message: `An ${raw.provider} model needs \`${needed}\`.` });
  }
  if (parts.apiKey && !lowering.origins.isBroken(parts.apiKey) && fieldsRead('secrets', [parts.apiKey]).length === 0) {
    lowering.report({
      code: 'invalid-value',
      at: childPlace(place, 'api_key'),
      message: 'A key must come from `secrets`, which keeps it out of git, the journal and the logs.',
      hint: 'Write `${{ secrets.MODEL_KEY }}`, and set that environment variable. Leave it out if the server needs none.',
    });
  }
  const model = omitUndefined({
    provider: raw.provider,
    ...parts,
    options: raw.options && lowering.literalValue(raw.options as JsonObject, childPlace(place, 'options')),
    timeout: lowering.duration(raw.timeout, childPlace(place, 'timeout')) ?? DEFAULT_TIMEOUT,
    attempts: raw.attempts ?? DEFAULT_ATTEMPTS,
    secrets: fieldsRead('secrets', Object.values(parts)).sort(byCodeUnit),
  });
  return lowering.origins.set(model, place);
}
