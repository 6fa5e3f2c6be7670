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
/** What an `unknown` value may be, kind by kind. */
export const ANY_JSON = unionOf([STRING, NUMBER, BOOLEAN, NULL, listOf(UNKNOWN), ANY_OBJECT]);

/** The alternatives of a type: none for `never`, and itself where it is no union. */
export function membersOf(type: Type): Type[] {
  return type.kind === 'union' ? type.members : type.kind === 'never' ? [] : [type];
}

/** A union of members that are already flat and distinct. */
export function fromMembers(members: Type[]): Type {
  return members.length > 1 ? { kind: 'union', members } : (members[0] ?? NEVER);
}

/** The type of a value that has one of these types. A member that another covers is left out. */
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
  if (type.among) return type;
  return type.kind === 'number' && type.integer ? 'integer' : type.kind;
}

/** Neither one's schema holds for both. */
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

export function hasKind(type: Type, kind: Type['kind']): boolean {
  return type.kind === kind || (type.kind === 'union' && type.members.some((member) => member.kind === kind));
}

/** The members that pass a test; the type itself if all do. */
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

/** What a value becomes in a list or as a definition's result. */
export function absentAsNull(type: Type): Type {
  return hasKind(type, 'absent') ? unionOf([withoutAbsent(type), NULL]) : type;
}

export function objectsIn(type: Type): TypeOf<'object'>[] {
  return membersOf(type).filter((member) => member.kind === 'object');
}

/** What an object may really hold under a name, declared or not. */
export function actualField(object: ObjectShape, name: string): Type {
  return object.fields.get(name) ?? orAbsent(restOf(object, name) ?? (object.inexact ? UNKNOWN : NEVER));
}

/** What an object may hold in the fields that it does not name. */
export function actualRest(object: ObjectShape): Type {
  return object.rest ?? (object.inexact ? UNKNOWN : NEVER);
}

/** Whether the object may hold something under this name that nothing declares by that name. */
export function isUndeclared(object: ObjectShape, name: string): boolean {
  if (object.fields.has(name)) return object.undeclared?.has(name) ?? false;
  return actualField(object, name).kind !== 'absent';
}
