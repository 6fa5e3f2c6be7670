import type { Json } from '../../expr/value.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { Reporter } from '../diagnostics/finding.ts';
import { LineIndex } from '../diagnostics/lines.ts';
import type { DependencyTracker } from '../incremental/tracker.ts';
import { ReportedPaths } from './damage.ts';
import { readText, UNREADABLE } from './text.ts';
import { parseYaml } from './yaml.ts';

/** The values of texts that were parsed without a problem before. */
export interface ParseCache {
  get(text: string): Json | undefined;
  set(text: string, value: Json): void;
}

export interface ParsedFile {
  /** Undefined if the file could not be read or parsed, which is reported. */
  value: Json | undefined;
  reported: ReportedPaths;
}

/** Reads a catalog's YAML and text files, each once. Undefined means that there is no such file. */
export class CatalogReader {
  readonly #noteRead: ((file: string) => void) | undefined;
  readonly #texts = new Map<string, ReturnType<typeof readText>>();
  readonly #files = new Map<string, ParsedFile | undefined>();

  constructor(
    readonly tree: SourceTree,
    private readonly report: Reporter,
    private readonly cache?: ParseCache,
    reuse?: DependencyTracker,
  ) {
    this.#noteRead = reuse?.watchFiles((file) => this.#text(file));
  }

  get texts(): ReadonlyMap<string, ReturnType<typeof readText>> {
    return this.#texts;
  }

  text(file: string): ReturnType<typeof readText> {
    this.#noteRead?.(file);
    return this.#text(file);
  }

  #text(file: string): ReturnType<typeof readText> {
    if (!this.#texts.has(file)) this.#texts.set(file, readText(this.tree, file, this.report));
    return this.#texts.get(file);
  }

  /** A file's value, shared by all who ask, so it must not be changed. */
  parseShared(file: string): ParsedFile | undefined {
    this.#noteRead?.(file);
    if (!this.#files.has(file)) this.#files.set(file, this.parse(file));
    return this.#files.get(file);
  }

  parse(file: string): ParsedFile | undefined {
    const text = this.text(file);
    if (text === undefined) return undefined;
    const damage = new ReportedPaths();
    if (text === UNREADABLE) return { value: undefined, reported: damage };
    const known = this.cache?.get(text);
    if (known !== undefined) return { value: known, reported: damage };

    const { value, problems, invalidPaths: damaged } = parseYaml(text);
    if (value !== undefined && problems.length === 0) this.cache?.set(text, value);
    const lines = new LineIndex(text);
    for (const { range, ...finding } of problems) this.report({ ...finding, at: { file, ...lines.positionOf(range) } });
    for (const path of damaged) damage.add(path);
    return { value, reported: damage };
  }
}
