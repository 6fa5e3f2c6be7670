import { originOf } from '../../compiler/packs/pack.ts';
import type { Definition } from '../../plan/definition.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { showType, type Type } from '../../types/index.ts';
import { compareContract } from '../breaking/index.ts';
import { codeComparer } from './code.ts';
import { definitionFacets } from './definition-facets.ts';
import { compareStarters, routinesToCheckForStarters } from './external-callers.ts';
import { compareFacets } from './facets.ts';
import { type CallerImpact, type CatalogChange, type ChangeDetail, changeActionOf } from './report.ts';
import { compareWebhookContracts } from './senders.ts';
import type { DiffSide, DiffSides } from './sides.ts';
import { compareSteps } from './steps.ts';
import { TRIGGER_HEADLINE } from './trigger-facets.ts';

export type DefinitionChange = CatalogChange & Ref;

/** What is worth knowing of a definition that is new or gone. */
const HEADLINES = ['description', 'effect', 'audience', 'secrets', 'runs', 'http.url', 'command', 'deprecated'];

/** The definitions whose own meaning differs. */
export function compareDefinitions(sides: DiffSides): DefinitionChange[] {
  const { base, head } = sides;
  const compareCode = codeComparer(sides);
  const removed = base.plan.definitions().filter((definition) => !head.plan.find(definition));
  return [...head.plan.definitions(), ...removed].flatMap((ref): DefinitionChange[] => {
    const [before, after] = [base.plan.find(ref), head.plan.find(ref)];
    if (!before || !after) return [wholeChange(ref, before, after, after ? head : base)];
    const code = before.kind === 'tool' && after.kind === 'tool' ? compareCode(before, after) : [];
    const validity = validityDetails(before, after, sides);
    if (code.length + validity.length === 0 && (before === after || JSON.stringify(before) === JSON.stringify(after)))
      return [];
    // A stand-in would read as the removal of all that it lacks.
    if (validity.length > 0) return [changeOf(after, head, { details: validity })];
    const details = [...compareFacets(definitionFacets(before), definitionFacets(after)), ...code];
    const steps = compareSteps(before, after);
    if (details.length + steps.length === 0) return [];
    const contract = (['input', 'output'] as const).flatMap((direction) => judge(direction, before, after, sides));
    contract.push(...compareWebhookContracts(before, after, sides));
    return [changeOf(after, head, { details, steps, contract })];
  });
}

/** A workflow or skill that is written as before has another output if it passes on that of one that changed. */
export function inferredOutputChange(ref: Ref, sides: DiffSides): DefinitionChange[] {
  const [before, after] = [sides.base.plan.find(ref), sides.head.plan.find(ref)];
  if (!before || !after || after.output !== undefined) return [];
  const contract = judge('output', before, after, sides);
  if (contract.every(({ level }) => level === 'compatible')) return [];
  const [old, now] = [sides.base, sides.head].map(({ typing }) => showType(typing.outputOf(ref)));
  const details = old === now ? [] : [{ field: 'output (inferred)', before: old, after: now }];
  return [changeOf(after, sides.head, { details, contract })];
}

/** Adds who may no longer start each routine. One that is written as before is closed by its first caller. */
export function withStarterChanges(changes: DefinitionChange[], sides: DiffSides): DefinitionChange[] {
  const all = new Map(changes.map((change) => [refKey(change), change]));
  for (const after of routinesToCheckForStarters(changes, sides)) {
    const before = sides.base.plan.find(after);
    const verdicts = before && !sides.head.origins.isBroken(after) ? compareStarters(before, after, sides) : [];
    const known = all.get(refKey(after));
    const contract = [...(known?.contract ?? []), ...verdicts];
    if (verdicts.length > 0) all.set(refKey(after), changeOf(after, sides.head, { ...known, contract }));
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

function wholeChange(
  one: Definition,
  before: Definition | undefined,
  after: Definition | undefined,
  side: DiffSide,
): DefinitionChange {
  const facets = side.origins.isBroken(one) ? {} : definitionFacets(one);
  const fields = [...HEADLINES, ...Object.keys(facets).filter((field) => TRIGGER_HEADLINE.test(field))];
  const headlines = Object.fromEntries(fields.map((field) => [field, facets[field]]));
  const details = after ? compareFacets({}, headlines) : compareFacets(headlines, {});
  return changeOf(one, side, { action: changeActionOf(before, after), details, steps: compareSteps(undefined, after) });
}

function validityDetails(before: Definition, after: Definition, { base, head }: DiffSides): ChangeDetail[] {
  const [wasBroken, isBroken] = [base.origins.isBroken(before), head.origins.isBroken(after)];
  return wasBroken === isBroken ? [] : [{ field: 'compiles', before: String(isBroken), after: String(wasBroken) }];
}

/** What has an error on either side was never released, or never will be, so it has no callers to break. */
function judge(
  direction: 'input' | 'output',
  before: Definition,
  after: Definition,
  { base, head }: DiffSides,
): CallerImpact[] {
  const typeOf = ({ typing }: DiffSide): Type =>
    direction === 'input' ? typing.inputOf(after) : typing.outputOf(after);
  const [old, now] = [
    { schema: before[direction], type: typeOf(base) },
    { schema: after[direction], type: typeOf(head) },
  ];
  if (old.type.kind === 'error' || now.type.kind === 'error') return [];
  if (old.schema !== undefined && JSON.stringify(old.schema) === JSON.stringify(now.schema)) return [];
  return compareContract(direction, old, now).map((verdict) => ({ direction, ...verdict }));
}
