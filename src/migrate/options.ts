import { parseYaml } from '../compiler/parse/yaml.ts';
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

/** A value that every caller is to pass. */
export interface FixedArgument {
  path: FieldPath;
  value: Json;
}

const SIDES: ContractSide[] = ['input', 'output'];

/** The mappings of both sides, around what `--map old=new.path` gives. */
export function buildMappings(
  before: ContractTypes,
  after: ContractTypes,
  maps: string[],
  sets: string[],
): Record<ContractSide, FieldMapping> {
  const given: Record<ContractSide, FieldMove[]> = { input: [], output: [] };
  for (const text of maps) {
    const [left, right] = halves('--map', text, 'OLD=NEW.PATH');
    const [written, target] = [parseField(left), parseField(right)];
    const named = written.length > 1 ? SIDES.find((side) => side === written[0]) : undefined;
    const from = named ? written.slice(1) : written;
    const side = named ?? SIDES.find((one) => typeAt(before[one], from)) ?? 'input';
    const to = target[0] === side && target.length > 1 && !typeAt(after[side], target) ? target.slice(1) : target;
    requireField(`--map ${text}`, `old ${side}`, before[side], from);
    if (to.length > 0) requireField(`--map ${text}`, `new ${side}`, after[side], to);
    const clash = given[side].find(
      (move) => showField(move.from) === showField(from) || (move.to && showField(move.to) === showField(to)),
    );
    if (clash)
      throw new UserError(
        `--map ${text}: another --map already has ${showField(clash.from)}=${showField(clash.to ?? [])}.`,
      );
    given[side].push({ from, to: to.length > 0 ? to : null, reason: '--map' });
  }
  const mappingOf = (side: ContractSide): FieldMapping => {
    const mapping = new FieldMapping(
      side,
      before[side],
      after[side],
      given[side],
      side === 'input' ? sets.map(fieldSetBy) : [],
    );
    for (const { from, to } of given[side]) {
      const scope = mapping.placeOf(enclosingListItem(from));
      if (to && (!scope || showField(scope) !== showField(enclosingListItem(to))))
        throw new UserError(
          `--map ${showField(from)}=${showField(to)}: a field cannot leave or enter a list. If the list is renamed, map it too.`,
        );
    }
    return mapping;
  };
  return { input: mappingOf('input'), output: mappingOf('output') };
}

/** `--set path=value`, where the value is YAML, or else text such as an expression. */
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
  return parseField(halves('--set', text, 'FIELD=VALUE')[0]);
}

function halves(option: string, text: string, form: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 0 || parseField(text.slice(0, at)).length === 0) throw new UserError(`${option} ${text}: expected ${form}.`);
  return [text.slice(0, at), text.slice(at + 1)];
}

/** Any name will do where the schema declares no fields. */
function requireField(option: string, where: string, type: Type, path: FieldPath): void {
  const leaves = leafFieldsOf(type).map((leaf) => leaf.path);
  if (leaves.length === 0 || typeAt(type, path)) return;
  const isLoose = (leaf: FieldPath): boolean => startsWith(path, leaf) && typeAt(type, leaf)?.kind === 'object';
  if (leaves.some(isLoose)) return;
  const near = suggest(showField(path), leaves.map(showField));
  const advice = near ? `Did you mean ${near}?` : `It has: ${leaves.map(showField).join(', ')}.`;
  throw new UserError(`${option}: the ${where} has no field ${showField(path)}. ${advice}`);
}
