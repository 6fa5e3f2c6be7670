// Which names each key of the format takes. Completion lists them, and navigation looks the written one up.
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import { isObject } from '../../expr/value.ts';
import { folderOf, KINDS } from '../../plan/reference.ts';
import { hasKind } from '../../types/index.ts';
import { expectedAt } from './expected.ts';
import {
  definitionsOf,
  environmentsOf,
  fieldsOf,
  modelsOf,
  type Named,
  serversOf,
  stepsOf,
  variablesOf,
} from './named.ts';
import { filesFor } from './paths.ts';
import type { Slot } from './slot.ts';
import { addressesOf, armsAt, offersAt } from './tested.ts';
import { isSamePlace, type Path, type View } from './view.ts';

/** `written` is the text that stands there, or as much of it as is typed. */
type Names = (view: View, slot: Slot, written: string) => Named[];

const steps = ({ compilation, definition }: View): Named[] => (definition ? stepsOf(compilation, definition) : []);
const variables: Names = ({ compilation }) => variablesOf(compilation);
const models: Names = ({ compilation }) => modelsOf(compilation);
const servers: Names = ({ compilation }) => serversOf(compilation);
const environments: Names = ({ compilation }) => environmentsOf(compilation);

/** The steps in the same list as the one at this path. */
function siblings(view: View, step: Path): Named[] {
  const list = { file: view.file, path: step.slice(0, -1) };
  return steps(view).filter(({ target }) => target && isSamePlace({ ...target, path: target.path.slice(0, -2) }, list));
}

const addresses: Names = (view, _slot, written) => addressesOf(view, written);
const mockable: Names = (view, { rest }, written) => (rest.length === 0 ? addressesOf(view, written, true) : []);

const VALUES = new Map<string, Names>([
  ...KINDS.flatMap((kind) =>
    [`a step.${kind}`, `an agent.${folderOf(kind)}`, `an entry of ${folderOf(kind)}.${kind}`].map(
      (role): [string, Names] => [role, ({ compilation }) => definitionsOf(compilation, kind)],
    ),
  ),
  ['a skill.extends', ({ compilation }) => definitionsOf(compilation, 'skill')],
  ['a policy.tools', ({ compilation }) => definitionsOf(compilation, 'tool')],
  ['deprecated.use', ({ compilation, definition }) => (definition ? definitionsOf(compilation, definition.kind) : [])],
  [
    'deprecated.allow',
    ({ compilation }, _slot, written) =>
      KINDS.filter((kind) => kind !== 'tool').flatMap((kind) =>
        definitionsOf(compilation, kind).map((one) =>
          written.includes(':') ? { ...one, name: `${kind}:${one.name}` } : one,
        ),
      ),
  ],
  ['an agent.model', models],
  ['mcp.server', servers],
  ['a call.name', (view, { owner }) => offersAt(view, String(owner[2]))],
  ['a test.env', environments],
  [
    'a step.after',
    (view, { owner }) => siblings(view, owner).filter(({ name }) => name !== view.valueAt([...owner, 'id'])),
  ],
  ['a transition.to', (view, { owner }) => siblings(view, owner.slice(0, -2))],
  ['a mock.arm', (view, { owner }) => armsAt(view, String(owner[2]))],
  ...['expect.ran', 'expect.skipped', 'expect.order', 'an error.step'].map((role): [string, Names] => [
    role,
    addresses,
  ]),
  ['a JSON Schema.required', propertiesBeside],
]);

const KEYS = new Map<string, Names>([
  ['tenon.yaml.environments', (view, slot, written) => (slot.rest.length === 1 ? variables(view, slot, written) : [])],
  ['a test.vars', (view, slot, written) => (slot.rest.length === 0 ? variables(view, slot, written) : [])],
  ['a test.mocks', mockable],
  ['expect.told', mockable],
  ['expect.calls', (view, slot, written) => (slot.rest.length === 0 ? addresses(view, slot, written) : [])],
]);

/** What a key or an `id` declares, as against what it refers to. */
const DECLARED = new Map<string, Names>([
  ['a step.id', steps],
  ['tenon.yaml.vars', variables],
  ['tenon.yaml.models', models],
  ['tenon.yaml.servers', servers],
  ['tenon.yaml.environments', environments],
]);

export function namesOfValue(view: View, slot: Slot, written: string): Named[] {
  const isOneName = slot.rest.every((key) => typeof key === 'number');
  return (isOneName && VALUES.get(slot.role)?.(view, slot, written)) || filesFor(view, slot, written);
}

/** `slot` is that of the mapping. */
export function namesOfKey(view: View, slot: Slot, written: string): Named[] {
  const expected = expectedAt(view, slot);
  if (!expected) return KEYS.get(slot.role)?.(view, slot, written) ?? [];
  return fieldsOf(view.compilation, expected).map((field) => ({
    ...field,
    isRequired: !hasKind(field.type, 'absent'),
  }));
}

export function namesDeclared(view: View, slot: Slot, written: string): Named[] {
  return (slot.rest.length === 0 && DECLARED.get(slot.role)?.(view, slot, written)) || [];
}

function propertiesBeside(view: View, { owner }: Slot): Named[] {
  const properties = view.valueAt([...owner, 'properties']);
  return Object.keys(isObject(properties) ? properties : {}).map((name) => ({
    name,
    kind: Kinds.Field,
    target: { file: view.file, path: [...owner, 'properties', name], key: true },
  }));
}
