// `tenon import openapi`: writes a tool for each operation of an OpenAPI document, and a variable for each base URL.
import { posix } from 'node:path';
import type { CommandAction } from '../../commands/program.ts';
import type { JsonObject } from '../../expr/value.ts';
import { definitionFileResolver } from '../../interop/definitions.ts';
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
    allToolNames,
    schemas,
    vars: wanted,
    secrets,
    omissions,
  } = await importOpenApi(path, options, definitionFileResolver(tree));
  if (tools.length === 0) {
    printOmissions(omissions);
    throw new UserError(`Nothing was written: ${path} has no operation that can be imported.`);
  }
  const existing = readSettingsSection(tree, 'vars');
  const files = new Set(tree.list('tools').map((file) => posix.parse(file).name));
  const changed = varsToSet(
    wanted,
    existing,
    allToolNames.some((name) => files.has(name)),
    options,
  );
  const vars = Object.fromEntries(Object.keys(wanted).map((name) => [name, changed[name] ?? existing[name]]));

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

/**
 * Chooses which base URL variables to write. If the API was imported before, a variable with a different value is the
 * user's choice of server, and stays. On a first import it is a name clash with another API, and an error.
 */
function varsToSet(
  wanted: Record<string, string>,
  existing: JsonObject,
  wasImportedBefore: boolean,
  { server, force }: Options,
): JsonObject {
  const serverOption = server && new URL(server).href.replace(/\/+$/, '');
  const shouldSet = ([name, url]: [string, string]): boolean => {
    if (!Object.hasOwn(existing, name)) return true;
    if (existing[name] === url || (wasImportedBefore && url !== serverOption)) return false;
    if (force && url === serverOption) return true;
    const advice = 'If it is for another API, give this one a --name. To replace it, give --server and --force.';
    throw new UserError(`Nothing was written, because vars.${name} has another value than ${url}. ${advice}`);
  };
  return Object.fromEntries(Object.entries(wanted).filter(shouldSet));
}
