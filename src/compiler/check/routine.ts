import type { Routine } from '../../plan/definition.ts';
import type { Type } from '../../types/index.ts';
import { checkBody } from './actions/group.ts';
import type { CatalogContext, CheckContext, RoutineState } from './context.ts';
import { ConditionTable } from './control-flow/known-conditions.ts';
import { StepTree } from './control-flow/step-tree.ts';
import { TypeScope } from './expression/index.ts';
import { rootTypesOf } from './root-names.ts';
import { checkStep } from './step.ts';

/** Checks a workflow or a skill, and gives the type of all that it can end with. */
export function checkRoutine(catalog: CatalogContext, definition: Routine): Type {
  const outline = new StepTree(definition.body);
  const unit: RoutineState = {
    definition,
    outline,
    searches: 0,
    conditions: new ConditionTable(outline),
    returns: new Map(),
    settled: new Map(),
  };
  const context: CheckContext = {
    ...catalog,
    unit,
    spot: { node: outline.root, slot: 'start' },
    scope: TypeScope.of(rootTypesOf(catalog, definition)),
    known: 0n,
    binders: {},
    locals: {},
    checkStep,
  };
  return checkBody(context, definition.body).type;
}
