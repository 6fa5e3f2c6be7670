import type { Type } from '../types/index.ts';
import {
  enclosingListItem,
  type FieldPath,
  type LeafField,
  LIST_ITEM,
  leafFieldsOf,
  showField,
  startsWith,
  typeAt,
} from './fields.ts';
import { SIMILARITY_RULES, shareKind } from './similarity.ts';

export type ContractSide = 'input' | 'output';

export interface FieldMove {
  from: FieldPath;
  /** Null where it is dropped. */
  to: FieldPath | null;
  reason: string;
}

/** Where each field of the old input or output is in the new one. */
export class FieldMapping {
  readonly moves: FieldMove[] = [];
  readonly #byField = new Map<string, FieldMove>();
  /** The old fields that have no place yet, and the new ones that nothing fills. */
  #open: LeafField[];
  #free: LeafField[];
  readonly #set: FieldPath[];

  constructor(
    readonly side: ContractSide,
    readonly before: Type,
    readonly after: Type,
    given: FieldMove[],
    /** The new fields that `--set` gives. Nothing is guessed to belong there, which would override it. */
    set: FieldPath[] = [],
  ) {
    [this.#open, this.#free] = [leafFieldsOf(before), leafFieldsOf(after)];
    this.#set = set;
    for (const move of given.toSorted((a, b) => b.from.length - a.from.length)) this.#give(move);
    // The fields inside a list can be matched only once the list is.
    for (let known = -1; known < this.moves.length; ) {
      known = this.moves.length;
      this.#keepNames();
      for (const [reason, holds] of SIMILARITY_RULES) this.#match(reason, holds);
    }
  }

  /** The move of this very field. */
  of(path: FieldPath): FieldMove | undefined {
    return this.#byField.get(showField(path));
  }

  isOpen(path: FieldPath): boolean {
    return this.#open.some((leaf) => showField(leaf.path) === showField(path));
  }

  /** Whether a value at this path has another shape inside afterwards. */
  reshapes(path: FieldPath): boolean {
    const isInside = (inner: FieldPath): boolean => inner.length > path.length && startsWith(inner, path);
    const base = this.placeOf(path) ?? path;
    const stays = ({ from, to }: FieldMove): boolean =>
      to !== null && showField(to) === showField([...base, ...from.slice(path.length)]);
    return (
      this.moves.some((move) => isInside(move.from) && !stays(move)) || this.#open.some((leaf) => isInside(leaf.path))
    );
  }

  /** Where a field is afterwards. An object has a place if all its fields go there together. */
  placeOf(path: FieldPath): FieldPath | undefined {
    if (path.length === 0) return [];
    if (path.at(-1) === LIST_ITEM) {
      const list = this.placeOf(path.slice(0, -1));
      return list && [...list, LIST_ITEM];
    }
    const own = this.of(path);
    if (own) return own.to ?? undefined;
    const inner = this.moves.filter(
      ({ from }) => startsWith(from, path) && enclosingListItem(from).length <= path.length,
    );
    const places = inner.map(({ from, to }) => {
      const rest = from.slice(path.length);
      const base = to?.slice(0, -rest.length);
      return base?.length && showField([...base, ...rest]) === showField(to ?? []) ? base : undefined;
    });
    const [first] = places;
    return first && places.every((place) => place && showField(place) === showField(first)) ? first : undefined;
  }

  /** The new fields that an old one could be. */
  candidatesFor(path: FieldPath): FieldPath[] {
    const type = typeAt(this.before, path);
    return this.#free
      .filter((leaf) => type && this.#mayJoin({ path, type, required: true }, leaf))
      .map((leaf) => leaf.path);
  }

  /** An object that is given a place takes its fields along. */
  #give({ from, to, reason }: FieldMove): void {
    const inside = this.#open.filter(
      ({ path }) => startsWith(path, from) && enclosingListItem(path).length <= from.length,
    );
    if (inside.length === 0) this.#add({ from, to, reason });
    for (const { path } of inside) {
      const place = to && [...to, ...path.slice(from.length)];
      if (!place || path.length === from.length || typeAt(this.after, place) || this.#takesAnything(place))
        this.#add({ from: path, to: place, reason });
    }
  }

  #keepNames(): void {
    for (const { path, type } of this.#open) {
      const scope = this.placeOf(enclosingListItem(path));
      const to = scope && [...scope, ...path.slice(enclosingListItem(path).length)];
      if (!to || this.moves.some((move) => move.to && showField(move.to) === showField(to))) continue;
      const declared = typeAt(this.after, to);
      if (declared ? shareKind(type, declared) : this.#takesAnything(to))
        this.#add({ from: path, to, reason: 'same name' });
    }
  }

  /** Whether the new schema says nothing of the object that this field would be in. */
  #takesAnything(path: FieldPath): boolean {
    const outer = path.map((_, at) => typeAt(this.after, path.slice(0, at))).findLast(Boolean);
    return (
      outer !== undefined && leafFieldsOf(outer).length === 0 && shareKind(outer, { kind: 'object', fields: new Map() })
    );
  }

  #match(reason: string, holds: (old: LeafField, current: LeafField) => boolean): void {
    const pairs = this.#open.flatMap((old) =>
      this.#free
        .filter((current) => this.#mayJoin(old, current) && holds(old, current))
        .map((current) => ({ old, current })),
    );
    const counts = new Map<LeafField, number>();
    for (const leaf of pairs.flatMap(({ old, current }) => [old, current]))
      counts.set(leaf, (counts.get(leaf) ?? 0) + 1);
    for (const { old, current } of pairs) {
      if (counts.get(old) === 1 && counts.get(current) === 1) this.#add({ from: old.path, to: current.path, reason });
    }
  }

  #mayJoin(old: LeafField, current: LeafField): boolean {
    // Beside an optional field, `--set` only fills in where a step leaves that out.
    if (old.required && this.#set.some((path) => startsWith(current.path, path))) return false;
    const scope = this.placeOf(enclosingListItem(old.path));
    return (
      scope !== undefined &&
      showField(scope) === showField(enclosingListItem(current.path)) &&
      shareKind(old.type, current.type)
    );
  }

  #add(move: FieldMove): void {
    const { from, to } = move;
    this.moves.push(move);
    this.#byField.set(showField(from), move);
    const fills = (path: FieldPath, whole: FieldPath): boolean =>
      startsWith(path, whole) && enclosingListItem(path).length <= whole.length;
    this.#open = this.#open.filter(({ path }) => !(to ? fills(path, from) : startsWith(path, from)));
    if (to) this.#free = this.#free.filter(({ path }) => !fills(path, to));
  }
}
