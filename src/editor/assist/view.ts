import { posix } from 'node:path';
import type { Compilation, Place, SourceLocation } from '../../compiler/index.ts';
import { PLAIN_TEXT, parseYaml } from '../../compiler/index.ts';
import type { Json } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { FileKind } from '../../plan/format/files.ts';
import { childOf } from '../../schema/pointer.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { mend } from './mend.ts';

export type Path = Place['path'];
export type Cursor = Pick<SourceLocation, 'line' | 'column'>;

/** What a request is about: a place in a file of a catalog. */
export interface Subject {
  file: string;
  /** As the compiler reads it. */
  text: string;
  cursor: Cursor;
  tree: SourceTree;
  /** The catalog, as it would be with this text in the file. */
  compile(text: string): Promise<Compilation>;
}

const TAKES_TEXT = /\bfile["']?:/;

/** One file of a compiled catalog. */
export class View {
  /** Undefined for a file that has no format of ours, such as a schema. */
  readonly kind: FileKind | undefined;
  /** What the file defines, or holds the tests of. */
  readonly definition: Definition | undefined;
  #value: Json | undefined;

  constructor(
    readonly file: string,
    readonly text: string,
    readonly compilation: Compilation,
    readonly tree: SourceTree,
  ) {
    const { discovery, plan } = compilation;
    const [defined, tested] = [discovery.definitions, discovery.tests].map((all) =>
      all.find((one) => one.file === file),
    );
    const ref = defined ?? tested;
    this.kind = file === SETTINGS_FILE ? 'tenon' : tested ? 'test' : defined?.kind;
    this.definition = ref && plan.find(ref);
  }

  /** The subject's file, less the lines that keep it from parsing. */
  static async of({ file, text, tree, compile }: Subject): Promise<View> {
    const mended = isData(file) ? (mend(text) ?? text) : text;
    return new View(file, mended, await compile(mended), tree);
  }

  /** The files whose expressions are written in this one: itself, or for a long text those that take it in. */
  readers(): View[] {
    const name = posix.basename(this.file);
    return isData(this.file)
      ? [this]
      : this.neighbours((text) => text.includes(name)).filter(({ text }) => text.includes(name));
  }

  valueAt(path: Path): Json | undefined {
    this.#value ??= parseYaml(this.text).value;
    return path.reduce(childOf, this.#value);
  }

  /** The string that a place's span counts in, which may be a whole text file. */
  stringAt({ file, path }: Place): string {
    const view = file === this.file ? this : this.#open(file);
    return String(path[0] === PLAIN_TEXT ? view?.text : view?.valueAt(path));
  }

  /** The files that the compiler read as data, as far as they or a text that they take in may say something. */
  neighbours(says: (text: string) => boolean): View[] {
    return [...this.compilation.texts].flatMap(([file, text]) => {
      const maySay = typeof text === 'string' && isData(file) && (says(text) || TAKES_TEXT.test(text));
      return maySay ? new View(file, text, this.compilation, this.tree) : [];
    });
  }

  #open(file: string): View | undefined {
    const text = this.compilation.texts.get(file);
    return typeof text === 'string' ? new View(file, text, this.compilation, this.tree) : undefined;
  }

  locate(place: Place): SourceLocation {
    if (place.path.length === 0) return { file: place.file, line: 1, column: 1, length: 0 };
    return this.compilation.locations.of(place).location;
  }
}

export function isData(file: string): boolean {
  return /\.(ya?ml|json)$/i.test(file);
}

export function covers(at: SourceLocation, { file, cursor }: Subject): boolean {
  return (
    at.file === file && at.line === cursor.line && at.column <= cursor.column && cursor.column <= at.column + at.length
  );
}

export function isSamePlace(a: Place, b: Place): boolean {
  return a.file === b.file && a.path.join('\0') === b.path.join('\0');
}
