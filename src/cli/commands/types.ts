// `tenon types`: updates the generated handler types and editor schemas, or with `--check` reports stale ones.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { updateHandlerTypes } from '../../editor/handler-types.ts';
import { hasSchemaFiles, updateSchemaFiles } from '../../editor/schema-files.ts';
import { compileValidCatalog } from '../catalog.ts';
import { type WriteChangesOptions, writeChanges } from '../write-changes.ts';

const types: CommandAction<WriteChangesOptions & { check?: boolean }> = async (_args, options) => {
  const { tree, plan } = await compileValidCatalog({ json: options.json, lock: false });
  const changes = [...updateHandlerTypes(tree, plan), ...(hasSchemaFiles(tree) ? updateSchemaFiles(tree) : [])];
  if (!options.check) {
    writeChanges(tree.directory, changes, options);
    return 0;
  }
  const stale = changes.map((change) => change.path);
  if (options.json) printJson({ ok: stale.length === 0, stale });
  else for (const path of stale) process.stdout.write(`${path} is out of date. Run \`tenon types\`.\n`);
  return stale.length === 0 ? 0 : 1;
};
export default types;
