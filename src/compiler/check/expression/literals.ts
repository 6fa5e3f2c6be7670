// Types list and object literals, including their spreads and computed keys.
import { showExpr } from '../../../expr/show.ts';
import type { Expr, ObjectEntry } from '../../../expr/tree.ts';
import {
  ABSENT,
  absentAsNull,
  actualField,
  actualRest,
  type CopiedField,
  ERROR,
  hasKind,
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
import { hasConditions } from '../../../types/schema-conditions.ts';
import { REQUIREMENTS, requireType } from './requirements.ts';
import type { TypeScope } from './scope.ts';
import { concatenatedListType, isNullish, withoutNullish } from './type-parts.ts';
import type { Typer } from './typer.ts';

/** Spreading unions multiplies their members. Past this number, the members are merged into one object type. */
const MAX_VARIANTS = 32;

export function typeOfList(items: Expr[], scope: TypeScope, typer: Typer): Type {
  if (items.every((item) => item.t !== 'spread')) {
    return tupleOf(items.map((item) => absentAsNull(typer.typeOf(item, scope))));
  }
  return concatenatedListType(
    items.map((item) =>
      item.t === 'spread' ? typeOfSpread(item.value, scope, typer) : typeOfList([item], scope, typer),
    ),
  );
}

export function typeOfSpread(list: Expr, scope: TypeScope, typer: Typer): Type {
  return requireType(typer.typeOf(list, scope), REQUIREMENTS.list, list, 'to spread', typer);
}

export function typeOfObject(entries: ObjectEntry[], scope: TypeScope, typer: Typer): Type {
  let variants = [emptyObject()];
  let isBroken = false;
  for (const { key, value } of entries) {
    const name =
      typeof key === 'object'
        ? requireType(typer.typeOf(key, scope), REQUIREMENTS.string, key, 'as the key', typer)
        : key;
    const type = typer.typeOf(value, scope);
    if (name === undefined) {
      const source = requireType(withoutNullish(type), REQUIREMENTS.object, value, 'to spread', typer);
      const sources = membersOf(type).some(isNullish) ? [...objectsIn(source), emptyObject()] : objectsIn(source);
      if (source.kind === 'error') isBroken = true;
      else variants = spreadAll(variants, sources, value);
    } else if (typeof name === 'object' && name.kind === 'error') isBroken = true;
    else if (typeof name === 'object') for (const variant of variants) setComputed(variant, name, type);
    else for (const variant of variants) setField(variant, name, type, copyOf(value, typer));
  }
  return isBroken ? ERROR : unionOf(variants);
}

function emptyObject(): ObjectShape {
  return { kind: 'object', fields: new Map() };
}

function setField(object: ObjectShape, name: string, type: Type, copy?: CopiedField): void {
  object.fields.set(name, type);
  object.undeclared?.delete(name);
  if (copy) object.copies = new Map(object.copies).set(name, copy);
  else object.copies?.delete(name);
}

/** Records where a field's value comes from, if it is a field of an object whose schema has conditions. */
function copyOf(value: Expr, typer: Typer): CopiedField | undefined {
  if (value.t !== 'member') return undefined;
  const type = typer.types.get(value.object);
  return type && hasConditions(type) ? { sourceText: showExpr(value.object), type, name: value.name } : undefined;
}

/**
 * Sets a field with a computed key. The key may be any value of its type, so a plain string may overwrite any field.
 */
function setComputed(object: ObjectShape, key: Type, type: Type): void {
  const names = membersOf(key).map((member) => literalOf(member) as string | undefined);
  const [only] = names;
  object.copies = undefined;
  if (only !== undefined && names.length === 1) setField(object, only, type);
  else if (!names.includes(undefined)) {
    for (const name of names as string[]) {
      if (isUndeclared(object, name)) object.undeclared = new Set(object.undeclared).add(name);
      object.fields.set(name, unionOf([actualField(object, name), type]));
    }
  } else {
    for (const [known, field] of object.fields) object.fields.set(known, unionOf([field, type]));
    object.undeclared = new Set(object.fields.keys());
    object.rest = unionOf([actualRest(object), withoutAbsent(type)]);
  }
}

function spreadAll(targets: ObjectShape[], sources: ObjectShape[], written: Expr): ObjectShape[] {
  const isWithinLimit = targets.length * sources.length <= MAX_VARIANTS;
  if (!isWithinLimit) return [spread(mergeVariants(targets), mergeVariants(sources), written)];
  return targets.flatMap((target) => sources.map((source) => spread(target, source, written)));
}

/** Spreads `source` over `target`. An open source may hold any field, so the target's other fields become `unknown`. */
function spread(target: ObjectShape, source: ObjectShape, written: Expr): ObjectShape {
  const result = combineFields([target, source], ([earlier = ABSENT, later = ABSENT]) =>
    hasKind(later, 'absent') ? unionOf([withoutAbsent(later), earlier]) : later,
  );
  const sourceText = hasConditions(source) ? showExpr(written) : undefined;
  result.copies = new Map();
  for (const name of result.fields.keys()) {
    const later = actualField(source, name);
    if (!hasKind(later, 'absent') && !isUndeclared(source, name)) result.undeclared?.delete(name);
    const isCopy =
      sourceText !== undefined && (!hasKind(later, 'absent') || actualField(target, name).kind === 'absent');
    const copy = later.kind === 'absent' ? target.copies?.get(name) : isCopy && { sourceText, type: source, name };
    if (copy) result.copies.set(name, copy);
  }
  return result;
}

function mergeVariants(objects: ObjectShape[]): ObjectShape {
  return combineFields(objects, unionOf);
}

function combineFields(objects: ObjectShape[], pick: (fieldTypes: Type[]) => Type): ObjectShape {
  const fields = new Map<string, Type>();
  for (const name of new Set(objects.flatMap((object) => [...object.fields.keys()]))) {
    fields.set(name, pick(objects.map((object) => actualField(object, name))));
  }
  const rest = objects.some((object) => object.rest) ? unionOf(objects.map(actualRest)) : undefined;
  const undeclared = new Set([...fields.keys()].filter((name) => objects.some((each) => isUndeclared(each, name))));
  return { kind: 'object', fields, rest, undeclared, inexact: objects.some((object) => object.inexact) };
}
