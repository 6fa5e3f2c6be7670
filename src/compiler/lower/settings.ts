// Lowers tenon.yaml: its variables, environments, limits, models and MCP servers.
import { type Expr, fieldsRead } from '../../expr/tree.ts';
import { byCodeUnit, type JsonObject } from '../../expr/value.ts';
import type { RawSettings } from '../../plan/format/files.ts';
import type { RawModel, RawServer } from '../../plan/format/settings.ts';
import type { ModelSettings } from '../../plan/model.ts';
import { NAME_PATTERN } from '../../plan/reference.ts';
import {
  DEFAULT_LIMITS,
  DEFAULT_ROLLOUT,
  expressionsOfServer,
  type McpServerSettings,
  type Settings,
} from '../../plan/settings.ts';
import { childPlace, didYouMean, keyPlace, type Place } from '../diagnostics/diagnostic.ts';
import { type Lowering, omitUndefined } from './lowering.ts';
import { lowerPolicies } from './policies.ts';
import { lowerArguments, lowerPaths } from './tool.ts';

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
  const limits = omitUndefined({
    steps: raw.limits?.steps ?? DEFAULT_LIMITS.steps,
    valueBytes: raw.limits?.value_bytes ?? DEFAULT_LIMITS.valueBytes,
    expressionWork: raw.limits?.expression_work ?? DEFAULT_LIMITS.expressionWork,
    costPerRun: raw.limits?.cost_per_run,
    costPerDay: raw.limits?.cost_per_day,
  });
  const models = lowerNamedEntries(raw.models, childPlace(top, 'models'), lowering, lowerModel);
  const servers = lowerNamedEntries(raw.servers, childPlace(top, 'servers'), lowering, lowerServer);
  const policies = lowerPolicies(raw.policies, childPlace(top, 'policies'), lowering);
  const rollout = raw.rollout && {
    share: raw.rollout.share ?? DEFAULT_ROLLOUT.share,
    runs: raw.rollout.runs ?? DEFAULT_ROLLOUT.runs,
    duration: lowering.duration(raw.rollout.for, childPlace(top, 'rollout', 'for')) ?? DEFAULT_ROLLOUT.duration,
  };
  const settings = lowering.origins.set(
    {
      vars,
      environments: Object.fromEntries(environments),
      limits,
      models,
      servers,
      policies,
      ...(rollout && { rollout }),
    },
    top,
  );
  if (
    lowering.hasErrorAt(top) ||
    lowering.hasErrorWithin(place) ||
    lowering.hasErrorWithin(childPlace(top, 'environments'))
  ) {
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
  if (lowering.hasErrorAt({ file: place.file, path: ['vars'] })) return;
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

/** Lowers a section of tenon.yaml that maps names to entries, and sorts it by name. */
export function lowerNamedEntries<Raw, Entry>(
  raw: Record<string, Raw> | undefined,
  place: Place,
  lowering: Lowering,
  lowerEntry: (raw: Raw, place: Place, lowering: Lowering) => Entry,
): Record<string, Entry> {
  const entries = Object.entries(raw ?? {}).sort(([a], [b]) => byCodeUnit(a, b));
  const all = Object.fromEntries(
    entries.map(([name, one]) => [name, lowerEntry(one, childPlace(place, name), lowering)]),
  );
  const mayLackEntries = lowering.hasErrorWithin(place) || lowering.hasErrorAt({ ...place, path: [] });
  return mayLackEntries ? lowering.placeholder(all, place) : lowering.origins.set(all, place);
}

const DEFAULT_IDLE_TIMEOUT = 300_000;
/** A reply that never ends is given up after this long, even if the model keeps sending. */
const LONGEST_REPLY = 3_600_000;
/** What Anthropic charges for writing to its cache, against plain input. */
const CACHE_WRITE_FACTOR = 1.25;
const DEFAULT_ATTEMPTS = 5;

export function lowerModel(raw: RawModel, place: Place, lowering: Lowering): ModelSettings {
  const part = (key: 'model' | 'url' | 'api_key' | 'headers'): Expr | undefined =>
    lowering.expression(raw[key], childPlace(place, key));
  const parts = { model: part('model') as Expr, url: part('url'), apiKey: part('api_key'), headers: part('headers') };
  // A provider's own endpoint needs a key. A server of one's own may not.
  const needed = raw.provider === 'openai-compatible' ? 'url' : 'api_key';
  if (raw.url === undefined && raw[needed] === undefined && !lowering.hasErrorAt(childPlace(place, needed))) {
    const message = `A model whose provider is ${raw.provider} needs \`${needed}\`.`;
    lowering.report({ code: 'missing-key', at: place, message });
  }
  if (parts.apiKey && !lowering.origins.isBroken(parts.apiKey) && fieldsRead('secrets', [parts.apiKey]).length === 0) {
    lowering.report({
      code: 'invalid-value',
      at: childPlace(place, 'api_key'),
      message: 'A key must come from `secrets`, which keeps it out of git, the journal and the logs.',
      hint: 'Write `${{ secrets.MODEL_KEY }}`, and set that environment variable. Leave it out if the server needs none.',
    });
  }
  const { price, environments } = raw;
  const idleTimeout = lowering.duration(raw.timeout, childPlace(place, 'timeout')) ?? DEFAULT_IDLE_TIMEOUT;
  const model = omitUndefined({
    provider: raw.provider,
    ...parts,
    options: raw.options && lowering.literalValue(raw.options as JsonObject, childPlace(place, 'options')),
    timeout: Math.max(LONGEST_REPLY, 2 * idleTimeout),
    idleTimeout,
    attempts: raw.attempts ?? DEFAULT_ATTEMPTS,
    maxContext: raw.max_context,
    price: price && {
      input: price.input,
      cachedInput: price.cached_input ?? price.input,
      cacheWrite: price.cache_write ?? price.input * CACHE_WRITE_FACTOR,
      output: price.output,
    },
    fallback: lowering.literalText(raw.fallback, childPlace(place, 'fallback')),
    environments:
      environments && lowerNamedEntries(environments, childPlace(place, 'environments'), lowering, lowerModel),
    secrets: fieldsRead('secrets', Object.values(parts)).sort(byCodeUnit),
  });
  return lowering.origins.set(model, place);
}

/** The keys that belong to each way of reaching a server. */
const TRANSPORT_KEYS = { command: ['env', 'files'], url: ['headers'] } as const;

export function lowerServer(raw: RawServer, place: Place, lowering: Lowering): McpServerSettings {
  if (lowering.hasErrorWithin(place) || !hasOneTransport(raw, place, lowering)) {
    return lowering.placeholder({ files: [], secrets: [] }, place);
  }
  const part = (key: 'env' | 'url' | 'headers'): Expr | undefined =>
    lowering.expression(raw[key], childPlace(place, key));
  const word = (text: string, at: Place): Expr => lowering.expression(text, at) as Expr;
  const parts = {
    command: raw.command && lowerArguments(raw.command, childPlace(place, 'command'), lowering, word),
    env: part('env'),
    url: part('url'),
    headers: part('headers'),
    files: lowerPaths(raw.files, childPlace(place, 'files'), lowering),
  };
  const server = omitUndefined({
    ...parts,
    secrets: fieldsRead('secrets', expressionsOfServer(parts)).sort(byCodeUnit),
  });
  const isBroken = (raw.command && !parts.command) || lowering.origins.isBroken(parts.files);
  return isBroken ? lowering.placeholder(server, place) : lowering.origins.set(server, place);
}

function hasOneTransport(raw: RawServer, place: Place, lowering: Lowering): boolean {
  const [transport, second] = Object.keys(raw).filter((key) => key === 'command' || key === 'url');
  if (!transport) lowering.report({ code: 'missing-key', at: place, message: 'A server needs `command` or `url`.' });
  else if (second) lowering.reportMisplaced(childPlace(place, second), 'A server has `command` or `url`, not both.');
  else {
    const other = transport === 'url' ? 'command' : 'url';
    for (const key of TRANSPORT_KEYS[other].filter((one) => raw[one])) {
      lowering.reportMisplaced(
        childPlace(place, key),
        `\`${key}\` goes with \`${other}\`, but this server has \`${transport}\`.`,
      );
    }
  }
  return transport !== undefined && second === undefined;
}
