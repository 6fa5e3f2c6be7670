import { declaredField, itemsOf } from '../../compiler/index.ts';
import { calleeOf } from '../../plan/address.ts';
import { KINDS, type Ref } from '../../plan/reference.ts';
import { membersOf, type Type, unionOf } from '../../types/index.ts';
import type { Slot } from './slot.ts';
import { offeredAt, stepTested } from './tested.ts';
import type { Path, View } from './view.ts';

/** The type that a schema asks of the value at a place: of an argument, a result, or a test's input and output. */
export function expectedAt(view: View, slot: Slot): Type | undefined {
  const [type, path = slot.rest] = startOf(view, slot);
  return type && path.reduce(partOf, type);
}

function partOf(type: Type, key: string | number): Type {
  if (typeof key === 'number') return itemsOf(type);
  return unionOf(membersOf(type).flatMap((member) => declaredField(member, key) ?? []));
}

function startOf(view: View, { role, owner, rest }: Slot): [type?: Type | undefined, path?: Path] {
  const { definition, compilation } = view;
  const { typing, plan } = compilation;
  const calledAt = (address: unknown): Ref | undefined => {
    const step = stepTested(view, String(address));
    return step && calleeOf(plan, step);
  };
  const inputOf = (ref: Ref | undefined): Type | undefined => ref && typing.inputOf(ref);
  const outputOf = (ref: Ref | undefined): Type | undefined => ref && typing.outputOf(ref);
  switch (role) {
    case 'a test.input':
      return [inputOf(definition)];
    case 'a trigger.with':
      return view.valueAt([...owner, 'send']) === undefined ? [inputOf(definition)] : [];
    case 'expect.output':
      return [outputOf(definition)];
    case 'a workflow.result':
    case 'a skill.result':
    case 'a step.return':
      return definition?.output === undefined ? [] : [outputOf(definition)];
    case 'a mock.output':
      return [outputOf(calledAt(owner[2]))];
    case 'a call.with':
      return [inputOf(offeredAt(view, String(owner[2])).find(({ name }) => name === view.valueAt([...owner, 'name'])))];
    case 'expect.calls':
      return [inputOf(calledAt(rest[0])), rest.slice(typeof rest[1] === 'number' ? 2 : 1)];
    default:
      return role.endsWith('.with') ? [inputOf(calledBeside(view, owner))] : [];
  }
}

function calledBeside(view: View, owner: Path): Ref | undefined {
  for (const kind of KINDS) {
    const name = view.valueAt([...owner, kind]);
    if (typeof name === 'string') return { kind, name: name.normalize('NFC') };
  }
  return undefined;
}
