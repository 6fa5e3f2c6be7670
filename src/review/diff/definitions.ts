// Compares the two versions of each definition, and says which changes break its callers.

import { originOf } from '../../compiler/index.ts';
import type { Definition } from '../../plan/definition.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { showType, type Type } from '../../types/index.ts';
import { compareContract } from '../breaking/index.ts';
import { codeComparer } from './code.ts';
import { definitionFacets, IMPLEMENTATION_SUMMARY_FACETS, TRIGGER_SUMMARY_FACET } from './definition-facets.ts';
import {
  compareChats,
  compareStarters,
  compareWebhookContracts,
  routinesToCheckForStarters,
} from './external-callers.ts';
import { compareFacets } from './facets.ts';
import { type CallerImpact, type CatalogChange, type ChangeDetail, changeActionOf } from './report.ts';
import type { DiffSide, DiffSides } from './sides.ts';
import { compareSteps } from './steps.ts';

export type DefinitionChange = CatalogChange & Ref;

/** The facets that are shown for a definition that was added or removed. */
const SUMMARY_FACETS = [
  'description',
  'effect',
  'audience',
  'secrets',
  'chat',
  ...IMPLEMENTATION_SUMMARY_FACETS,
  'deprecated',
];

/** Lists the definitions that were added, removed or changed themselves, and not only through what they use. */
export function compareDefinitions(sides: DiffSides): DefinitionChange[] {
  const { base, head } = sides;
  const compareCode = codeComparer(sides);
  const removed = base.plan.definitions().filter((definition) => !head.plan.find(definition));
  return [...head.plan.definitions(), ...removed].flatMap((ref): DefinitionChange[] => {
    const [before, after] = [base.plan.find(ref), head.plan.find(ref)];
    if (!before || !after) return [addedOrRemoved(ref, before, after, after ? head : base)];
    const code = before.kind === 'tool' && after.kind === 'tool' ? compareCode(before, after) : [];
    const validity = validityDetails(before, after, sides);
    if (code.length + validity.length === 0 && (before === after || JSON.stringify(before) === JSON.stringify(after)))
      return [];
    // A definition that does not compile is a placeholder, which would look as if everything in it had been removed.
    if (validity.length > 0) return [changeOf(after, head, { details: validity })];
    const details = [...compareFacets(definitionFacets(before), definitionFacets(after)), ...code];
    const steps = compareSteps(before, after);
    if (details.length + steps.length === 0) return [];
    const contract = (['input', 'output'] as const).flatMap((direction) =>
      compareSchemas(direction, before, after, sides),
    );
    contract.push(...compareWebhookContracts(before, after, sides), ...compareChats(before, after, sides));
    return [changeOf(after, head, { details, steps, contract })];
  });
}

/**
 * Reports a breaking change in the inferred output of an unedited routine, which happens when it passes on a changed
 * result.
 */
export function inferredOutputChange(ref: Ref, sides: DiffSides): DefinitionChange[] {
  const [before, after] = [sides.base.plan.find(ref), sides.head.plan.find(ref)];
  if (!before || !after || after.output !== undefined) return [];
  const contract = compareSchemas('output', before, after, sides);
  if (contract.every(({ level }) => level === 'compatible')) return [];
  const [oldContract, newContract] = [sides.base, sides.head].map(({ typing }) => showType(typing.outputOf(ref)));
  const details =
    oldContract === newContract ? [] : [{ field: 'output (inferred)', before: oldContract, after: newContract }];
  return [changeOf(after, sides.head, { details, contract })];
}

/**
 * Adds a breaking change for each routine that fewer people may start. An unedited routine can have one too: once it
 * gains a caller, only administrators may start it.
 */
export function withStarterChanges(changes: DefinitionChange[], sides: DiffSides): DefinitionChange[] {
  const all = new Map(changes.map((change) => [refKey(change), change]));
  for (const after of routinesToCheckForStarters(changes, sides)) {
    const before = sides.base.plan.find(after);
    const impacts = before && !sides.head.origins.isBroken(after) ? compareStarters(before, after, sides) : [];
    const existing = all.get(refKey(after));
    const contract = [...(existing?.contract ?? []), ...impacts];
    if (impacts.length > 0) all.set(refKey(after), changeOf(after, sides.head, { ...existing, contract }));
  }
  return [...all.values()];
}

function changeOf(
  definition: Definition,
  side: DiffSide,
  parts: Partial<Omit<CatalogChange, keyof Ref>>,
): DefinitionChange {
  const { kind, name } = definition;
  const { action = 'changed', details = [], steps = [], contract = [] } = parts;
  const breaking = action === 'removed' || contract.some(({ level }) => level !== 'compatible');
  return { kind, name, action, breaking, ...originOf(definition, side), details, steps, contract };
}

function addedOrRemoved(
  definition: Definition,
  before: Definition | undefined,
  after: Definition | undefined,
  side: DiffSide,
): DefinitionChange {
  const facets = side.origins.isBroken(definition) ? {} : definitionFacets(definition);
  const fields = [...SUMMARY_FACETS, ...Object.keys(facets).filter((field) => TRIGGER_SUMMARY_FACET.test(field))];
  const summaryFacets = Object.fromEntries(fields.map((field) => [field, facets[field]]));
  const details = after ? compareFacets({}, summaryFacets) : compareFacets(summaryFacets, {});
  return changeOf(definition, side, {
    action: changeActionOf(before, after),
    details,
    steps: compareSteps(undefined, after),
  });
}

function validityDetails(before: Definition, after: Definition, { base, head }: DiffSides): ChangeDetail[] {
  const [wasBroken, isBroken] = [base.origins.isBroken(before), head.origins.isBroken(after)];
  return wasBroken === isBroken ? [] : [{ field: 'compiles', before: String(isBroken), after: String(wasBroken) }];
}

/**
 * Compares an input or an output. A version with an error was never released, or never will be, so it has no callers to
 * break.
 */
function compareSchemas(
  direction: 'input' | 'output',
  before: Definition,
  after: Definition,
  { base, head }: DiffSides,
): CallerImpact[] {
  const typeOf = ({ typing }: DiffSide): Type =>
    direction === 'input' ? typing.inputOf(after) : typing.outputOf(after);
  const [oldContract, newContract] = [
    { schema: before[direction], type: typeOf(base) },
    { schema: after[direction], type: typeOf(head) },
  ];
  if (oldContract.type.kind === 'error' || newContract.type.kind === 'error') return [];
  if (oldContract.schema !== undefined && JSON.stringify(oldContract.schema) === JSON.stringify(newContract.schema))
    return [];
  return compareContract(direction, oldContract, newContract).map((impact) => ({ direction, ...impact }));
}
