import { fieldsRead } from '../../expr/reads.ts';
import type { Expr } from '../../expr/tree.ts';
import { byCodeUnit, type JsonObject } from '../../expr/value.ts';
import type { RawModel } from '../../plan/format/settings.ts';
import type { ModelSettings } from '../../plan/settings.ts';
import { below, type Place } from '../diagnostics/finding.ts';
import { type Lowering, present } from './lowering.ts';

const DEFAULT_TIMEOUT = 300_000;
const DEFAULT_ATTEMPTS = 5;

export function lowerModel(raw: RawModel, place: Place, lowering: Lowering): ModelSettings {
  const part = (key: 'model' | 'url' | 'api_key' | 'headers'): Expr | undefined =>
    lowering.expression(raw[key], below(place, key));
  const parts = { model: part('model') as Expr, url: part('url'), apiKey: part('api_key'), headers: part('headers') };
  const needed = raw.provider === 'anthropic' ? 'api_key' : 'url';
  if (raw[needed] === undefined && !lowering.isCut(below(place, needed))) {
    lowering.report({ code: 'missing-key', at: place, message: `An ${raw.provider} model needs \`${needed}\`.` });
  }
  if (parts.apiKey && !lowering.origins.isBroken(parts.apiKey) && fieldsRead('secrets', [parts.apiKey]).length === 0) {
    lowering.report({
      code: 'invalid-value',
      at: below(place, 'api_key'),
      message: 'A key must come from `secrets`, which keeps it out of git, the journal and the logs.',
      hint: 'Write `${{ secrets.MODEL_KEY }}`, and set that environment variable. Leave it out if the server needs none.',
    });
  }
  const model = present({
    provider: raw.provider,
    ...parts,
    options: raw.options && lowering.plain(raw.options as JsonObject, below(place, 'options')),
    timeout: lowering.duration(raw.timeout, below(place, 'timeout')) ?? DEFAULT_TIMEOUT,
    attempts: raw.attempts ?? DEFAULT_ATTEMPTS,
    secrets: fieldsRead('secrets', Object.values(parts)).sort(byCodeUnit),
  });
  return lowering.origins.set(model, place);
}
