// The language server behind `tenon lsp`. It routes each request of the editor to the catalog that contains the file.
import * as lsp from 'vscode-languageserver/node.js';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { complete } from '../assist/complete.ts';
import type { EditorRequest } from '../assist/file-view.ts';
import { definitionAt, hover, referencesAt } from '../assist/navigate.ts';
import { quickFixes } from './diagnostics.ts';
import type { OpenCatalog } from './open-catalog.ts';
import { Workspace } from './workspace.ts';

const CAPABILITIES: lsp.ServerCapabilities = {
  textDocumentSync: { openClose: true, change: lsp.TextDocumentSyncKind.Incremental, save: true },
  completionProvider: { triggerCharacters: ['.', '/'] },
  hoverProvider: true,
  definitionProvider: true,
  referencesProvider: true,
  codeActionProvider: { codeActionKinds: [lsp.CodeActionKind.QuickFix] },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};

/** Speaks the Language Server Protocol on standard input and output. */
export function serveEditor(version: string): void {
  const connection = lsp.createConnection(process.stdin, process.stdout);
  const documents = new lsp.TextDocuments(TextDocument);
  const log = (error: unknown): void => connection.console.error((error as Error).stack ?? String(error));
  const workspace = new Workspace(documents, (params) => void connection.sendDiagnostics(params), log);

  /**
   * Runs a request's handler. An editor would show a failure in a dialog at every key press, so errors are logged and
   * the response is null.
   */
  async function respond<T>(
    { textDocument }: { textDocument: lsp.TextDocumentIdentifier },
    position: lsp.Position,
    handler: (request: EditorRequest, catalog: OpenCatalog) => Promise<T | undefined>,
  ): Promise<T | null> {
    try {
      const found = workspace.find(textDocument.uri);
      const request = found?.catalog.requestAt(found.file, position);
      return (found && request && (await handler(request, found.catalog))) ?? null;
    } catch (error) {
      log(error);
      return null;
    }
  }

  connection.onInitialize(({ workspaceFolders, rootUri, capabilities }) => {
    connection.onInitialized(() => {
      workspace.changeFolders(workspaceFolders ?? (rootUri ? [{ uri: rootUri }] : []), []);
      if (!capabilities.workspace?.workspaceFolders) return;
      connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => workspace.changeFolders(added, removed));
    });
    return { capabilities: CAPABILITIES, serverInfo: { name: 'tenon', version } };
  });
  documents.onDidChangeContent(({ document }) => workspace.edited(document.uri));
  documents.onDidSave(({ document }) => workspace.reread(document.uri));
  documents.onDidClose(({ document }) => workspace.reread(document.uri));

  connection.onCompletion((params) =>
    respond(params, params.position, async (request, catalog) =>
      (await complete(request)).map(({ replaces, newText, ...item }) => ({
        ...item,
        textEdit: { range: catalog.toLspLocation(replaces).range, newText },
      })),
    ),
  );
  connection.onHover((params) =>
    respond(params, params.position, async (request, catalog) => {
      const found = await hover(request);
      return found && { contents: found.documentation, range: catalog.toLspLocation(found.at).range };
    }),
  );
  connection.onDefinition((params) =>
    respond(params, params.position, async (request, catalog) =>
      (await definitionAt(request)).map(catalog.toLspLocation),
    ),
  );
  connection.onReferences((params) =>
    respond(params, params.position, async (request, catalog) =>
      (await referencesAt(request, params.context.includeDeclaration)).map(catalog.toLspLocation),
    ),
  );
  connection.onCodeAction((params) =>
    respond(params, params.range.start, async ({ file, text, compile }, catalog) =>
      quickFixes((await compile(text)).diagnostics, file, params.range, catalog.toLspLocation),
    ),
  );

  documents.listen(connection);
  connection.listen();
}
