// Selects the parts of tenon.yaml that an export needs.
import type { Compilation } from '../../compiler/index.ts';
import { globToPattern } from '../../compiler/index.ts';
import { assertNever, type JsonObject } from '../../expr/value.ts';
import { reachable } from '../../plan/collections.ts';
import type { Definition, Implementation, Tool } from '../../plan/definition.ts';
import { expressionsIn, varsRead } from '../../plan/expressions.ts';
import { expressionsOfVariants, type ModelSettings, variantsOf } from '../../plan/model.ts';
import { modelsNamedBy } from '../../plan/model-use.ts';
import { refKey } from '../../plan/reference.ts';
import type { Settings } from '../../plan/settings.ts';
import { expressionsOfServer, type Policy, policyCovers } from '../../plan/settings.ts';
import type { ExportedSettings } from './format.ts';

/** The models and servers that some definitions use, and the policies that cover them. */
export function settingsUsed(definitions: Definition[], settings: Settings): Settings {
  const tools = definitions.filter((one) => one.kind === 'tool');
  // A model is exported whole, so each `fallback` in it must resolve, whichever environment it is for.
  const models = reachable(modelsNamedBy(definitions), (name) =>
    variantsOf(settings.models[name] as ModelSettings).flatMap(({ fallback }) => fallback ?? []),
  );
  const servers = tools.flatMap(({ implementation }) => serversUsedBy(implementation));
  return {
    ...settings,
    models: pick(settings.models, [...models]),
    servers: pick(settings.servers, servers),
    policies: settings.policies.filter((policy) => tools.some((tool) => policyCovers(policy, tool))),
  };
}

function serversUsedBy(implementation: Implementation): string[] {
  switch (implementation.via) {
    case 'mcp':
      return [implementation.server];
    case 'handler':
    case 'command':
    case 'http':
      return [];
    default:
      return assertNever(implementation);
  }
}

/**
 * The used settings as they are written in tenon.yaml, with the variables that they, the definitions and their tests
 * read.
 */
export function exportedSettings(
  definitions: Definition[],
  used: Settings,
  written: Partial<ExportedSettings>,
  { tests }: Compilation,
): ExportedSettings {
  const keys = new Set(definitions.map(refKey));
  const cases = tests.filter((one) => keys.has(refKey(one))).flatMap((one) => one.cases);
  const declared = new Set(Object.keys(used.vars));
  const read = [
    ...definitions.flatMap(expressionsIn).map(({ expr }) => expr),
    ...Object.values(used.models).flatMap(expressionsOfVariants),
    ...Object.values(used.servers).flatMap(expressionsOfServer),
    ...used.policies.map((policy) => policy.if),
  ].flatMap((expr) => (expr ? varsRead(expr, declared) : []));
  const vars = [...read, ...cases.flatMap((test) => Object.keys(test.vars ?? {}))];
  const named = [
    ...cases.map(({ env }) => env),
    ...Object.values(used.models).flatMap(({ environments = {} }) => Object.keys(environments)),
  ];
  const overlays = Object.entries(written.environments ?? {})
    .map(([name, overlay]) => [name, pick(overlay, vars)] as const)
    .filter(([name, overlay]) => Object.keys(overlay).length > 0 || named.includes(name));
  const tools = definitions.filter((one) => one.kind === 'tool');
  return {
    vars: pick(written.vars, vars),
    environments: Object.fromEntries(overlays),
    models: pick(written.models, Object.keys(used.models)),
    servers: pick(written.servers, Object.keys(used.servers)),
    policies: (written.policies ?? []).flatMap((raw) => {
      const policy = used.policies.find(({ name }) => name === raw.name);
      return policy ? [restrictPolicy(raw, policy, tools)] : [];
    }),
  };
}

/**
 * Restricts a policy to the exported tools, because a name that matches no tool is an error. If the policy covers a
 * tool only as the replacement of a deprecated tool that is not exported, the covered tools are listed by name.
 */
function restrictPolicy(raw: JsonObject, policy: Policy, tools: Tool[]): JsonObject {
  const whole = { ...raw, ...(policy.reason !== undefined && { reason: policy.reason }) };
  const names = tools.map(({ name }) => name);
  const written = policy.tools?.written ?? [];
  const matching = written.filter((glob) => names.some((name) => new RegExp(globToPattern(glob)).test(name)));
  const direct = tools.filter((tool) => policyCovers({ ...policy, successors: [] }, tool));
  const losesCoverage = ({ name }: Tool): boolean =>
    policy.successors.includes(name) && !direct.some(({ deprecated }) => deprecated?.use === name);
  if (!tools.some(losesCoverage)) return matching.length === written.length ? whole : { ...whole, tools: matching };
  const { effect: _effect, ...named } = whole as JsonObject;
  return { ...named, tools: tools.filter((tool) => policyCovers(policy, tool)).map(({ name }) => name) };
}

function pick<T>(entries: Record<string, T> = {}, names: string[]): Record<string, T> {
  const wanted = new Set(names);
  return Object.fromEntries(Object.entries(entries).filter(([name]) => wanted.has(name)));
}
