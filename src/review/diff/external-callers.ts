import type { Definition } from '../../plan/definition.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { whyNotStartable } from '../../runtime/starters.ts';
import { setText } from './facets.ts';
import type { CallerImpact } from './report.ts';
import type { DiffSide, DiffSides } from './sides.ts';

/** The roles that may start a definition on its own, besides administrators. Undefined if anyone may. */
export function startersOf(definition: Definition, { plan }: DiffSide): string[] | undefined {
  if (definition.kind === 'workflow' && definition.starters) return definition.starters;
  return whyNotStartable(plan, definition, { name: '' }) ? [] : undefined;
}

/** The routines whose starters a change may touch, since who may start one depends on what calls it. */
export function routinesToCheckForStarters(changed: Ref[], { base, head }: DiffSides): Definition[] {
  const routines = changed.filter(({ kind }) => kind !== 'tool');
  const above = [...routines, ...head.calls.callersOf(...routines)];
  const near = [...routines, ...base.calls.calleesOf(...routines), ...head.calls.calleesOf(...above)];
  return [...new Map(near.map((ref) => [refKey(ref), ref])).values()].flatMap((ref) =>
    ref.kind === 'tool' ? [] : (head.plan.find(ref) ?? []),
  );
}

/** Whoever may no longer start a routine is a caller that stops working. */
export function compareStarters(before: Definition, after: Definition, { base, head }: DiffSides): CallerImpact[] {
  const [was, is] = [startersOf(before, base), startersOf(after, head)];
  const lost = was?.filter((role) => !is?.includes(role));
  if (!is || lost?.length === 0) return [];
  let message = `may now be started only by the roles \`${setText(is)}\``;
  if (lost) message = `may no longer be started by the roles \`${setText(lost)}\``;
  if (is.length === 0) message = 'may now be started only by administrators, since another definition calls it';
  return [{ direction: 'start', level: 'breaking', field: '', message }];
}
