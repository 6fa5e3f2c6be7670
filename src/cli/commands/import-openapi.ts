import { posix } from 'node:path';
import type { CommandAction } from '../../commands/program.ts';
import type { JsonObject } from '../../expr/value.ts';
import { placesIn } from '../../interop/imported.ts';
import { importOpenApi, type OpenApiOptions } from '../../interop/openapi/index.ts';
import { UserError } from '../../plan/user-error.ts';
import { currentCatalogTree } from '../catalog.ts';
import { addToSettingsSection, readSettingsSection } from '../edit-settings.ts';
import { type ImportCommandOptions, printOmissions, printTitledTable, writeImports } from '../write-imports.ts';

type Options = ImportCommandOptions & OpenApiOptions;

const importDocument: CommandAction<Options> = async ([path = ''], options) => {
  const tree = currentCatalogTree();
  const {
    tools,
    offered,
    schemas,
    vars: wanted,
    secrets,
    omissions,
  } = await importOpenApi(path, options, placesIn(tree));
  if (tools.length === 0) {
    printOmissions(omissions);
    throw new UserError(`Nothing was written: ${path} has no operation that can be imported.`);
  }
  const known = readSettingsSection(tree, 'vars');
  const files = new Set(tree.list('tools').map((file) => posix.parse(file).name));
  const changed = varsToSet(
    wanted,
    known,
    offered.some((name) => files.has(name)),
    options,
  );
  const vars = Object.fromEntries(Object.keys(wanted).map((name) => [name, changed[name] ?? known[name]]));

  const report = { tools: tools.map(({ name }) => name), vars, secrets, left_out: omissions };
  await writeImports(tree, tools, options, report, {
    shared: schemas,
    settings: addToSettingsSection(tree, 'vars', changed),
  });
  if (options.json) return 0;
  printTitledTable(
    'Requests go to',
    Object.entries(vars).map(([name, url]) => [`vars.${name}`, String(url)]),
  );
  printTitledTable('Secrets to set in the environment', Object.entries(secrets));
  printOmissions(omissions);
  return 0;
};
export default importDocument;

/** On a later import of an API, a variable with another value is the user's choice of server. On the first, it is a clash. */
function varsToSet(
  wanted: Record<string, string>,
  known: JsonObject,
  isLater: boolean,
  { server, force }: Options,
): JsonObject {
  const chosen = server && new URL(server).href.replace(/\/+$/, '');
  const isSet = ([name, url]: [string, string]): boolean => {
    if (!Object.hasOwn(known, name)) return true;
    if (known[name] === url || (isLater && url !== chosen)) return false;
    if (force && url === chosen) return true;
    const advice = 'If it is for another API, give this one a --name. To replace it, give --server and --force.';
    throw new UserError(`Nothing was written, because vars.${name} has another value than ${url}. ${advice}`);
  };
  return Object.fromEntries(Object.entries(wanted).filter(isSet));
}
