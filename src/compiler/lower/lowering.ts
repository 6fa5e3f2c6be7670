// The helpers that all lowering uses to turn one YAML value into an expression, a schema, a duration, a path or a text.
import type { Expr } from '../../expr/tree.ts';
import type { Json } from '../../expr/value.ts';
import { parseDuration } from '../../plan/duration.ts';
import type { FileKind, RawFiles, RawSkill } from '../../plan/format/files.ts';
import type { RawText } from '../../plan/format/parts.ts';
import type { Schema } from '../../plan/reference.ts';
import { resolveFrom } from '../../source/paths.ts';
import { childPlace, keyPlace, type Place, type Reporter } from '../diagnostics/diagnostic.ts';
import { PLAIN_TEXT } from '../diagnostics/locate.ts';
import { parseCondition, parseValue } from '../expression/parse.ts';
import type { Origins } from '../origins.ts';
import type { CatalogReader } from '../parse/reader.ts';
import { ReportedPaths } from '../parse/reader.ts';
import { checkShape } from '../parse/shape.ts';
import { UNREADABLE } from '../parse/text.ts';
import { lowerSchema, type SchemaContext } from '../schema/index.ts';
import { UnresolvedRef } from '../schema/resolve.ts';

/** What the lowering of every file in a catalog shares. */
export interface LowerContext {
  origins: Origins;
  report: Reporter;
  reader: CatalogReader;
  /** Tells whether a file may refer to a path. A pack's files may refer only to paths within the pack. */
  mayReference(file: string, path: string): boolean;
}

const MAX_DURATION = 36_500 * 86_400_000;

class InvalidSchemaFile extends Error {}

/**
 * Lowers the values of one file. Each method takes a key's value and that value's place, and returns undefined if the
 * key is absent. If the value was removed because it is invalid, the method returns a placeholder, which later checks
 * skip.
 */
export class Lowering {
  readonly origins: Origins;
  readonly report: Reporter;
  /**
   * Set when an error hides a step or its id. Reads of steps cannot be checked then, so the whole definition is marked
   * as broken.
   */
  hasUnknownSteps = false;

  constructor(
    private readonly context: LowerContext,
    private readonly reported: ReportedPaths,
  ) {
    this.origins = context.origins;
    this.report = context.report;
  }

  /** Tells whether an error was reported for the value or for anything inside it. */
  hasErrorWithin(place: Place): boolean {
    return this.reported.isWithin(place.path);
  }

  /** Tells whether the value itself was removed as invalid, or its key was misspelt. */
  hasErrorAt(place: Place): boolean {
    return this.reported.isAt(place.path);
  }

  /** Records a node's place, and marks the node as standing in for something invalid. */
  placeholder<T extends object>(node: T, place: Place): T {
    return this.origins.markBroken(this.origins.set(node, place));
  }

  placeholderExpression(place: Place): Expr {
    return this.placeholder<Expr>({ t: 'literal', value: null }, place);
  }

  expression(value: Json | undefined, place: Place, parse = parseValue): Expr | undefined {
    if (this.hasErrorWithin(place)) return this.placeholderExpression(place);
    return value === undefined ? undefined : parse(value, place, this.context);
  }

  condition(value: Json | undefined, place: Place): Expr | undefined {
    return this.expression(value, place, parseCondition);
  }

  schema(value: Schema | undefined, place: Place, extend?: SchemaContext['extend']): Schema | undefined {
    if (this.hasErrorWithin(place)) return this.placeholder({}, place);
    if (value === undefined) return undefined;
    const load = (path: string): Json | undefined => {
      if (!this.context.mayReference(place.file, path)) throw new UnresolvedRef('leads out of the catalog');
      const parsed = this.context.reader.parseShared(path);
      if (parsed && (parsed.value === undefined || parsed.reported.isWithin([]))) throw new InvalidSchemaFile();
      return parsed?.value;
    };
    try {
      return lowerSchema(value, place, { origins: this.origins, report: this.report, load, extend });
    } catch (error) {
      if (error instanceof InvalidSchemaFile) return this.placeholder({}, place);
      throw error;
    }
  }

  duration(value: string | undefined, place: Place, minimum = 1): number | undefined {
    const duration = value === undefined ? undefined : parseDuration(value);
    if (duration !== undefined && (duration < minimum || duration > MAX_DURATION)) {
      this.report({
        code: 'invalid-value',
        at: place,
        message: `Expected a duration from ${minimum}ms to 100 years, but found ${value}.`,
      });
    }
    return duration;
  }

  /**
   * Returns a path relative to the catalog's root. A path that is not inside the catalog is reported, and gives
   * undefined.
   */
  path(written: string, place: Place): string | undefined {
    const inside = resolveFrom(place.file, written);
    const path = inside !== undefined && this.context.mayReference(place.file, inside) ? inside : undefined;
    if (path !== undefined && !written.includes('\\')) return path;
    const hint = 'Give a path from this file to somewhere in the catalog, with `/` between folders.';
    const message = `The path ${written} ${path === undefined ? 'leaves the catalog' : 'has a backslash'}.`;
    this.report({ code: 'invalid-path', at: place, message, hint });
    return undefined;
  }

  text(value: RawText | undefined, place: Place): string | undefined {
    return this.#longText(value, place)?.text;
  }

  /** Lowers a text that may contain expressions, and may be given as `{ file: … }`. */
  template(value: RawText | undefined, place: Place): Expr | undefined {
    const found = this.#longText(value, place);
    if (found?.file) return parseValue(found.text, { file: found.file, path: [PLAIN_TEXT] }, this.context);
    return this.expression(found?.text, place);
  }

  /** Returns text in which expressions are not evaluated, and reports any `${{` in it. */
  literalText<T extends string | string[] | undefined>(value: T, place: Place): T {
    if (Array.isArray(value))
      return value.flatMap((item, index) => this.literalText(item, childPlace(place, index))) as T;
    const start = value?.indexOf('${{') ?? -1;
    if (start >= 0) {
      const message = 'An expression is not evaluated here: this text is taken as it stands.';
      this.report({ code: 'invalid-value', at: { ...place, span: [start, start + 3] }, message });
    }
    return value;
  }

  /** Does the same as `literalText` for every string in a JSON value. */
  literalValue<T extends Json>(value: T, place: Place): T {
    if (typeof value === 'string') this.literalText(value, place);
    if (typeof value !== 'object' || value === null) return value;
    for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      this.literalValue(inner, childPlace(place, key));
    }
    return value;
  }

  reportMisplaced(place: Place, message: string, hint?: string): void {
    this.report({ code: 'misplaced-key', at: keyPlace(place), message, hint });
  }

  #longText(value: RawText | undefined, place: Place): { text: string; file?: string } | undefined {
    if (typeof value !== 'object') return value === undefined ? undefined : { text: value };
    const at = childPlace(place, 'file');
    const file = this.path(value.file, at);
    if (file === undefined) return undefined;
    const text = this.context.reader.text(file);
    if (text === undefined) this.report({ code: 'invalid-path', at, message: `There is no file ${file}.` });
    return text === undefined || text === UNREADABLE ? undefined : { text, file };
  }
}

/** Copies an object without its undefined members, because the plan must be plain JSON. */
export function omitUndefined<T extends object>(node: T): T {
  const kept: Partial<T> = {};
  for (const key in node) if (node[key] !== undefined) kept[key] = node[key];
  return kept as T;
}

/** A file that is ready to be lowered: its valid content, the place of its top level, and its helpers. */
export interface OpenFile<Raw = RawSkill> {
  raw: Partial<Raw>;
  top: Place;
  lowering: Lowering;
}

/**
 * Parses a file and checks its shape. A file that is entirely unusable is treated as empty, with an error at its top
 * level.
 */
export function openFile<K extends FileKind>(kind: K, file: string, context: LowerContext): OpenFile<RawFiles[K]> {
  const parsed = context.reader.parse(file) ?? { value: {}, reported: new ReportedPaths() };
  const raw = checkShape(kind, file, parsed, context.report);
  if (!raw) parsed.reported.add([]);
  return { raw: raw ?? {}, top: { file, path: [] }, lowering: new Lowering(context, parsed.reported) };
}

/**
 * `rest satisfies OnlyKeys<typeof rest, K>` fails to compile if `rest` has a key other than `K`. Applied to what is left
 * after destructuring a YAML mapping, it proves that no key of the format is forgotten.
 */
export type OnlyKeys<T, K> = { [Key in keyof T]: Key extends K ? T[Key] : never };
