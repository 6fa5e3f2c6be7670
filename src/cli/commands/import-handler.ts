import type { Action } from '../../commands/program.ts';
import { type HandlerOptions, importHandler } from '../../interop/handler/index.ts';
import { treeHere } from '../compiled.ts';
import { type ImportCommandOptions, printOmissions, writeImports } from '../import.ts';

const importFunction: Action<ImportCommandOptions & HandlerOptions> = async ([path = ''], options) => {
  const tree = treeHere();
  const { tool, omissions } = importHandler(tree, path, options);
  await writeImports(tree, [tool], options, { tool: tool.name, left_out: omissions });
  if (!options.json) printOmissions(omissions);
  return 0;
};
export default importFunction;
