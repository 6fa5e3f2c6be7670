// `tenon import handler`: writes a tool's definition from a typed function and its doc comment.
import type { CommandAction } from '../../commands/program.ts';
import { type HandlerOptions, importHandler } from '../../interop/handler/index.ts';
import { currentCatalogTree } from '../catalog.ts';
import { type ImportCommandOptions, printOmissions, writeImports } from '../write-imports.ts';

const importFunction: CommandAction<ImportCommandOptions & HandlerOptions> = async ([path = ''], options) => {
  const tree = currentCatalogTree();
  const { tool, omissions } = importHandler(tree, path, options);
  await writeImports(tree, [tool], options, { tool: tool.name, left_out: omissions });
  if (!options.json) printOmissions(omissions);
  return 0;
};
export default importFunction;
