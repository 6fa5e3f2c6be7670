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
import type { Subject } from '../assist/view.ts';
import { toProtocol } from './findings.ts';
import { WatchedFolder } from './watched-folder.ts';

export interface Surroundings {
  /** The editor's open files, by their paths on disk. */
  buffers(): Map<string, TextDocument>;
  onDiskChange(): void;
  log(error: unknown): void;
}

interface Version {
  tree: SourceTree;
  compilation?: Promise<Compilation>;
}

/** One catalog as the editor has it: the files on disk, under those that are open. */
export class OpenCatalog {
  readonly #memory = new IncrementalCache();
  readonly #disk: WatchedFolder;
  #version: Version | undefined;
  /** By path in the catalog, as of the latest version. */
  #buffers = new Map<string, TextDocument>();

  constructor(
    readonly root: string,
    private readonly around: Surroundings,
  ) {
    const changed = (): void => {
      this.edited();
      around.onDiskChange();
    };
    this.#disk = new WatchedFolder(root, changed, around.log);
  }

  edited(): void {
    this.#version = undefined;
  }

  forgetDisk(): void {
    this.#disk.forget();
    this.edited();
  }

  fileAt(path: string): string {
    return relative(this.root, path).replaceAll(sep, '/');
  }

  /** Each finding, with the URI of its file. If the catalog cannot be checked at all, that is the one finding. */
  async findings(): Promise<[string, lsp.Diagnostic][]> {
    try {
      const { diagnostics } = await this.#compile(this.#current());
      return diagnostics.map((one) => [this.place(one).uri, toProtocol(one, this.place)]);
    } catch (error) {
      this.around.log(error);
      const { uri, range } = this.place({ file: SETTINGS_FILE, line: 1, column: 1, length: 0 });
      const message = `The catalog could not be checked: ${(error as Error).message}`;
      return [[uri, { range, severity: 1, source: 'tenon', message }]];
    }
  }

  /** A location as the editor counts it. The compiler drops a byte order mark, which an open file may still have. */
  readonly place = ({ file, line, column, length }: SourceLocation): lsp.Location => {
    const uri = this.#buffers.get(file)?.uri ?? pathToFileURL(diskPathOf(this.root, file)).href;
    const start = { line: line - 1, character: column - 1 + this.#marginOf(file, line - 1) };
    return { uri, range: { start, end: { line: start.line, character: start.character + length } } };
  };

  /** Undefined if the file is no text that the compiler would read. */
  subjectAt(file: string, { line, character }: lsp.Position): Subject | undefined {
    const version = this.#current();
    const text = readText(version.tree, file, () => {});
    if (typeof text !== 'string') return undefined;
    return {
      file,
      text,
      tree: version.tree,
      cursor: { line: line + 1, column: Math.max(1, character + 1 - this.#marginOf(file, line)) },
      compile: (after) =>
        this.#compile(after === text ? version : { tree: withChanges(version.tree, [{ path: file, after }]) }),
    };
  }

  #marginOf(file: string, line: number): number {
    return Number(line === 0 && this.#buffers.get(file)?.getText().startsWith('\uFEFF') === true);
  }

  #current(): Version {
    if (this.#version) return this.#version;
    const open = [...this.around.buffers()].filter(([path]) => isInside(this.root, path));
    this.#buffers = new Map(open.map(([path, document]) => [this.fileAt(path), document]));
    const changes = [...this.#buffers].map(([path, document]) => ({ path, after: document.getText() }));
    this.#version = { tree: withChanges(this.#disk.tree, changes) };
    return this.#version;
  }

  #compile(version: Version): Promise<Compilation> {
    version.compilation ??= compile(version.tree, { cache: this.#memory });
    return version.compilation;
  }
}
