// Splits a JSON value at its sensitive parts, so that it can be rebuilt with placeholders.
import { canonicalJson, isObject, type Json } from '../../expr/value.ts';
import { addToGroup } from '../../plan/collections.ts';
import type { ValuePath } from '../../plan/mask.ts';
import { membersOf, restOf, showPath, type Type } from '../../types/index.ts';
import { fitsTypes, type SensitiveValue } from './placeholders.ts';

/** Returns a value with the current placeholders filled in. */
export type ValueTemplate = () => Json;

/** Builds templates and collects their sensitive values. Lists keep their lengths, so that loops run as they did. */
export class TemplateBuilder {
  readonly sensitiveValues: SensitiveValue[] = [];
  /** Equal values share one placeholder, so that comparisons give the same results as in the real run. */
  readonly #shared = new Map<string, SensitiveValue>();
  readonly #names = new Map<string, string>();

  build(value: Json, types: Type[], paths: ValuePath[], location: ValuePath): ValueTemplate {
    if (paths.length === 0) return () => value;
    if (paths.some((path) => path.length === 0)) return this.#sensitive(value, types, location);
    const below = new Map<string | number, ValuePath[]>();
    for (const [key = '', ...rest] of paths) addToGroup(below, key, rest);
    const shapes = shapesOf(value, types);
    return mapParts(value, (part, key) => [
      key,
      this.build(part, typesAt(shapes, key), below.get(key) ?? [], [...location, key]),
    ]);
  }

  #sensitive(value: Json, types: Type[], location: ValuePath): ValueTemplate {
    if (value === null) return () => null;
    if (typeof value !== 'object') return this.#sensitiveValue(value, types, location);
    const shapes = shapesOf(value, types);
    const isNamed = (key: string): boolean => shapes.some((shape) => shape.kind === 'object' && shape.fields.has(key));
    // A key that no schema declares may itself be sensitive data.
    const nameOf = (key: string | number): string | number =>
      typeof key === 'number' || isNamed(key) ? key : this.#nameFor(key);
    if (!fitsTypes(mapParts(value, (part, key) => [nameOf(key), () => part])(), types))
      return this.#sensitiveValue(value, types, location);
    return mapParts(value, (part, key) => [
      nameOf(key),
      this.#sensitive(part, typesAt(shapes, key), [...location, nameOf(key)]),
    ]);
  }

  #nameFor(key: string): string {
    if (!this.#names.has(key)) this.#names.set(key, `key${this.#names.size + 1}`);
    return this.#names.get(key) as string;
  }

  #sensitiveValue(real: Json, given: Type[], location: ValuePath): ValueTemplate {
    const types = given.filter(({ kind }) => kind !== 'unknown');
    // Booleans, 0 and 1 are usually equal by chance, so they do not share a placeholder.
    const key = typeof real === 'boolean' || real === 0 || real === 1 ? undefined : canonicalJson(real);
    const sensitive = (key && this.#shared.get(key)) || {
      real,
      value: real,
      types: [],
      location: showPath(location.map((key) => (typeof key === 'number' ? null : key))),
      serial: 0,
    };
    sensitive.serial ||= this.sensitiveValues.push(sensitive);
    sensitive.types.push(...types.filter((type) => !sensitive.types.includes(type)));
    if (key) this.#shared.set(key, sensitive);
    return () => sensitive.value;
  }
}

function mapParts(
  value: Json,
  partOf: (part: Json, key: string | number) => [string | number, ValueTemplate],
): ValueTemplate {
  if (Array.isArray(value)) {
    const items = value.map((item, index) => partOf(item, index)[1]);
    return () => items.map((item) => item());
  }
  if (!isObject(value)) return () => value;
  const fields = Object.entries(value).map(([key, field]) => partOf(field, key));
  return () => Object.fromEntries(fields.map(([key, field]) => [key, field()]));
}

/** For each type, the member of its union that the value matches. */
function shapesOf(value: Json, types: Type[]): Type[] {
  return types.flatMap((type) => {
    const members = membersOf(type).filter(({ kind }) => kind === (Array.isArray(value) ? 'list' : 'object'));
    return members.length > 1 ? (members.find((member) => fitsTypes(value, [member])) ?? []) : members;
  });
}

function typesAt(shapes: Type[], key: string | number): Type[] {
  return shapes.flatMap((shape) => {
    if (shape.kind === 'list') return shape.prefix?.[key as number] ?? shape.item;
    return shape.kind === 'object' ? (shape.fields.get(key as string) ?? restOf(shape, key as string) ?? []) : [];
  });
}
