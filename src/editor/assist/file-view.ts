// Gives completion, hover and navigation one file of a compiled catalog to query, even while its YAML has errors.
import { posix } from 'node:path';
import {
  type Compilation,
  type Evaluation,
  LineIndex,
  namesForScores,
  PLAIN_TEXT,
  type Place,
  parseYaml,
  type SourceLocation,
  type TypeScope,
} from '../../compiler/index.ts';
import type { Expr } from '../../expr/tree.ts';
import type { Json } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { FileKind } from '../../plan/format/files.ts';
import { childOf } from '../../schema/pointer.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { Type } from '../../types/index.ts';

export type Path = Place['path'];
export type Cursor = Pick<SourceLocation, 'line' | 'column'>;

/** A request from the editor: a cursor position in a file of a catalog. */
export interface EditorRequest {
  file: string;
  /** The file's text as the compiler reads it. */
  text: string;
  cursor: Cursor;
  tree: SourceTree;
  /** Compiles the catalog with this text in place of the file's own. */
  compile(text: string): Promise<Compilation>;
}

/** Matches a `file:` key, with which a definition includes a text file. */
const INCLUDES_TEXT_FILE = /\bfile["']?:/;

/** One file of a compiled catalog. */
export class FileView {
  /** It is undefined for a file that is not in one of Tenon's formats, such as a schema. */
  readonly kind: FileKind | undefined;
  /** The definition that the file declares or tests. For an evaluation it is the workflow that its scores form. */
  readonly definition: Definition | undefined;
  /** The definition that the file's mocks and inputs are for. */
  readonly tested: Definition | undefined;
  readonly evaluation: Evaluation | undefined;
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
    this.evaluation = compilation.evaluations.find((one) => one.file === file);
    const ref = defined ?? tested ?? this.evaluation;
    this.kind = file === SETTINGS_FILE ? 'tenon' : tested ? 'test' : this.evaluation ? 'eval' : defined?.kind;
    this.tested = ref && plan.find(ref);
    this.definition = this.evaluation?.scoring ?? this.tested;
  }

  /** Compiles the request's file, after blanking any lines that keep it from parsing. */
  static async of({ file, text, tree, compile }: EditorRequest): Promise<FileView> {
    const repaired = isDataFile(file) ? (repairYaml(text) ?? text) : text;
    return new FileView(file, repaired, await compile(repaired), tree);
  }

  /**
   * The files that this file's expressions are checked as part of. For a YAML file that is the file itself. For a text
   * file, such as a prompt, it is the files that include it.
   */
  expressionOwners(): FileView[] {
    const name = posix.basename(this.file);
    return isDataFile(this.file)
      ? [this]
      : this.filesMatching((text) => text.includes(name)).filter(({ text }) => text.includes(name));
  }

  valueAt(path: Path): Json | undefined {
    this.#value ??= parseYaml(this.text).value;
    return path.reduce(childOf, this.#value);
  }

  /** The string that a place's span refers to, which may be a whole text file. */
  stringAt({ file, path }: Place): string {
    const view = file === this.file ? this : this.#open(file);
    return String(path[0] === PLAIN_TEXT ? view?.text : view?.valueAt(path));
  }

  /** The YAML and JSON files whose text matches, and those that include a text file, since that file might match. */
  filesMatching(matches: (text: string) => boolean): FileView[] {
    return [...this.compilation.texts].flatMap(([file, text]) => {
      const mayMatch = typeof text === 'string' && isDataFile(file) && (matches(text) || INCLUDES_TEXT_FILE.test(text));
      return mayMatch ? new FileView(file, text, this.compilation, this.tree) : [];
    });
  }

  #open(file: string): FileView | undefined {
    const text = this.compilation.texts.get(file);
    return typeof text === 'string' ? new FileView(file, text, this.compilation, this.tree) : undefined;
  }

  locate(place: Place): SourceLocation {
    if (place.path.length === 0) return { file: place.file, line: 1, column: 1, length: 0 };
    return this.compilation.locations.of(place).location;
  }
}

export function isDataFile(file: string): boolean {
  return /\.(ya?ml|json)$/i.test(file);
}

export function containsCursor(at: SourceLocation, { file, cursor }: EditorRequest): boolean {
  return (
    at.file === file && at.line === cursor.line && at.column <= cursor.column && cursor.column <= at.column + at.length
  );
}

export function isSamePlace(a: Place, b: Place): boolean {
  return a.file === b.file && a.path.join('\0') === b.path.join('\0');
}

const MAX_BLANKED_LINES = 6;

/**
 * Makes YAML parse by blanking the few lines that have errors, or returns undefined. `keptLine` is the zero-based index
 * of a line that must not be blanked.
 */
export function repairYaml(text: string, keptLine?: number): string | undefined {
  const lines = text.split('\n');
  for (let blanked = 0; blanked <= MAX_BLANKED_LINES; blanked++) {
    const attempt = lines.join('\n');
    const { value, problems } = parseYaml(attempt);
    if (value !== undefined || !problems[0]) return attempt;
    // The parser reports an unclosed quote or bracket on a later line, so the search goes upwards from there.
    const errorLine = new LineIndex(attempt).positionOf(problems[0].range).line - 1;
    const badLine = lines.findLastIndex((line, at) => at <= errorLine && at !== keptLine && line.trim() !== '');
    if (badLine < 0) break;
    lines[badLine] = '';
  }
  return undefined;
}

export type TypeTrace = Map<Expr, { type: Type; scope: TypeScope }>;

/**
 * Records the type and the scope of every node in a file's expressions. `onNode` is called while the checker is at the
 * node, because the scope changes afterwards.
 */
export function traceTypes(
  { kind, definition, tested, evaluation, compilation }: FileView,
  onNode?: (expr: Expr, scope: TypeScope) => void,
): TypeTrace {
  const trace: TypeTrace = new Map();
  if (kind === undefined || kind === 'test') return trace;
  const { typing } = compilation;
  const record = (expr: Expr, type: Type, scope: TypeScope): void => {
    trace.set(expr, { type, scope });
    onNode?.(expr, scope);
  };
  if (evaluation) {
    const names = namesForScores(tested, { cases: evaluation.cases, isWhole: true }, compilation, typing);
    typing.checkWithNames(evaluation.scoring, names, { report: () => undefined, onNode: record });
  } else typing.trace(definition, record);
  return trace;
}
