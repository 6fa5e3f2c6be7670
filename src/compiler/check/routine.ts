import type { Routine } from '../../plan/definition.ts';
import type { Type } from '../../types/index.ts';
import { checkToResult } from './actions/group.ts';
import type { Catalog, Context, Unit } from './context.ts';
import { TypeScope } from './expression/index.ts';
import { Conditions } from './reach/conditions.ts';
import { Outline } from './reach/outline.ts';
import { rootsOf } from './roots.ts';
import { checkStep } from './step.ts';

/** Checks a workflow or a skill, and gives the type of all that it can end with. */
export function checkRoutine(catalog: Catalog, definition: Routine): Type {
  const outline = new Outline(definition.body);
  const unit: Unit = {
    definition,
    outline,
    searches: 0,
    conditions: new Conditions(outline),
    returns: new Map(),
    settled: new Map(),
  };
  const context: Context = {
    ...catalog,
    unit,
    spot: { node: outline.root, slot: 'start' },
    scope: TypeScope.of(rootsOf(catalog, definition)),
    known: 0n,
    binders: {},
    locals: {},
    checkStep,
  };
  return checkToResult(context, definition.body).type;
}
