import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type * as lsp from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { tryOrUndefined } from '../../compiler/lazy.ts';
import { addToGroup } from '../../plan/collections.ts';
import { isInside } from '../../source/paths.ts';
import { findCatalog } from '../../source/root.ts';
import { OpenCatalog } from './open-catalog.ts';

/** In milliseconds. Edits that come together are checked once, and a checkout gets time to write its files. */
const AFTER_EDIT = 1;
const AFTER_DISK_CHANGE = 40;

const pathOf = (uri: string): string | undefined => tryOrUndefined(() => fileURLToPath(uri));
const rootAround = (folder: string): string | undefined => tryOrUndefined(() => findCatalog(folder));

/** The catalogs around the editor's folders and open files. It keeps the editor's findings in step with them. */
export class Workspace {
  readonly #catalogs = new Map<string, OpenCatalog>();
  readonly #folders = new Set<string>();
  /** What the editor was last told of each file that has findings, by URI. */
  #shown = new Map<string, string>();
  /** Files whose findings are sent even if they are the same, since the editor may have moved or dropped them. */
  readonly #touched = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #round = 0;

  constructor(
    private readonly documents: lsp.TextDocuments<TextDocument>,
    private readonly send: (params: lsp.PublishDiagnosticsParams) => void,
    private readonly log: (error: unknown) => void,
  ) {}

  changeFolders(added: { uri: string }[], removed: { uri: string }[]): void {
    for (const { uri } of removed) this.#folders.delete(uri);
    for (const { uri } of added) this.#folders.add(uri);
    this.#checkSoon(AFTER_EDIT);
  }

  edited(uri: string): void {
    const catalogs = this.#holding(uri);
    for (const catalog of catalogs) catalog.edited();
    if (catalogs.length === 0 && !this.find(uri)) return;
    this.#touched.add(uri);
    this.#checkSoon(AFTER_EDIT);
  }

  reread(uri: string): void {
    for (const catalog of this.#holding(uri)) catalog.forgetDisk();
    this.#checkSoon(AFTER_DISK_CHANGE);
  }

  /** The nearest catalog around a file, and the file's path in it. */
  find(uri: string): { catalog: OpenCatalog; file: string } | undefined {
    const path = pathOf(uri);
    const root = path && rootAround(dirname(path));
    const catalog = root && this.#open(root);
    return catalog ? { catalog, file: catalog.fileAt(path) } : undefined;
  }

  #holding(uri: string): OpenCatalog[] {
    const path = pathOf(uri);
    return [...this.#catalogs.values()].filter(({ root }) => path && isInside(root, path));
  }

  #buffers(): Map<string, TextDocument> {
    const entries = this.documents.all().map((document) => [pathOf(document.uri), document]);
    return new Map(entries.filter((entry): entry is [string, TextDocument] => entry[0] !== undefined));
  }

  #open(root: string): OpenCatalog {
    const around = {
      buffers: () => this.#buffers(),
      onDiskChange: () => this.#checkSoon(AFTER_DISK_CHANGE),
      log: this.log,
    };
    const catalog = this.#catalogs.get(root) ?? new OpenCatalog(root, around);
    this.#catalogs.set(root, catalog);
    return catalog;
  }

  #checkSoon(delay: number): void {
    this.#round++;
    if (delay === AFTER_EDIT) clearTimeout(this.#timer);
    else if (this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#check().catch(this.log);
    }, delay);
  }

  async #check(): Promise<void> {
    const round = this.#round;
    const folders = [
      ...[...this.#folders].flatMap((uri) => pathOf(uri) ?? []),
      ...[...this.#buffers().keys()].map(dirname),
    ];
    const roots = new Set([...new Set(folders)].flatMap((folder) => rootAround(folder) ?? []));
    for (const [root, catalog] of this.#catalogs) {
      if (roots.has(root)) continue;
      catalog.forgetDisk();
      this.#catalogs.delete(root);
    }
    const findings = await Promise.all([...roots].map((root) => this.#open(root).findings()));
    // Otherwise they are of text that has changed meanwhile, and another check follows.
    if (round === this.#round) this.#publish(findings.flat());
  }

  #publish(findings: [string, lsp.Diagnostic][]): void {
    const byUri = new Map<string, lsp.Diagnostic[]>([...this.#shown.keys(), ...this.#touched].map((uri) => [uri, []]));
    for (const [uri, diagnostic] of findings) addToGroup(byUri, uri, diagnostic);
    const shown = new Map<string, string>();
    for (const [uri, diagnostics] of byUri) {
      const state = JSON.stringify(diagnostics);
      if (diagnostics.length > 0) shown.set(uri, state);
      if (state === this.#shown.get(uri) && !this.#touched.has(uri)) continue;
      this.send({ uri, version: this.documents.get(uri)?.version, diagnostics });
    }
    this.#shown = shown;
    this.#touched.clear();
  }
}
