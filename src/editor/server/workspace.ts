// Tracks the catalogs that the editor has open, checks them after each change and publishes their diagnostics.
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type * as lsp from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { tryOrUndefined } from '../../compiler/lazy.ts';
import { addToGroup } from '../../plan/collections.ts';
import { isInside } from '../../source/paths.ts';
import { findCatalog } from '../../source/root.ts';
import { OpenCatalog } from './open-catalog.ts';

/** Delays in milliseconds, so that a burst of edits is checked once and a checkout has time to write its files. */
const AFTER_EDIT = 1;
const AFTER_DISK_CHANGE = 40;

const pathOf = (uri: string): string | undefined => tryOrUndefined(() => fileURLToPath(uri));
const catalogRootOf = (folder: string): string | undefined => tryOrUndefined(() => findCatalog(folder));

/** The catalogs that contain the editor's folders and open files. */
export class Workspace {
  readonly #catalogs = new Map<string, OpenCatalog>();
  readonly #folders = new Set<string>();
  /** The diagnostics that were last published for each file that has any, as JSON and by URI. */
  #published = new Map<string, string>();
  /** Edited files. Their diagnostics are sent even if unchanged, since the editor may have moved or dropped them. */
  readonly #edited = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #changeCount = 0;

  constructor(
    private readonly documents: lsp.TextDocuments<TextDocument>,
    private readonly send: (params: lsp.PublishDiagnosticsParams) => void,
    private readonly log: (error: unknown) => void,
  ) {}

  changeFolders(added: { uri: string }[], removed: { uri: string }[]): void {
    for (const { uri } of removed) this.#folders.delete(uri);
    for (const { uri } of added) this.#folders.add(uri);
    this.#scheduleCheck(AFTER_EDIT);
  }

  edited(uri: string): void {
    const catalogs = this.#catalogsContaining(uri);
    for (const catalog of catalogs) catalog.edited();
    if (catalogs.length === 0 && !this.find(uri)) return;
    this.#edited.add(uri);
    this.#scheduleCheck(AFTER_EDIT);
  }

  reread(uri: string): void {
    for (const catalog of this.#catalogsContaining(uri)) catalog.clearDiskCache();
    this.#scheduleCheck(AFTER_DISK_CHANGE);
  }

  /** The nearest catalog that contains a file, and the file's path in it. */
  find(uri: string): { catalog: OpenCatalog; file: string } | undefined {
    const path = pathOf(uri);
    const root = path && catalogRootOf(dirname(path));
    const catalog = root && this.#open(root);
    return catalog ? { catalog, file: catalog.fileAt(path) } : undefined;
  }

  #catalogsContaining(uri: string): OpenCatalog[] {
    const path = pathOf(uri);
    return [...this.#catalogs.values()].filter(({ root }) => path && isInside(root, path));
  }

  #buffers(): Map<string, TextDocument> {
    const entries = this.documents.all().map((document) => [pathOf(document.uri), document]);
    return new Map(entries.filter((entry): entry is [string, TextDocument] => entry[0] !== undefined));
  }

  #open(root: string): OpenCatalog {
    const options = {
      buffers: () => this.#buffers(),
      onDiskChange: () => this.#scheduleCheck(AFTER_DISK_CHANGE),
      log: this.log,
    };
    const catalog = this.#catalogs.get(root) ?? new OpenCatalog(root, options);
    this.#catalogs.set(root, catalog);
    return catalog;
  }

  #scheduleCheck(delay: number): void {
    this.#changeCount++;
    if (delay === AFTER_EDIT) clearTimeout(this.#timer);
    else if (this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#check().catch(this.log);
    }, delay);
  }

  async #check(): Promise<void> {
    const changeCount = this.#changeCount;
    const folders = [
      ...[...this.#folders].flatMap((uri) => pathOf(uri) ?? []),
      ...[...this.#buffers().keys()].map(dirname),
    ];
    const roots = new Set([...new Set(folders)].flatMap((folder) => catalogRootOf(folder) ?? []));
    for (const [root, catalog] of this.#catalogs) {
      if (roots.has(root)) continue;
      catalog.clearDiskCache();
      this.#catalogs.delete(root);
    }
    const results = await Promise.all([...roots].map((root) => this.#open(root).diagnostics()));
    // If something changed during the check, these diagnostics are stale and another check will follow.
    if (changeCount === this.#changeCount) this.#publish(results.flat());
  }

  #publish(results: [string, lsp.Diagnostic][]): void {
    const byUri = new Map<string, lsp.Diagnostic[]>(
      [...this.#published.keys(), ...this.#edited].map((uri) => [uri, []]),
    );
    for (const [uri, diagnostic] of results) addToGroup(byUri, uri, diagnostic);
    const published = new Map<string, string>();
    for (const [uri, diagnostics] of byUri) {
      const state = JSON.stringify(diagnostics);
      if (diagnostics.length > 0) published.set(uri, state);
      if (state === this.#published.get(uri) && !this.#edited.has(uri)) continue;
      this.send({ uri, version: this.documents.get(uri)?.version, diagnostics });
    }
    this.#published = published;
    this.#edited.clear();
  }
}
