import type { Json } from '../../expr/value.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { Place, Reporter } from '../diagnostics/diagnostic.ts';
import { LineIndex } from '../diagnostics/resolve.ts';
import { DependencyTracker, type TrackedTask } from '../incremental/tracker.ts';
import { readText, UNREADABLE } from './text.ts';
import { parseYaml } from './yaml.ts';

/** Caches the value of each YAML text that was parsed without a problem. */
export interface ParseCache {
  get(text: string): Json | undefined;
  set(text: string, value: Json): void;
}

export interface ParsedFile {
  /** Undefined if the file could not be read or parsed, which has been reported. */
  value: Json | undefined;
  reported: ReportedPaths;
}

type FileText = ReturnType<typeof readText>;

/** Reads a catalog's YAML and text files, each once. Its methods return undefined if there is no such file. */
export class CatalogReader {
  readonly #texts: TrackedTask<FileText>;
  readonly #sharedValues: TrackedTask<ParsedFile | undefined>;

  constructor(
    readonly tree: SourceTree,
    private readonly report: Reporter,
    private readonly cache?: ParseCache,
    private readonly tracker = new DependencyTracker(),
  ) {
    const { inputs } = tracker;
    this.#texts = tracker.define('text', (file) => readText(inputs ?? tree, file, report), {
      stamp: (file) => inputs?.stamp('files', file),
    });
    this.#sharedValues = tracker.define('parse', (file) => this.parse(file));
  }

  /** Lists every file that was asked for so far, whether it exists or not. */
  filesRead(): string[] {
    return this.tracker.argumentsOf('text');
  }

  texts(): ReadonlyMap<string, FileText> {
    return new Map(this.filesRead().map((file) => [file, this.text(file)]));
  }

  text(file: string): FileText {
    return this.#texts.get(file);
  }

  /** Parses a file only once. All callers share the value, so they must not change it. */
  parseShared(file: string): ParsedFile | undefined {
    return this.#sharedValues.get(file);
  }

  /** Returns a value that the caller may change. */
  parse(file: string): ParsedFile | undefined {
    const text = this.text(file);
    if (text === undefined) return undefined;
    const reported = new ReportedPaths();
    if (text === UNREADABLE) return { value: undefined, reported };
    const known = this.cache?.get(text);
    if (known !== undefined) return { value: known, reported };

    const { value, problems, invalidPaths } = parseYaml(text);
    if (value !== undefined && problems.length === 0) this.cache?.set(text, value);
    const lines = new LineIndex(text);
    for (const { range, ...diagnostic } of problems)
      this.report({ ...diagnostic, at: { file, ...lines.positionOf(range) } });
    for (const path of invalidPaths) reported.add(path);
    return { value, reported };
  }
}

type Path = Place['path'];

/** The paths in one file at which an error has been reported. Later passes consult them to avoid follow-on errors. */
export class ReportedPaths {
  readonly #exact = new Set<string>();
  readonly #enclosing = new Set<string>();

  add(path: Path): void {
    this.#exact.add(path.join('\0'));
    for (let length = path.length; length >= 0; length--) this.#enclosing.add(path.slice(0, length).join('\0'));
  }

  isAt(path: Path): boolean {
    return this.#exact.size > 0 && this.#exact.has(path.join('\0'));
  }

  /** Tells whether an error was reported for the value at `path` or for anything inside it. */
  isWithin(path: Path): boolean {
    return this.#enclosing.size > 0 && this.#enclosing.has(path.join('\0'));
  }
}
