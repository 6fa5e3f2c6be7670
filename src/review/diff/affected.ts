// Finds the definitions that a change affects indirectly, through a variable, a policy, a model, a server or a call.
import { expressionsIn, varsRead } from '../../plan/expressions.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import type { DefinitionChange } from './definitions.ts';
import { findSettingDependents } from './governed.ts';
import type { AffectedDefinition, CatalogChange } from './report.ts';
import type { DiffSides } from './sides.ts';

/**
 * Lists the definitions that depend on a changed setting, then those that call an affected or changed definition,
 * nearest first. New definitions are left out.
 */
export function findAffected(
  sides: DiffSides,
  changes: DefinitionChange[],
  settings: CatalogChange[],
  vars: Set<string>,
): AffectedDefinition[] {
  const { base, head } = sides;
  const affected = new Map<string, AffectedDefinition>();
  const entryOf = ({ kind, name }: Ref): AffectedDefinition => {
    const entry = affected.get(refKey({ kind, name })) ?? { kind, name, vars: [], settings: [], steps: [] };
    affected.set(refKey(entry), entry);
    return entry;
  };

  for (const definition of vars.size > 0 ? head.plan.definitions() : []) {
    for (const { expr, step } of base.plan.find(definition) ? expressionsIn(definition) : []) {
      const read = varsRead(expr, vars);
      if (read.length === 0) continue;
      const entry = entryOf(definition);
      entry.vars = [...new Set([...entry.vars, ...read])];
      if (step !== undefined) entry.steps.push(step);
    }
  }

  for (const { definition, setting, step } of findSettingDependents(sides, settings, vars)) {
    if (!base.plan.find(definition)) continue;
    const entry = entryOf(definition);
    if (!entry.settings.some(({ name }) => name === setting.name)) entry.settings.push(setting);
    if (step !== undefined) entry.steps.push(step);
  }

  // A new definition affects nobody: each of its callers had to change in order to call it.
  const starts: Ref[] = [...changes.filter(({ action }) => action !== 'added'), ...affected.values()];
  const causes = new Map([...starts, ...head.calls.callersOf(...starts)].map((ref) => [refKey(ref), ref]));
  for (const { kind, name } of causes.values()) {
    for (const { caller, step } of head.calls.callsTo({ kind, name })) {
      if (!base.plan.find(caller)) continue;
      const entry = entryOf(caller);
      entry.via ??= { kind, name };
      entry.steps.push(step.id);
    }
  }
  return [...affected.values()].map((entry) => ({ ...entry, steps: [...new Set(entry.steps)] }));
}
