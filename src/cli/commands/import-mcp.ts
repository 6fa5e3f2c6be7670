import { type CommandAction, printJson } from '../../commands/program.ts';
import { printLines, printMessage } from '../../commands/render/terminal.ts';
import { chosenOf } from '../../interop/imported.ts';
import { localNames, newTools, type Standing, standingTools, updatedTool } from '../../interop/mcp/index.ts';
import { liveTools } from '../../interop/mcp/live.ts';
import { UserError } from '../../plan/user-error.ts';
import { findDrift, type ToolDrift } from '../../review/drift.ts';
import { compileValidCatalog } from '../catalog.ts';
import { type ImportCommandOptions, writeImports } from '../write-imports.ts';

interface Options extends ImportCommandOptions {
  prefix?: string;
  env?: string;
  check?: boolean;
}

type Compared = Standing & { drifts: ToolDrift[] };

const MAX_VALUE_LENGTH = 100;

const importMcp: CommandAction<Options> = async ([server = ''], options) => {
  const { json, only, prefix = '', env, check, force } = options;
  if (check && force) throw new UserError('--check writes nothing, so it does not go with --force.');
  const catalog = await compileValidCatalog({ json, lock: false });
  const { tree, plan } = catalog;
  const offered = await liveTools(tree.directory, plan, server, env);
  const standing = standingTools(tree, catalog, server, offered).map(
    (one): Compared => ({ ...one, drifts: findDrift(one.tool, one.stated) }),
  );
  const nameOf = localNames(offered, prefix);
  const known = new Set(standing.map(({ remote }) => remote));
  const chosen = chosenOf([...standing, ...offered.filter(({ name }) => !known.has(name))], only, (one) =>
    'remote' in one ? [one.remote, one.tool.name] : [one.name, nameOf(one)],
  );
  const compared = chosen.filter((one) => 'remote' in one);
  const fresh = chosen.filter((one) => !('remote' in one)) as typeof offered;
  if (check)
    return reportDrift(
      server,
      compared,
      fresh.map(({ name }) => name),
      json,
    );

  const updates = compared
    .filter(({ drifts }) => drifts.length > 0)
    .map((one) =>
      updatedTool(
        one,
        one.drifts.map(({ key }) => key),
      ),
    );
  const gone = compared.filter(({ live }) => !live);
  await writeImports(tree, [...newTools(catalog, server, fresh, nameOf), ...updates], options, {
    gone: gone.map(({ tool }) => tool.name),
  });
  if (!json) for (const one of gone) printMessage(goneLine(server, one));
  return 0;
};
export default importMcp;

function reportDrift(server: string, compared: Compared[], others: string[], json?: boolean): number {
  const drifted = compared.filter(({ live, drifts }) => !live || drifts.length > 0);
  const ok = drifted.length === 0;
  if (json) {
    const drift = drifted.map(({ tool, file, live, drifts }) => ({
      tool: tool.name,
      file,
      action: live ? 'changed' : 'removed',
      details: drifts.map(({ field, before = null, after = null }) => ({ field, catalog: before, server: after })),
    }));
    printJson({ ok, server, checked: compared.length, drift, not_imported: others });
  } else {
    printLines([
      ...drifted.flatMap((one) => (one.live ? [one.file, ...one.drifts.map(driftLine)] : goneLine(server, one))),
      ...(others.length > 0 ? [`Not imported: ${others.join(', ')}`] : []),
      `${drifted.length} of ${compared.length} tools of ${server} drifted.`,
    ]);
    if (drifted.some(({ live }) => live))
      printMessage('Import again with --force to take the changes. Add --dry-run to see them.');
  }
  return ok ? 0 : 1;
}

function goneLine(server: string, { file, remote }: Standing): string {
  return `${file}: the server ${server} no longer has the tool ${remote}.`;
}

/** Two long texts are shown from where they part. */
function driftLine({ field, before = '(none)', after = '(none)' }: ToolDrift): string {
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = same > MAX_VALUE_LENGTH / 2 ? same - MAX_VALUE_LENGTH / 5 : 0;
  const cut = (text: string): string =>
    `${from > 0 ? '…' : ''}${text.slice(from, from + MAX_VALUE_LENGTH)}${text.length > from + MAX_VALUE_LENGTH ? '…' : ''}`;
  return `  ${field}: ${cut(before)} -> ${cut(after)}`;
}
