import { byCodeUnit } from '../../expr/value.ts';
import { CallGraph, type DefinitionUse } from '../../plan/call-graph.ts';
import type { Definition, Deprecation } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { KINDS, refKey } from '../../plan/reference.ts';
import { triggersOf } from '../../plan/trigger.ts';
import { findCycles } from '../cycles.ts';
import { childPlace, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import { type TrackedCatalog, usersByKey } from '../draft.ts';
import type { ReferenceChecker } from './references.ts';

type DeprecatedDefinition = Definition & { deprecated: Deprecation };

/** Reports each use of a deprecated definition, and checks the `use` and `allow` keys under `deprecated`. */
export function checkDeprecations(catalog: TrackedCatalog, references: ReferenceChecker, report: Reporter): void {
  const { origins } = catalog;
  const keys = catalog.summaries().flatMap(({ key, isDeprecated }) => (isDeprecated ? key : []));
  if (keys.length === 0) return;
  const old = keys.map((key) => catalog.definition(key) as DeprecatedDefinition);
  const users = usersByKey(catalog.summaries());
  const userKeys = new Set(keys.flatMap((key) => users.get(key) ?? []));
  const graph = new CallGraph([...userKeys].sort(byCodeUnit).map(catalog.definition));
  for (const definition of old) {
    const { kind, deprecated } = definition;
    if (deprecated.use !== undefined)
      references.check({ kind, name: deprecated.use }, childPlace(origins.of(deprecated), 'use'));
    if (origins.isBroken(deprecated)) continue;
    const calls = graph.usesOf(definition);
    checkTriggers(definition, catalog, report);
    checkCalls(
      definition,
      calls.filter(({ caller }) => !caller.deprecated),
      catalog,
      report,
    );
    checkAllowed(definition, calls, catalog, references, report);
  }

  const byKey = new Map(old.map((definition) => [refKey(definition), definition]));
  const edgesOf = (key: string): DeprecatedDefinition[] =>
    [byKey.get(key)].filter((one) => one?.deprecated.use !== undefined) as DeprecatedDefinition[];
  for (const { edge, route } of findCycles(
    byKey.keys(),
    edgesOf,
    ({ kind, deprecated }) => `${kind}:${deprecated.use}`,
  )) {
    const at = childPlace(origins.of(edge.deprecated), 'use');
    report({
      code: 'invalid-deprecation',
      at,
      message: `\`use\` leads in a circle: ${route}.`,
      hint: 'Name a replacement that is not deprecated.',
    });
  }
}

function checkCalls(
  old: DeprecatedDefinition,
  calls: DefinitionUse[],
  { plan, origins }: DraftPlan,
  report: Reporter,
): void {
  if (calls.length === 0) return;
  const { kind, name, deprecated } = old;
  const allowed = new Set(deprecated.allow?.map(refKey));
  const replacement = replacementOf(old, plan);
  const reason = deprecated.reason?.trim().replace(/\s+/g, ' ');
  for (const { caller, target } of calls) {
    const isAllowed = allowed.has(refKey(caller));
    const fix = replacement
      ? `Use \`${replacement}\` instead: \`tenon migrate ${name} ${replacement}\` moves the callers.`
      : 'Remove the call.';
    report({
      code: 'deprecated-reference',
      severity: isAllowed ? 'warning' : undefined,
      at: origins.of(target),
      message: `The ${kind} \`${name}\` is deprecated${replacement ? ` in favour of \`${replacement}\`` : ''}${reason ? `: ${reason}` : '.'}`,
      hint: isAllowed
        ? `${fix} Then take \`${caller.name}\` off \`deprecated.allow\`.`
        : `${fix} To move in stages, list \`${caller.name}\` under its \`deprecated.allow\`.`,
      replacement: replacement,
      related: [{ at: origins.of(deprecated), message: 'It is deprecated here.' }],
    });
  }
}

function checkTriggers(old: DeprecatedDefinition, { plan, origins }: DraftPlan, report: Reporter): void {
  const replacement = replacementOf(old, plan);
  for (const trigger of triggersOf(old)) {
    report({
      code: 'deprecated-reference',
      at: childPlace(origins.of(trigger), trigger.kind),
      message: `The workflow \`${old.name}\` is deprecated, but still has a trigger.`,
      hint: replacement ? `Move the trigger to \`${replacement}\`.` : 'Remove the trigger.',
      related: [{ at: origins.of(old.deprecated), message: 'It is deprecated here.' }],
    });
  }
}

function checkAllowed(
  old: DeprecatedDefinition,
  calls: DefinitionUse[],
  { plan, origins }: DraftPlan,
  references: ReferenceChecker,
  report: Reporter,
): void {
  const callers = new Set(calls.map(({ caller }) => caller));
  for (const entry of old.deprecated.allow ?? []) {
    const at = origins.of(entry);
    references.check(
      entry,
      at,
      KINDS.filter((kind) => kind !== 'tool'),
    );
    const caller = plan.find(entry);
    if (!caller || callers.has(caller) || origins.isBroken(caller) || origins.isBroken(entry)) continue;
    const message = `The ${entry.kind} \`${entry.name}\` no longer calls \`${old.name}\`.`;
    report({
      code: 'invalid-deprecation',
      at,
      message,
      hint: 'Remove this entry, so that the call cannot come back unnoticed.',
    });
  }
}

/** Follows `deprecated.use` to the first definition that is not deprecated, and returns its name. */
function replacementOf(old: Definition, plan: Plan): string | undefined {
  const chain = new Set([old]);
  for (const { kind, name, deprecated } of chain) {
    if (!deprecated) return name;
    const next = deprecated.use === undefined ? undefined : plan.find({ kind, name: deprecated.use });
    if (next) chain.add(next);
  }
  return undefined;
}
