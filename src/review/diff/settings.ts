// Compares the settings in tenon.yaml: variables, environments, limits, models, servers, policies and the rollout.
import { canonicalJson, isObject, type JsonObject, ownField, type Value } from '../../expr/value.ts';
import { showDuration } from '../../plan/duration.ts';
import type { ModelSettings } from '../../plan/model.ts';
import type { Limits, McpServerSettings, Policy, RolloutSettings, Settings } from '../../plan/settings.ts';
import { childOf } from '../../schema/pointer.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import {
  comparedElsewhere,
  compareFacets,
  exprText,
  type Facets,
  type FacetTable,
  facetsOf,
  optionFacets,
  setText,
  valueFacets,
} from './facets.ts';
import { type CatalogChange, type ChangeDetail, changeActionOf } from './report.ts';
import { fieldSuffix, keysOfBoth } from './schemas.ts';

const LIMIT_KEYS: Record<keyof Limits, string> = {
  steps: 'steps',
  valueBytes: 'value_bytes',
  expressionWork: 'expression_work',
  costPerRun: 'cost_per_run',
  costPerDay: 'cost_per_day',
};

const MODEL: FacetTable<ModelSettings> = {
  provider: (provider) => ({ provider }),
  model: (model) => ({ model: exprText(model) }),
  url: (url) => ({ url: exprText(url) }),
  apiKey: (key) => ({ api_key: exprText(key) }),
  headers: (headers) => valueFacets('headers', headers),
  options: optionFacets,
  // The limit on a whole request follows from the limit on silence.
  timeout: comparedElsewhere,
  idleTimeout: (timeout) => ({ timeout: showDuration(timeout) }),
  maxContext: (max) => ({ max_context: String(max) }),
  price: (price) => ({
    'price.input': String(price.input),
    'price.cached_input': String(price.cachedInput),
    'price.cache_write': String(price.cacheWrite),
    'price.output': String(price.output),
  }),
  fallback: (fallback) => ({ fallback }),
  environments: (variants): Facets =>
    Object.fromEntries(
      Object.entries(variants).flatMap(([name, variant]) =>
        Object.entries(facetsOf(variant, MODEL)).map(([label, facet]) => [`environments.${name}.${label}`, facet]),
      ),
    ),
  attempts: (attempts) => ({ attempts: String(attempts) }),
  secrets: comparedElsewhere,
};

const SERVER: FacetTable<McpServerSettings> = {
  command: (words) => ({
    command: JSON.stringify(words.map((word) => ('file' in word ? `./${word.file}` : exprText(word)))),
  }),
  env: (env) => valueFacets('env', env),
  url: (url) => ({ url: exprText(url) }),
  headers: (headers) => valueFacets('headers', headers),
  files: (files) => ({ files: files.length > 0 ? setText(files) : undefined }),
  secrets: comparedElsewhere,
};

const POLICY: FacetTable<Policy> = {
  name: comparedElsewhere,
  tools: ({ written }) => ({ tools: setText(written) }),
  effects: ([effect]) => ({ effect }),
  successors: (names) => ({ 'follows to': names.length > 0 ? setText(names) : undefined }),
  if: (condition) => ({ if: exprText(condition) }),
  decision: (then) => ({ then }),
  approvers: (roles) => ({ approvers: setText(roles) }),
  reason: (reason) => ({ reason }),
};

const ROLLOUT: FacetTable<RolloutSettings> = {
  share: (share) => ({ share: String(share) }),
  runs: (runs) => ({ runs: String(runs) }),
  duration: (duration) => ({ for: showDuration(duration) }),
};

const SECTIONS: Record<keyof Settings, (oldSettings: Settings, newSettings: Settings) => CatalogChange[]> = {
  vars: (oldSettings, newSettings) =>
    keysOfBoth(oldSettings.vars, newSettings.vars).flatMap((name) => {
      const [before, after] = [childOf(oldSettings.vars, name), childOf(newSettings.vars, name)];
      return changeOf(
        'var',
        name,
        changeActionOf(before, after),
        valueDetails(`vars${fieldSuffix(name)}`, before, after),
      );
    }),

  environments: (oldSettings, newSettings) =>
    keysOfBoth(oldSettings.environments, newSettings.environments).flatMap((name) => {
      const [before, after] = [childOf(oldSettings.environments, name), childOf(newSettings.environments, name)];
      const details = keysOfBoth(oldSettings.vars, newSettings.vars)
        .filter((key) => overrides(before, oldSettings.vars, key) || overrides(after, newSettings.vars, key))
        .flatMap((key) => valueDetails(`vars${fieldSuffix(key)}`, childOf(before, key), childOf(after, key)));
      return changeOf('environment', name, changeActionOf(before, after), details);
    }),

  limits: (oldSettings, newSettings) =>
    (Object.entries(LIMIT_KEYS) as [keyof Limits, string][]).flatMap(([key, name]) =>
      changeOf(
        'limit',
        name,
        'changed',
        valueDetails(`limits.${name}`, oldSettings.limits[key], newSettings.limits[key]),
      ),
    ),

  models: (oldSettings, newSettings) => compareNamed('model', oldSettings.models, newSettings.models, MODEL),

  servers: (oldSettings, newSettings) => compareNamed('server', oldSettings.servers, newSettings.servers, SERVER),

  policies: (oldSettings, newSettings) =>
    compareNamed('policy', byName(oldSettings.policies), byName(newSettings.policies), POLICY),

  rollout: ({ rollout: before }, { rollout: after }) =>
    compareNamed('setting', before ? { rollout: before } : {}, after ? { rollout: after } : {}, ROLLOUT),
};

export function compareSettings(oldSettings: Settings, newSettings: Settings): CatalogChange[] {
  return Object.values(SECTIONS).flatMap((compare) => compare(oldSettings, newSettings));
}

/** Returns the variables whose value changed, either by default or in an environment that both versions have. */
export function changedVars(oldSettings: Settings, newSettings: Settings): Set<string> {
  const commonEnvironments = Object.keys(newSettings.environments).filter((name) =>
    Object.hasOwn(oldSettings.environments, name),
  );
  const valuesOf = ({ vars, environments }: Settings, key: string): string =>
    canonicalJson(
      [vars, ...commonEnvironments.map((name) => environments[name])].map((values) => [childOf(values, key)]),
    );
  return new Set(
    keysOfBoth(oldSettings.vars, newSettings.vars).filter(
      (key) => valuesOf(oldSettings, key) !== valuesOf(newSettings, key),
    ),
  );
}

function byName(policies: Policy[]): Record<string, Policy> {
  return Object.fromEntries(policies.map((policy) => [policy.name, policy]));
}

function compareNamed<T extends object>(
  kind: CatalogChange['kind'],
  oldValues: Record<string, T>,
  newValues: Record<string, T>,
  table: FacetTable<T>,
): CatalogChange[] {
  return keysOfBoth(oldValues, newValues).flatMap((name) => {
    const [before, after] = [oldValues, newValues].map((all) => ownField(all, name));
    const details = compareFacets(before ? facetsOf(before, table) : {}, after ? facetsOf(after, table) : {});
    return changeOf(kind, name, changeActionOf(before, after), details);
  });
}

function overrides(environment: Value, vars: JsonObject, key: string): boolean {
  return environment !== undefined && canonicalJson(childOf(environment, key)) !== canonicalJson(childOf(vars, key));
}

function changeOf(
  kind: CatalogChange['kind'],
  name: string,
  action: CatalogChange['action'],
  details: ChangeDetail[],
): CatalogChange[] {
  if (action === 'changed' && details.length === 0) return [];
  // Removing an environment breaks every command that passes it to `--env`.
  const breaking = kind === 'environment' && action === 'removed';
  return [{ kind, name, action, breaking, file: SETTINGS_FILE, details, steps: [], contract: [] }];
}

/** Lists the differences between two JSON values, with one detail for each field of an object. */
export function valueDetails(field: string, oldValue: Value, newValue: Value): ChangeDetail[] {
  if (isObject(oldValue) && isObject(newValue)) {
    return keysOfBoth(oldValue, newValue).flatMap((key) =>
      valueDetails(field + fieldSuffix(key), childOf(oldValue, key), childOf(newValue, key)),
    );
  }
  const [before, after] = [oldValue, newValue].map((value) => (value === undefined ? undefined : canonicalJson(value)));
  return before === after ? [] : [{ field, before, after }];
}
