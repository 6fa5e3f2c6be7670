// `tenon import mcp`: writes a definition for each tool of an MCP server. With `--check`, it instead reports drift: how
// the server's tools now differ from the definitions that were imported earlier.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { printLines, printMessage } from '../../commands/render/terminal.ts';
import { filterByOnly } from '../../interop/definitions.ts';
import { type ExistingMcpTool, existingMcpTools, localNames, newTools, updatedTool } from '../../interop/mcp/index.ts';
import { listServerTools } from '../../interop/mcp/list-tools.ts';
import { UserError } from '../../plan/user-error.ts';
import { findDrift, type ToolDrift } from '../../review/drift.ts';
import { compileValidCatalog } from '../catalog.ts';
import { type ImportCommandOptions, writeImports } from '../write-imports.ts';

interface Options extends ImportCommandOptions {
  prefix?: string;
  env?: string;
  check?: boolean;
}

type ComparedTool = ExistingMcpTool & { drifts: ToolDrift[] };

const MAX_VALUE_LENGTH = 100;

const importMcp: CommandAction<Options> = async ([server = ''], options) => {
  const { json, only, prefix = '', env, check, force } = options;
  if (check && force) throw new UserError('--check writes nothing, so it does not go with --force.');
  const catalog = await compileValidCatalog({ json, lock: false });
  const { tree, plan } = catalog;
  const serverTools = await listServerTools(tree.directory, plan, server, env);
  const importedTools = existingMcpTools(tree, catalog, server, serverTools).map(
    (entry): ComparedTool => ({ ...entry, drifts: findDrift(entry.tool, entry.advertised) }),
  );
  const nameOf = localNames(serverTools, prefix);
  const known = new Set(importedTools.map(({ remoteName }) => remoteName));
  const chosen = filterByOnly(
    [...importedTools, ...serverTools.filter(({ name }) => !known.has(name))],
    only,
    (entry) => ('remoteName' in entry ? [entry.remoteName, entry.tool.name] : [entry.name, nameOf(entry)]),
  );
  const compared = chosen.filter((entry) => 'remoteName' in entry);
  const notImported = chosen.filter((entry) => !('remoteName' in entry)) as typeof serverTools;
  if (check)
    return reportDrift(
      server,
      compared,
      notImported.map(({ name }) => name),
      json,
    );

  const updates = compared
    .filter(({ drifts }) => drifts.length > 0)
    .map((entry) =>
      updatedTool(
        entry,
        entry.drifts.map(({ key }) => key),
      ),
    );
  const removed = compared.filter(({ serverTool }) => !serverTool);
  await writeImports(tree, [...newTools(catalog, server, notImported, nameOf), ...updates], options, {
    gone: removed.map(({ tool }) => tool.name),
  });
  if (!json) for (const entry of removed) printMessage(removedLine(server, entry));
  return 0;
};
export default importMcp;

function reportDrift(server: string, compared: ComparedTool[], notImportedNames: string[], json?: boolean): number {
  const drifted = compared.filter(({ serverTool, drifts }) => !serverTool || drifts.length > 0);
  const ok = drifted.length === 0;
  if (json) {
    const drift = drifted.map(({ tool, file, serverTool, drifts }) => ({
      tool: tool.name,
      file,
      action: serverTool ? 'changed' : 'removed',
      details: drifts.map(({ field, before = null, after = null }) => ({ field, catalog: before, server: after })),
    }));
    printJson({ ok, server, checked: compared.length, drift, not_imported: notImportedNames });
  } else {
    printLines([
      ...drifted.flatMap((entry) =>
        entry.serverTool ? [entry.file, ...entry.drifts.map(driftLine)] : removedLine(server, entry),
      ),
      ...(notImportedNames.length > 0 ? [`Not imported: ${notImportedNames.join(', ')}`] : []),
      `${drifted.length} of ${compared.length} tools of ${server} drifted.`,
    ]);
    if (drifted.some(({ serverTool }) => serverTool))
      printMessage('Import again with --force to take the changes. Add --dry-run to see them.');
  }
  return ok ? 0 : 1;
}

function removedLine(server: string, { file, remoteName }: ExistingMcpTool): string {
  return `${file}: the server ${server} no longer has the tool ${remoteName}.`;
}

/** Formats one difference. Two long texts with a common start are shown from just before the first difference. */
function driftLine({ field, before = '(none)', after = '(none)' }: ToolDrift): string {
  let commonLength = 0;
  while (commonLength < before.length && before[commonLength] === after[commonLength]) commonLength++;
  const from = commonLength > MAX_VALUE_LENGTH / 2 ? commonLength - MAX_VALUE_LENGTH / 5 : 0;
  const excerpt = (text: string): string =>
    `${from > 0 ? '…' : ''}${text.slice(from, from + MAX_VALUE_LENGTH)}${text.length > from + MAX_VALUE_LENGTH ? '…' : ''}`;
  return `  ${field}: ${excerpt(before)} -> ${excerpt(after)}`;
}
