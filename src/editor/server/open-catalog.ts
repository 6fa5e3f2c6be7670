// Compiles one catalog for the language server, and converts positions between the compiler and the editor.
import { relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as lsp from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { Compilation, SourceLocation } from '../../compiler/index.ts';
import { compile, IncrementalCache, readText } from '../../compiler/index.ts';
import { withChanges } from '../../source/changes.ts';
import { diskPathOf } from '../../source/mounts.ts';
import { isInside } from '../../source/paths.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { EditorRequest } from '../assist/file-view.ts';
import { toLspDiagnostic } from './diagnostics.ts';
import { WatchedFolder } from './watched-folder.ts';

export interface OpenCatalogOptions {
  /** The editor's open files, by their paths on disk. */
  buffers(): Map<string, TextDocument>;
  onDiskChange(): void;
  log(error: unknown): void;
}

interface CatalogVersion {
  tree: SourceTree;
  compilation?: Promise<Compilation>;
}

/** A catalog as the editor sees it: the files on disk, overlaid with the text of the open files. */
export class OpenCatalog {
  readonly #cache = new IncrementalCache();
  readonly #disk: WatchedFolder;
  #version: CatalogVersion | undefined;
  /** The open files of the latest version, by their paths in the catalog. */
  #buffers = new Map<string, TextDocument>();

  constructor(
    readonly root: string,
    private readonly options: OpenCatalogOptions,
  ) {
    const changed = (): void => {
      this.edited();
      options.onDiskChange();
    };
    this.#disk = new WatchedFolder(root, changed, options.log);
  }

  edited(): void {
    this.#version = undefined;
  }

  clearDiskCache(): void {
    this.#disk.clear();
    this.edited();
  }

  fileAt(path: string): string {
    return relative(this.root, path).replaceAll(sep, '/');
  }

  /** Each diagnostic, with the URI of its file. If compiling throws, that error is reported as the only diagnostic. */
  async diagnostics(): Promise<[string, lsp.Diagnostic][]> {
    try {
      const { diagnostics } = await this.#compile(this.#current());
      return diagnostics.map((one) => [this.toLspLocation(one).uri, toLspDiagnostic(one, this.toLspLocation)]);
    } catch (error) {
      this.options.log(error);
      const { uri, range } = this.toLspLocation({ file: SETTINGS_FILE, line: 1, column: 1, length: 0 });
      const message = `The catalog could not be checked: ${(error as Error).message}`;
      return [[uri, { range, severity: 1, source: 'tenon', message }]];
    }
  }

  /** Converts a location for the editor. The compiler drops a byte order mark, which an open file may still have. */
  readonly toLspLocation = ({ file, line, column, length }: SourceLocation): lsp.Location => {
    const uri = this.#buffers.get(file)?.uri ?? pathToFileURL(diskPathOf(this.root, file)).href;
    const start = { line: line - 1, character: column - 1 + this.#bomWidth(file, line - 1) };
    return { uri, range: { start, end: { line: start.line, character: start.character + length } } };
  };

  /** Returns undefined if the compiler would not read the file as text. */
  requestAt(file: string, { line, character }: lsp.Position): EditorRequest | undefined {
    const version = this.#current();
    const text = readText(version.tree, file, () => {});
    if (typeof text !== 'string') return undefined;
    return {
      file,
      text,
      tree: version.tree,
      cursor: { line: line + 1, column: Math.max(1, character + 1 - this.#bomWidth(file, line)) },
      compile: (after) =>
        this.#compile(after === text ? version : { tree: withChanges(version.tree, [{ path: file, after }]) }),
    };
  }

  #bomWidth(file: string, line: number): number {
    return Number(line === 0 && this.#buffers.get(file)?.getText().startsWith('\uFEFF') === true);
  }

  #current(): CatalogVersion {
    if (this.#version) return this.#version;
    const open = [...this.options.buffers()].filter(([path]) => isInside(this.root, path));
    this.#buffers = new Map(open.map(([path, document]) => [this.fileAt(path), document]));
    const changes = [...this.#buffers].map(([path, document]) => ({ path, after: document.getText() }));
    this.#version = { tree: withChanges(this.#disk.tree, changes) };
    return this.#version;
  }

  #compile(version: CatalogVersion): Promise<Compilation> {
    version.compilation ??= compile(version.tree, { cache: this.#cache });
    return version.compilation;
  }
}
