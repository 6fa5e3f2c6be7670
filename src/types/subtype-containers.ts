import { isObject } from '../expr/value.ts';
import { suggest } from '../plan/suggest.ts';
import { pluralize } from '../plan/wording.ts';
import { type CompareTypes, prefixPaths, type TypeMismatch } from './mismatch.ts';
import { ABSENT, restOf, type Type, type TypeOf } from './type.ts';
import { hasKind, orAbsent, withoutAbsent } from './union.ts';

export function compareLists(source: TypeOf<'list'>, target: TypeOf<'list'>, compare: CompareTypes): TypeMismatch[] {
  const [given, wanted] = [source.prefix ?? [], target.prefix ?? []];
  const wrongLength = source.item.kind === 'never' ? lengthProblem(given.length, target) : undefined;
  if (wrongLength) return [{ problem: 'literal', path: [], expected: target, found: source, detail: wrongLength }];
  const found: TypeMismatch[] = [];
  for (let at = 0; at < Math.max(given.length, wanted.length); at++) {
    found.push(...prefixPaths(at, compare(given[at] ?? source.item, wanted[at] ?? target.item)));
  }
  // A list of unknown length may well be short enough: that is a range, which is checked at run time.
  if (target.item.kind === 'never' && target.origin) return found;
  return [...found, ...prefixPaths(null, compare(source.item, target.item))];
}

function lengthProblem(length: number, target: TypeOf<'list'>): string | undefined {
  if (!target.origin) return undefined;
  if (length < (target.minItems ?? 0)) return `must have at least ${pluralize(target.minItems ?? 0, 'item')}`;
  const bounds = target.origin.schemas.flatMap((schema) => (isObject(schema) ? [schema.maxItems] : []));
  if (target.item.kind === 'never') bounds.push(target.prefix?.length ?? 0);
  const most = Math.min(...bounds.filter((bound) => typeof bound === 'number'));
  return length > most ? `must have at most ${pluralize(most, 'item')}` : undefined;
}

export function compareObjects(
  source: TypeOf<'object'>,
  target: TypeOf<'object'>,
  compare: CompareTypes,
): TypeMismatch[] {
  const found: TypeMismatch[] = [];
  const unset = new Set([...target.fields.keys()].filter((name) => !source.fields.has(name)));
  for (const [name, given] of source.fields) {
    const wanted = target.fields.get(name) ?? optionalRest(target, name);
    if (wanted) found.push(...prefixPaths(name, compare(given, wanted)));
    else if (given.kind !== 'absent') {
      const meant = suggest(name, unset);
      // A record that a schema describes may hold more than an open target names, unless that looks like a slip.
      if (meant === undefined && target.inexact && (source.origin || source.inexact)) continue;
      if (meant !== undefined) unset.delete(meant);
      found.push({ problem: 'undeclared', path: [name], expected: target, found: given, detail: meant });
    }
  }
  for (const name of unset) {
    const wanted = target.fields.get(name) ?? ABSENT;
    const given = optionalRest(source, name);
    if (given) found.push(...prefixPaths(name, compare(given, wanted)));
    else if (!hasKind(wanted, 'absent'))
      found.push({ problem: 'missing', path: [name], expected: wanted, found: ABSENT });
  }
  const [given, wanted] = [source.rest, target.rest];
  if (given && wanted) found.push(...prefixPaths(null, compare(withoutAbsent(given), wanted)));
  else if (given && given.kind !== 'never' && !target.inexact && found.length === 0) {
    found.push({ problem: 'undeclared', path: [null], expected: target, found: given });
  }
  return found;
}

function optionalRest(object: TypeOf<'object'>, name: string): Type | undefined {
  const rest = restOf(object, name);
  return rest && orAbsent(rest);
}
