import { type Action, printJson } from '../../commands/program.ts';
import { graphOf, toMermaid } from '../../graph/index.ts';
import { UserError } from '../../plan/user-error.ts';
import { compileHere } from '../compiled.ts';
import { definitionNamed } from '../lookup.ts';

const viz: Action<{ format?: 'mermaid' | 'svg' }> = async (args, { json, format }) => {
  if (json && format) throw new UserError(`--json and --format ${format} exclude each other.`);
  const { plan } = await compileHere({ json, lock: false });
  const graph = graphOf(definitionNamed(plan, args), plan.definitions());
  if (json) printJson(graph);
  else process.stdout.write(format === 'svg' ? (await import('../../graph/svg.ts')).toSvg(graph) : toMermaid(graph));
  return 0;
};
export default viz;
