// Builds union types and takes them apart, and looks up what an object type may hold.
import {
  ABSENT,
  BOOLEAN,
  ERROR,
  INTEGER,
  listOf,
  literalOf,
  NEVER,
  NULL,
  NUMBER,
  type ObjectShape,
  restOf,
  STRING,
  type Type,
  type TypeOf,
  UNKNOWN,
} from './type.ts';

const ANY_OBJECT: Type = { kind: 'object', fields: new Map(), rest: UNKNOWN, inexact: true };
/** The union of all kinds of JSON value, which is what an `unknown` value may be. */
export const ANY_JSON = unionOf([STRING, NUMBER, BOOLEAN, NULL, listOf(UNKNOWN), ANY_OBJECT]);

/** Returns the members of a union. `never` has none, and any other type is its own only member. */
export function membersOf(type: Type): Type[] {
  return type.kind === 'union' ? type.members : type.kind === 'never' ? [] : [type];
}

/** Builds a union without simplifying it. The members must be distinct, and none may be a union. */
export function fromMembers(members: Type[]): Type {
  return members.length > 1 ? { kind: 'union', members } : (members[0] ?? NEVER);
}

/** Builds a union, leaving out each member that another covers: `'a' | string` becomes `string`. */
export function unionOf(types: Type[]): Type {
  const [first] = types;
  if (first && types.every((type) => type === first)) return first;
  const found = new Map<unknown, Type>();
  for (const member of types.flatMap(membersOf)) {
    const key = keyOf(member);
    const earlier = found.get(key);
    found.set(key, earlier && earlier !== member ? merge(earlier, member) : member);
  }
  if (found.has('error')) return ERROR;
  if (found.has('boolean:true') && found.has('boolean:false')) found.set('boolean', BOOLEAN);
  return fromMembers([...found.values()].filter((member) => !isCovered(member, found)));
}

function keyOf(type: Type): unknown {
  if (type.kind === 'object' || type.kind === 'list') return type;
  const value = literalOf(type);
  if (value !== undefined) return `${type.kind}:${value}`;
  if (type.samples) return type;
  return type.kind === 'number' && type.integer ? 'integer' : type.kind;
}

/** Merges two members of the same kind. The result drops their schemas, since neither applies to both values. */
function merge(a: Type, b: Type): Type {
  if (literalOf(a) !== undefined) return a;
  if (b.kind === 'number') return b.integer ? INTEGER : NUMBER;
  return b.kind === 'string' ? STRING : b.kind === 'boolean' ? BOOLEAN : a;
}

function isCovered(type: Type, found: Map<unknown, Type>): boolean {
  if (type.kind === 'absent' || type.kind === 'unknown') return false;
  if (found.has('unknown')) return true;
  const key = keyOf(type);
  if (key !== type.kind && found.has(type.kind)) return true;
  return type.kind === 'number' && key !== 'integer' && isInteger(type) && found.has('integer');
}

export function isInteger(type: Type): boolean {
  return type.kind === 'number' && (type.value === undefined ? type.integer === true : Number.isInteger(type.value));
}

/** Whether the type is of this kind, or is a union with a member of this kind. */
export function hasKind(type: Type, kind: Type['kind']): boolean {
  return type.kind === kind || (type.kind === 'union' && type.members.some((member) => member.kind === kind));
}

/** Keeps the members that pass a test. Returns the same type object if they all do. */
export function filterType(type: Type, keep: (member: Type) => boolean): Type {
  const members = membersOf(type);
  const kept = members.filter(keep);
  return kept.length === members.length ? type : fromMembers(kept);
}

export function orAbsent(type: Type): Type {
  return type.kind === 'error' || hasKind(type, 'absent') ? type : fromMembers([...membersOf(type), ABSENT]);
}

export function withoutAbsent(type: Type): Type {
  return filterType(type, (member) => member.kind !== 'absent');
}

/** Replaces `absent` with `null`, as happens to a value in a list or in a definition's result. */
export function absentAsNull(type: Type): Type {
  return hasKind(type, 'absent') ? unionOf([withoutAbsent(type), NULL]) : type;
}

export function objectsIn(type: Type): TypeOf<'object'>[] {
  return membersOf(type).filter((member) => member.kind === 'object');
}

/** Returns the type that a field may have at run time, whether or not the object declares it. */
export function actualField(object: ObjectShape, name: string): Type {
  return object.fields.get(name) ?? orAbsent(restOf(object, name) ?? (object.inexact ? UNKNOWN : NEVER));
}

/** Returns the type that the fields which the object does not name may have at run time. */
export function actualRest(object: ObjectShape): Type {
  return object.rest ?? (object.inexact ? UNKNOWN : NEVER);
}

/** Whether the object may hold a value under this name that no schema declares. */
export function isUndeclared(object: ObjectShape, name: string): boolean {
  if (object.fields.has(name)) return object.undeclared?.has(name) ?? false;
  return actualField(object, name).kind !== 'absent';
}
