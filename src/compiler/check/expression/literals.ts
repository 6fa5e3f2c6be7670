import { showExpr } from '../../../expr/show.ts';
import type { Entry, Expr } from '../../../expr/tree.ts';
import { hasConditions } from '../../../types/conditions.ts';
import {
  ABSENT,
  absentAsNull,
  type Copy,
  ERROR,
  hasKind,
  heldField,
  heldRest,
  isUndeclared,
  literalOf,
  membersOf,
  type ObjectShape,
  objectsIn,
  type Type,
  tupleOf,
  unionOf,
  withoutAbsent,
} from '../../../types/index.ts';
import { demand, NEEDS } from './demand.ts';
import type { TypeScope } from './scope.ts';
import { isNullish, joinedLists, withoutNullish } from './shapes.ts';
import type { Typer } from './typer.ts';

/** Spreading unions multiplies their members. Past this many they are blurred into one. */
const MOST_VARIANTS = 32;

export function typeOfList(items: Expr[], scope: TypeScope, typer: Typer): Type {
  if (items.every((item) => item.t !== 'spread')) {
    return tupleOf(items.map((item) => absentAsNull(typer.typeOf(item, scope))));
  }
  return joinedLists(
    items.map((item) =>
      item.t === 'spread' ? typeOfSpread(item.value, scope, typer) : typeOfList([item], scope, typer),
    ),
  );
}

export function typeOfSpread(list: Expr, scope: TypeScope, typer: Typer): Type {
  return demand(typer.typeOf(list, scope), NEEDS.list, list, 'to spread', typer);
}

export function typeOfObject(entries: Entry[], scope: TypeScope, typer: Typer): Type {
  let variants = [empty()];
  let isBroken = false;
  for (const { key, value } of entries) {
    const name =
      typeof key === 'object' ? demand(typer.typeOf(key, scope), NEEDS.string, key, 'as the key', typer) : key;
    const type = typer.typeOf(value, scope);
    if (name === undefined) {
      const source = demand(withoutNullish(type), NEEDS.object, value, 'to spread', typer);
      const sources = membersOf(type).some(isNullish) ? [...objectsIn(source), empty()] : objectsIn(source);
      if (source.kind === 'error') isBroken = true;
      else variants = spreadAll(variants, sources, value);
    } else if (typeof name === 'object' && name.kind === 'error') isBroken = true;
    else if (typeof name === 'object') for (const variant of variants) setComputed(variant, name, type);
    else for (const variant of variants) setField(variant, name, type, copyOf(value, typer));
  }
  return isBroken ? ERROR : unionOf(variants);
}

function empty(): ObjectShape {
  return { kind: 'object', fields: new Map() };
}

function setField(object: ObjectShape, name: string, type: Type, copy?: Copy): void {
  object.fields.set(name, type);
  object.undeclared?.delete(name);
  if (copy) object.copies = new Map(object.copies).set(name, copy);
  else object.copies?.delete(name);
}

function copyOf(value: Expr, typer: Typer): Copy | undefined {
  if (value.t !== 'member') return undefined;
  const type = typer.types.get(value.object);
  return type && hasConditions(type) ? { holder: showExpr(value.object), type, name: value.name } : undefined;
}

/** A key that is only known at run time may be any of its type's values, so a free text may be any field. */
function setComputed(object: ObjectShape, key: Type, type: Type): void {
  const names = membersOf(key).map((member) => literalOf(member) as string | undefined);
  const [only] = names;
  object.copies = undefined;
  if (only !== undefined && names.length === 1) setField(object, only, type);
  else if (!names.includes(undefined)) {
    for (const name of names as string[]) {
      if (isUndeclared(object, name)) object.undeclared = new Set(object.undeclared).add(name);
      object.fields.set(name, unionOf([heldField(object, name), type]));
    }
  } else {
    for (const [known, field] of object.fields) object.fields.set(known, unionOf([field, type]));
    object.undeclared = new Set(object.fields.keys());
    object.rest = unionOf([heldRest(object), withoutAbsent(type)]);
  }
}

function spreadAll(targets: ObjectShape[], sources: ObjectShape[], written: Expr): ObjectShape[] {
  const isFew = targets.length * sources.length <= MOST_VARIANTS;
  if (!isFew) return [spread(blur(targets), blur(sources), written)];
  return targets.flatMap((target) => sources.map((source) => spread(target, source, written)));
}

/** The source overwrites with all that it really holds, so an open one makes the target's other fields unknown. */
function spread(target: ObjectShape, source: ObjectShape, written: Expr): ObjectShape {
  const result = combine([target, source], ([under = ABSENT, over = ABSENT]) =>
    hasKind(over, 'absent') ? unionOf([withoutAbsent(over), under]) : over,
  );
  const holder = hasConditions(source) ? showExpr(written) : undefined;
  result.copies = new Map();
  for (const name of result.fields.keys()) {
    const over = heldField(source, name);
    if (!hasKind(over, 'absent') && !isUndeclared(source, name)) result.undeclared?.delete(name);
    const isCopy = holder !== undefined && (!hasKind(over, 'absent') || heldField(target, name).kind === 'absent');
    const copy = over.kind === 'absent' ? target.copies?.get(name) : isCopy && { holder, type: source, name };
    if (copy) result.copies.set(name, copy);
  }
  return result;
}

function blur(objects: ObjectShape[]): ObjectShape {
  return combine(objects, unionOf);
}

function combine(objects: ObjectShape[], pick: (held: Type[]) => Type): ObjectShape {
  const fields = new Map<string, Type>();
  for (const name of new Set(objects.flatMap((object) => [...object.fields.keys()]))) {
    fields.set(name, pick(objects.map((object) => heldField(object, name))));
  }
  const rest = objects.some((object) => object.rest) ? unionOf(objects.map(heldRest)) : undefined;
  const undeclared = new Set([...fields.keys()].filter((name) => objects.some((one) => isUndeclared(one, name))));
  return { kind: 'object', fields, rest, undeclared, inexact: objects.some((object) => object.inexact) };
}
