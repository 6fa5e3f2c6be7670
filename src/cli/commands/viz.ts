// `tenon viz`: prints a definition's graph as Mermaid, SVG or JSON.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { graphOf, toMermaid } from '../../graph/index.ts';
import { UserError } from '../../plan/user-error.ts';
import { compileValidCatalog } from '../catalog.ts';
import { definitionFromArguments } from '../lookup.ts';

const viz: CommandAction<{ format?: 'mermaid' | 'svg' }> = async (args, { json, format }) => {
  if (json && format) throw new UserError(`--json and --format ${format} exclude each other.`);
  const { plan } = await compileValidCatalog({ json, lock: false });
  const graph = graphOf(definitionFromArguments(plan, args), plan.definitions());
  if (json) printJson(graph);
  else process.stdout.write(format === 'svg' ? (await import('../../graph/svg.ts')).toSvg(graph) : toMermaid(graph));
  return 0;
};
export default viz;
