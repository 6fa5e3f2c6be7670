// Compares the settings in tenon.yaml: variables, environments, limits, models, servers and policies.
import { canonicalJson, isObject, type JsonObject, ownField, type Value } from '../../expr/value.ts';
import { showDuration } from '../../plan/duration.ts';
import type { Limits, McpServerSettings, ModelSettings, Policy, Settings } from '../../plan/settings.ts';
import { childOf } from '../../schema/pointer.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import {
  comparedElsewhere,
  compareFacets,
  exprText,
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
};

const MODEL: FacetTable<ModelSettings> = {
  provider: (provider) => ({ provider }),
  model: (model) => ({ model: exprText(model) }),
  url: (url) => ({ url: exprText(url) }),
  apiKey: (key) => ({ api_key: exprText(key) }),
  headers: (headers) => valueFacets('headers', headers),
  options: optionFacets,
  timeout: (timeout) => ({ timeout: showDuration(timeout) }),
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

const SECTIONS: Record<keyof Settings, (old: Settings, now: Settings) => CatalogChange[]> = {
  vars: (old, now) =>
    keysOfBoth(old.vars, now.vars).flatMap((name) => {
      const [before, after] = [childOf(old.vars, name), childOf(now.vars, name)];
      return changeOf(
        'var',
        name,
        changeActionOf(before, after),
        valueDetails(`vars${fieldSuffix(name)}`, before, after),
      );
    }),

  environments: (old, now) =>
    keysOfBoth(old.environments, now.environments).flatMap((name) => {
      const [before, after] = [childOf(old.environments, name), childOf(now.environments, name)];
      const details = keysOfBoth(old.vars, now.vars)
        .filter((key) => overrides(before, old.vars, key) || overrides(after, now.vars, key))
        .flatMap((key) => valueDetails(`vars${fieldSuffix(key)}`, childOf(before, key), childOf(after, key)));
      return changeOf('environment', name, changeActionOf(before, after), details);
    }),

  limits: (old, now) =>
    (Object.entries(LIMIT_KEYS) as [keyof Limits, string][]).flatMap(([key, name]) =>
      changeOf('limit', name, 'changed', valueDetails(`limits.${name}`, old.limits[key], now.limits[key])),
    ),

  models: (old, now) => compareNamed('model', old.models, now.models, MODEL),

  servers: (old, now) => compareNamed('server', old.servers, now.servers, SERVER),

  policies: (old, now) => compareNamed('policy', byName(old.policies), byName(now.policies), POLICY),
};

export function compareSettings(old: Settings, now: Settings): CatalogChange[] {
  return Object.values(SECTIONS).flatMap((compare) => compare(old, now));
}

/** Returns the variables whose value changed, either by default or in an environment that both versions have. */
export function changedVars(old: Settings, now: Settings): Set<string> {
  const kept = Object.keys(now.environments).filter((name) => Object.hasOwn(old.environments, name));
  const valuesOf = ({ vars, environments }: Settings, key: string): string =>
    canonicalJson([vars, ...kept.map((name) => environments[name])].map((values) => [childOf(values, key)]));
  return new Set(keysOfBoth(old.vars, now.vars).filter((key) => valuesOf(old, key) !== valuesOf(now, key)));
}

function byName(policies: Policy[]): Record<string, Policy> {
  return Object.fromEntries(policies.map((policy) => [policy.name, policy]));
}

function compareNamed<T extends object>(
  kind: CatalogChange['kind'],
  old: Record<string, T>,
  now: Record<string, T>,
  table: FacetTable<T>,
): CatalogChange[] {
  return keysOfBoth(old, now).flatMap((name) => {
    const [before, after] = [old, now].map((all) => ownField(all, name));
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

export function valueDetails(field: string, old: Value, now: Value): ChangeDetail[] {
  if (isObject(old) && isObject(now)) {
    return keysOfBoth(old, now).flatMap((key) =>
      valueDetails(field + fieldSuffix(key), childOf(old, key), childOf(now, key)),
    );
  }
  const [before, after] = [old, now].map((value) => (value === undefined ? undefined : canonicalJson(value)));
  return before === after ? [] : [{ field, before, after }];
}
