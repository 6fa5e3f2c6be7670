// Says which symbols each key of the YAML format can name. Completion lists them, and navigation looks up the one that
// is written.

import { posix } from 'node:path';
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import { tryOrUndefined } from '../../compiler/lazy.ts';
import { isObject } from '../../expr/value.ts';
import { folderOf, KINDS } from '../../plan/reference.ts';
import { pointerKeys } from '../../schema/pointer.ts';
import { resolveFrom } from '../../source/paths.ts';
import { hasKind } from '../../types/index.ts';
import { expectedTypeAt } from './expected-type.ts';
import { type FileView, isSamePlace, type Path } from './file-view.ts';
import type { FormatPosition } from './format-position.ts';
import {
  type CatalogSymbol,
  definitionsOf,
  environmentsOf,
  fieldsOf,
  modelsOf,
  serversOf,
  stepsOf,
  variablesOf,
} from './symbols.ts';
import { addressesOf, armsAt, callableSymbolsAt, mockedAddress } from './test-symbols.ts';

/** Lists the symbols that are allowed at a position. `written` is the text there, which may be only partly typed. */
type SymbolLister = (view: FileView, position: FormatPosition, written: string) => CatalogSymbol[];

const steps = ({ compilation, definition }: FileView): CatalogSymbol[] =>
  definition ? stepsOf(compilation, definition) : [];
const variables: SymbolLister = ({ compilation }) => variablesOf(compilation);
const tools: SymbolLister = ({ compilation }) => definitionsOf(compilation, 'tool');
const models: SymbolLister = ({ compilation }) => modelsOf(compilation);
const servers: SymbolLister = ({ compilation }) => serversOf(compilation);
const environments: SymbolLister = ({ compilation }) => environmentsOf(compilation);

/** The steps in the same list as the one at this path. */
function siblings(view: FileView, step: Path): CatalogSymbol[] {
  const list = { file: view.file, path: step.slice(0, -1) };
  return steps(view).filter(({ target }) => target && isSamePlace({ ...target, path: target.path.slice(0, -2) }, list));
}

const addresses: SymbolLister = (view, _position, written) => addressesOf(view, written);
const mockable: SymbolLister = (view, { subPath }, written) =>
  subPath.length === 0 ? addressesOf(view, written, true) : [];

/** The symbols that a key's value can name, by `FormatPosition.formatKey`. */
const VALUE_SYMBOLS = new Map<string, SymbolLister>([
  ...KINDS.flatMap((kind) =>
    [`a step.${kind}`, `an agent.${folderOf(kind)}`, `an entry of ${folderOf(kind)}.${kind}`].map(
      (formatKey): [string, SymbolLister] => [formatKey, ({ compilation }) => definitionsOf(compilation, kind)],
    ),
  ),
  ['a skill.extends', ({ compilation }) => definitionsOf(compilation, 'skill')],
  ['a policy.tools', tools],
  ['an evaluation.live', tools],
  ['deprecated.use', ({ compilation, definition }) => (definition ? definitionsOf(compilation, definition.kind) : [])],
  [
    'deprecated.allow',
    ({ compilation }, _position, written) =>
      KINDS.filter((kind) => kind !== 'tool').flatMap((kind) =>
        definitionsOf(compilation, kind).map((one) =>
          written.includes(':') ? { ...one, name: `${kind}:${one.name}` } : one,
        ),
      ),
  ],
  ['an agent.model', models],
  [
    'a model.fallback',
    ({ compilation }, { mappingPath }) => modelsOf(compilation).filter(({ name }) => name !== mappingPath[1]),
  ],
  ['mcp.server', servers],
  ['a call.name', (view, { mappingPath }) => callableSymbolsAt(view, mockedAddress(mappingPath))],
  ['a test.env', environments],
  [
    'a step.after',
    (view, { mappingPath }) =>
      siblings(view, mappingPath).filter(({ name }) => name !== view.valueAt([...mappingPath, 'id'])),
  ],
  ['a transition.to', (view, { mappingPath }) => siblings(view, mappingPath.slice(0, -2))],
  ['a mock.arm', (view, { mappingPath }) => armsAt(view, mockedAddress(mappingPath))],
  ...['expect.ran', 'expect.skipped', 'expect.order', 'an error.step'].map((formatKey): [string, SymbolLister] => [
    formatKey,
    addresses,
  ]),
  ['a JSON Schema.required', siblingProperties],
]);

/** The symbols that can be keys of the mapping under a key. */
const KEY_SYMBOLS = new Map<string, SymbolLister>([
  [
    'tenon.yaml.environments',
    (view, position, written) => (position.subPath.length === 1 ? variables(view, position, written) : []),
  ],
  [
    'a test.vars',
    (view, position, written) => (position.subPath.length === 0 ? variables(view, position, written) : []),
  ],
  [
    'a model.environments',
    (view, position, written) => (position.subPath.length === 0 ? environments(view, position, written) : []),
  ],
  ['a test.mocks', mockable],
  ['a case.mocks', mockable],
  ['an evaluation.mocks', mockable],
  ['an evaluation.require', steps],
  ['expect.told', mockable],
  [
    'expect.calls',
    (view, position, written) => (position.subPath.length === 0 ? addresses(view, position, written) : []),
  ],
]);

/** The symbols that are declared under a key, rather than referred to. */
const DECLARED_SYMBOLS = new Map<string, SymbolLister>([
  ['a step.id', steps],
  ['tenon.yaml.vars', variables],
  ['tenon.yaml.models', models],
  ['tenon.yaml.servers', servers],
  ['tenon.yaml.environments', environments],
]);

export function valueSymbols(view: FileView, position: FormatPosition, written: string): CatalogSymbol[] {
  const isOneName = position.subPath.every((key) => typeof key === 'number');
  return (
    (isOneName && VALUE_SYMBOLS.get(position.formatKey)?.(view, position, written)) || filesFor(view, position, written)
  );
}

/** The symbols that can be keys of the mapping at `position`. */
export function keySymbols(view: FileView, position: FormatPosition, written: string): CatalogSymbol[] {
  const expected = expectedTypeAt(view, position);
  if (!expected) return KEY_SYMBOLS.get(position.formatKey)?.(view, position, written) ?? [];
  return fieldsOf(view.compilation, expected).map((field) => ({
    ...field,
    isRequired: !hasKind(field.type, 'absent'),
  }));
}

export function declaredSymbols(view: FileView, position: FormatPosition, written: string): CatalogSymbol[] {
  return (position.subPath.length === 0 && DECLARED_SYMBOLS.get(position.formatKey)?.(view, position, written)) || [];
}

function siblingProperties(view: FileView, { mappingPath }: FormatPosition): CatalogSymbol[] {
  const properties = view.valueAt([...mappingPath, 'properties']);
  return Object.keys(isObject(properties) ? properties : {}).map((name) => ({
    name,
    kind: Kinds.Field,
    target: { file: view.file, path: [...mappingPath, 'properties', name], key: true },
  }));
}

const REF = 'a JSON Schema.$ref';
const PATH_KEYS = [
  REF,
  'a tool.handler',
  'a tool.files',
  'a tool.command',
  'a server.files',
  'a server.command',
  'a text file.file',
];

/** Lists the entries of the folder that a partly typed path points into, each as the path to write. */
function filesFor({ file, tree }: FileView, { formatKey }: FormatPosition, written: string): CatalogSymbol[] {
  if (!PATH_KEYS.includes(formatKey) || (formatKey.endsWith('.command') && !written.startsWith('.'))) return [];
  if (formatKey === REF && written.includes('#')) return schemaPointerSymbols(file, written);
  const prefix = written.slice(0, written.lastIndexOf('/') + 1) || (/^\.*$/.test(written) ? './' : '');
  const folder = resolveFrom(file, prefix);
  if (folder === undefined) return [];
  const entries = new Map<string, CatalogSymbol>();
  for (const path of tryOrUndefined(() => tree.list(folder)) ?? []) {
    const [first = '', inner] = posix.relative(`/${folder}`, `/${path}`).split('/');
    if (first.startsWith('.') || path === file) continue;
    const entry = inner ? { kind: Kinds.Folder } : { kind: Kinds.File, target: { file: path, path: [] } };
    entries.set(first, { name: prefix + first + (inner ? '/' : ''), ...entry });
  }
  return [...entries.values()];
}

function schemaPointerSymbols(from: string, written: string): CatalogSymbol[] {
  const [address = '', pointer = ''] = written.split('#').map((part) => tryOrUndefined(() => decodeURIComponent(part)));
  const file = address === '' ? from : resolveFrom(from, address);
  return file === undefined ? [] : [{ name: written, kind: Kinds.File, target: { file, path: pointerKeys(pointer) } }];
}
