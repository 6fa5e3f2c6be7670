// Works out the type that a value in a YAML file must have, so that completion can suggest its fields and constants.
import { declaredField, itemsOf } from '../../compiler/index.ts';
import { calleeOf } from '../../plan/address.ts';
import { chatOf } from '../../plan/definition.ts';
import { KINDS, type Ref } from '../../plan/reference.ts';
import { membersOf, type Type, typeOfSchema, unionOf } from '../../types/index.ts';
import type { FileView, Path } from './file-view.ts';
import type { FormatPosition } from './format-position.ts';
import { callablesAt, mockedAddress, testedStepAt } from './test-symbols.ts';

/** The type that a schema requires at a position: in an argument, a result, or a test's input or output. */
export function expectedTypeAt(view: FileView, position: FormatPosition): Type | undefined {
  const [type, path = position.subPath] = enclosingType(view, position);
  return type && path.reduce(childType, type);
}

function childType(type: Type, key: string | number): Type {
  if (typeof key === 'number') return itemsOf(type);
  return unionOf(membersOf(type).flatMap((member) => declaredField(member, key) ?? []));
}

/** The type of the whole value that contains the position, and the path into it if that is not `subPath`. */
function enclosingType(
  view: FileView,
  { formatKey, mappingPath, subPath }: FormatPosition,
): [type?: Type | undefined, path?: Path] {
  const { tested: definition, compilation } = view;
  const { typing, plan } = compilation;
  const calledAt = (address: unknown): Ref | undefined => {
    const step = testedStepAt(view, String(address));
    return step && calleeOf(plan, step);
  };
  const inputOf = (ref: Ref | undefined): Type | undefined => ref && typing.inputOf(ref);
  const outputOf = (ref: Ref | undefined): Type | undefined => ref && typing.outputOf(ref);
  switch (formatKey) {
    case 'a test.input':
    case 'a case.input':
      return [inputOf(definition)];
    case 'a trigger.with':
      return view.valueAt([...mappingPath, 'send']) === undefined ? [inputOf(definition)] : [];
    case 'expect.output':
      return [outputOf(definition)];
    case 'a workflow.result':
    case 'a skill.result':
    case 'a step.return':
      return view.definition?.output === undefined ? [] : [outputOf(definition)];
    case 'expect.state':
    case 'conversation.state':
    case 'chat.remember': {
      const state = definition && chatOf(definition)?.state;
      return state === undefined ? [] : [typeOfSchema(state, 'passed')];
    }
    case 'a mock.output':
      return [outputOf(calledAt(mockedAddress(mappingPath)))];
    case 'a call.with':
      return [
        inputOf(
          callablesAt(view, mockedAddress(mappingPath)).find(
            ({ name }) => name === view.valueAt([...mappingPath, 'name']),
          ),
        ),
      ];
    case 'expect.calls':
      return [inputOf(calledAt(subPath[0])), subPath.slice(typeof subPath[1] === 'number' ? 2 : 1)];
    default:
      return formatKey.endsWith('.with') ? [inputOf(calleeInMapping(view, mappingPath))] : [];
  }
}

function calleeInMapping(view: FileView, mappingPath: Path): Ref | undefined {
  for (const kind of KINDS) {
    const name = view.valueAt([...mappingPath, kind]);
    if (typeof name === 'string') return { kind, name: name.normalize('NFC') };
  }
  return undefined;
}
