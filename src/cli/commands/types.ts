import type { Action } from '../../commands/program.ts';
import { printJson } from '../../commands/program.ts';
import { updateHandlerTypes } from '../../editor/handler-types.ts';
import { hasSchemaFiles, updateSchemaFiles } from '../../editor/schema-files.ts';
import { compileHere } from '../compiled.ts';
import { type EditOptions, edit } from '../edit.ts';

const types: Action<EditOptions & { check?: boolean }> = async (_args, options) => {
  const { tree, plan } = await compileHere({ json: options.json, lock: false });
  const changes = [...updateHandlerTypes(tree, plan), ...(hasSchemaFiles(tree) ? updateSchemaFiles(tree) : [])];
  if (!options.check) {
    edit(tree.directory, changes, options);
    return 0;
  }
  const stale = changes.map((change) => change.path);
  if (options.json) printJson({ ok: stale.length === 0, stale });
  else for (const path of stale) process.stdout.write(`${path} is out of date. Run \`tenon types\`.\n`);
  return stale.length === 0 ? 0 : 1;
};
export default types;
