// Decides which field of the replacement takes the place of each field of the old definition.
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
  /** The new path, or null if the field is dropped. */
  to: FieldPath | null;
  reason: string;
}

/**
 * Maps each field of the old input or output to a field of the new one. It applies the `--map` options first, then
 * matches equal names, and then guesses by similarity.
 */
export class FieldMapping {
  readonly moves: FieldMove[] = [];
  readonly #byField = new Map<string, FieldMove>();
  /** The old fields that are not mapped yet. */
  #unmapped: LeafField[];
  /** The new fields that no old field is mapped to yet. */
  #unfilled: LeafField[];
  readonly #fixedPaths: FieldPath[];

  constructor(
    readonly side: ContractSide,
    readonly before: Type,
    readonly after: Type,
    explicitMoves: FieldMove[],
    /**
     * The new fields that `--set` fills. No old field is guessed to belong there, since it would override the value.
     */
    fixedPaths: FieldPath[] = [],
  ) {
    [this.#unmapped, this.#unfilled] = [leafFieldsOf(before), leafFieldsOf(after)];
    this.#fixedPaths = fixedPaths;
    for (const move of explicitMoves.toSorted((a, b) => b.from.length - a.from.length)) this.#addExplicit(move);
    // The fields inside a list can be matched only after the list itself, so this repeats until nothing more matches.
    for (let moveCount = -1; moveCount < this.moves.length; ) {
      moveCount = this.moves.length;
      this.#matchEqualNames();
      for (const [reason, matches] of SIMILARITY_RULES) this.#matchByRule(reason, matches);
    }
  }

  /** Returns the move of exactly this field, not of an object around it. */
  moveOf(path: FieldPath): FieldMove | undefined {
    return this.#byField.get(showField(path));
  }

  isUnmapped(path: FieldPath): boolean {
    return this.#unmapped.some((leaf) => showField(leaf.path) === showField(path));
  }

  /** Whether any field inside the value at this path is moved, dropped or unmapped. */
  changesShape(path: FieldPath): boolean {
    const isInside = (inner: FieldPath): boolean => inner.length > path.length && startsWith(inner, path);
    const base = this.newPathOf(path) ?? path;
    const keepsRelativePath = ({ from, to }: FieldMove): boolean =>
      to !== null && showField(to) === showField([...base, ...from.slice(path.length)]);
    return (
      this.moves.some((move) => isInside(move.from) && !keepsRelativePath(move)) ||
      this.#unmapped.some((leaf) => isInside(leaf.path))
    );
  }

  /** Returns the new path of a field. An object has a new path only if all its fields move there together. */
  newPathOf(path: FieldPath): FieldPath | undefined {
    if (path.length === 0) return [];
    if (path.at(-1) === LIST_ITEM) {
      const list = this.newPathOf(path.slice(0, -1));
      return list && [...list, LIST_ITEM];
    }
    const exactMove = this.moveOf(path);
    if (exactMove) return exactMove.to ?? undefined;
    const inner = this.moves.filter(
      ({ from }) => startsWith(from, path) && enclosingListItem(from).length <= path.length,
    );
    const newPaths = inner.map(({ from, to }) => {
      const rest = from.slice(path.length);
      const base = to?.slice(0, -rest.length);
      return base?.length && showField([...base, ...rest]) === showField(to ?? []) ? base : undefined;
    });
    const [first] = newPaths;
    return first && newPaths.every((newPath) => newPath && showField(newPath) === showField(first)) ? first : undefined;
  }

  /** Returns the new fields that an old field could be mapped to. */
  candidatesFor(path: FieldPath): FieldPath[] {
    const type = typeAt(this.before, path);
    return this.#unfilled
      .filter((leaf) => type && this.#canMatch({ path, type, required: true }, leaf))
      .map((leaf) => leaf.path);
  }

  /** Adds a move that `--map` gives. Moving an object moves all its fields. */
  #addExplicit({ from, to, reason }: FieldMove): void {
    const inside = this.#unmapped.filter(
      ({ path }) => startsWith(path, from) && enclosingListItem(path).length <= from.length,
    );
    if (inside.length === 0) this.#add({ from, to, reason });
    for (const { path } of inside) {
      const newPath = to && [...to, ...path.slice(from.length)];
      if (!newPath || path.length === from.length || typeAt(this.after, newPath) || this.#allowsAnyField(newPath))
        this.#add({ from: path, to: newPath, reason });
    }
  }

  #matchEqualNames(): void {
    for (const { path, type } of this.#unmapped) {
      const scope = this.newPathOf(enclosingListItem(path));
      const to = scope && [...scope, ...path.slice(enclosingListItem(path).length)];
      if (!to || this.moves.some((move) => move.to && showField(move.to) === showField(to))) continue;
      const declared = typeAt(this.after, to);
      if (declared ? shareKind(type, declared) : this.#allowsAnyField(to))
        this.#add({ from: path, to, reason: 'same name' });
    }
  }

  /** Whether the new schema declares no fields for the object that would contain this path, so that any name fits. */
  #allowsAnyField(path: FieldPath): boolean {
    const outer = path.map((_, index) => typeAt(this.after, path.slice(0, index))).findLast(Boolean);
    return (
      outer !== undefined && leafFieldsOf(outer).length === 0 && shareKind(outer, { kind: 'object', fields: new Map() })
    );
  }

  /** Maps each pair of fields that a rule matches, unless either field also matches another. */
  #matchByRule(reason: string, matches: (old: LeafField, current: LeafField) => boolean): void {
    const pairs = this.#unmapped.flatMap((old) =>
      this.#unfilled
        .filter((current) => this.#canMatch(old, current) && matches(old, current))
        .map((current) => ({ old, current })),
    );
    const counts = new Map<LeafField, number>();
    for (const leaf of pairs.flatMap(({ old, current }) => [old, current]))
      counts.set(leaf, (counts.get(leaf) ?? 0) + 1);
    for (const { old, current } of pairs) {
      if (counts.get(old) === 1 && counts.get(current) === 1) this.#add({ from: old.path, to: current.path, reason });
    }
  }

  #canMatch(old: LeafField, current: LeafField): boolean {
    // `--set` may share a target with an optional field. It then applies only where a step leaves that field out.
    if (old.required && this.#fixedPaths.some((path) => startsWith(current.path, path))) return false;
    const scope = this.newPathOf(enclosingListItem(old.path));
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
    const movesWith = (path: FieldPath, whole: FieldPath): boolean =>
      startsWith(path, whole) && enclosingListItem(path).length <= whole.length;
    this.#unmapped = this.#unmapped.filter(({ path }) => !(to ? movesWith(path, from) : startsWith(path, from)));
    if (to) this.#unfilled = this.#unfilled.filter(({ path }) => !movesWith(path, to));
  }
}
