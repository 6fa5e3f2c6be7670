// Parses and checks the `--map` and `--set` options of `tenon migrate`.
import { parseYaml } from '../compiler/index.ts';
import type { Json } from '../expr/value.ts';
import { suggest } from '../plan/suggest.ts';
import { UserError } from '../plan/user-error.ts';
import type { Type } from '../types/index.ts';
import {
  enclosingListItem,
  type FieldPath,
  leafFieldsOf,
  parseField,
  showField,
  startsWith,
  typeAt,
} from './fields.ts';
import { type ContractSide, FieldMapping, type FieldMove } from './mapping.ts';

export type ContractTypes = Record<ContractSide, Type>;

/** An argument from `--set`, which every caller will pass. */
export interface FixedArgument {
  path: FieldPath;
  value: Json;
}

const SIDES: ContractSide[] = ['input', 'output'];

/** Builds the mappings of the input and the output, starting from the `--map old=new.path` options. */
export function buildMappings(
  before: ContractTypes,
  after: ContractTypes,
  maps: string[],
  sets: string[],
): Record<ContractSide, FieldMapping> {
  const explicitMoves: Record<ContractSide, FieldMove[]> = { input: [], output: [] };
  for (const text of maps) {
    const [left, right] = splitAtEquals('--map', text, 'OLD=NEW.PATH');
    const [written, target] = [parseField(left), parseField(right)];
    const namedSide = written.length > 1 ? SIDES.find((side) => side === written[0]) : undefined;
    const from = namedSide ? written.slice(1) : written;
    const side = namedSide ?? SIDES.find((side) => typeAt(before[side], from)) ?? 'input';
    const to = target[0] === side && target.length > 1 && !typeAt(after[side], target) ? target.slice(1) : target;
    requireField(`--map ${text}`, `old ${side}`, before[side], from);
    if (to.length > 0) requireField(`--map ${text}`, `new ${side}`, after[side], to);
    const duplicate = explicitMoves[side].find(
      (move) => showField(move.from) === showField(from) || (move.to && showField(move.to) === showField(to)),
    );
    if (duplicate)
      throw new UserError(
        `--map ${text}: another --map already has ${showField(duplicate.from)}=${showField(duplicate.to ?? [])}.`,
      );
    explicitMoves[side].push({ from, to: to.length > 0 ? to : null, reason: '--map' });
  }
  const mappingOf = (side: ContractSide): FieldMapping => {
    const mapping = new FieldMapping(
      side,
      before[side],
      after[side],
      explicitMoves[side],
      side === 'input' ? sets.map(fieldSetBy) : [],
    );
    for (const { from, to } of explicitMoves[side]) {
      const scope = mapping.newPathOf(enclosingListItem(from));
      if (to && (!scope || showField(scope) !== showField(enclosingListItem(to))))
        throw new UserError(
          `--map ${showField(from)}=${showField(to)}: a field cannot leave or enter a list. If the list is renamed, map it too.`,
        );
    }
    return mapping;
  };
  return { input: mappingOf('input'), output: mappingOf('output') };
}

/**
 * Parses each `--set path=value`. The value is read as YAML if it is valid YAML, and otherwise as text, such as an
 * expression.
 */
export function parseSetOptions(sets: string[], input: FieldMapping): FixedArgument[] {
  return sets.map((text) => {
    const [path, right] = [fieldSetBy(text), text.slice(text.indexOf('=') + 1)];
    requireField(`--set ${text}`, 'new input', input.after, path);
    if (enclosingListItem(path).length > 0) throw new UserError(`--set ${text}: a field inside a list cannot be set.`);
    const { value, problems } = parseYaml(right);
    return { path, value: value === undefined || problems.length > 0 || right === '' ? right : value };
  });
}

function fieldSetBy(text: string): FieldPath {
  return parseField(splitAtEquals('--set', text, 'FIELD=VALUE')[0]);
}

function splitAtEquals(option: string, text: string, form: string): [string, string] {
  const offset = text.indexOf('=');
  if (offset < 0 || parseField(text.slice(0, offset)).length === 0)
    throw new UserError(`${option} ${text}: expected ${form}.`);
  return [text.slice(0, offset), text.slice(offset + 1)];
}

/** Throws if the type has no such field. Any name is accepted inside an object whose schema declares no fields. */
function requireField(option: string, sideName: string, type: Type, path: FieldPath): void {
  const leaves = leafFieldsOf(type).map((leaf) => leaf.path);
  if (leaves.length === 0 || typeAt(type, path)) return;
  const isInsideOpenObject = (leaf: FieldPath): boolean =>
    startsWith(path, leaf) && typeAt(type, leaf)?.kind === 'object';
  if (leaves.some(isInsideOpenObject)) return;
  const suggestion = suggest(showField(path), leaves.map(showField));
  const hint = suggestion ? `Did you mean ${suggestion}?` : `It has: ${leaves.map(showField).join(', ')}.`;
  throw new UserError(`${option}: the ${sideName} has no field ${showField(path)}. ${hint}`);
}
