import { Argument, type Command, Option } from 'commander';
import { onDemand } from '../../commands/program.ts';
import { KINDS } from '../../plan/reference.ts';
import { addImportCommands } from './import.ts';

export function addWriteCommands(program: Command): void {
  const reporting = (name: string, description: string): Command =>
    program.command(name).description(description).option('--json', 'print the result as JSON');
  const editing = (name: string, description: string): Command =>
    reporting(name, description).option('--dry-run', 'print the changes and write nothing');
  const kind = (syntax: string): Argument => new Argument(syntax, KINDS.join(', '));

  editing('init', 'start a catalog that validates, tests and runs')
    .argument('[dir]', 'where; the current folder by default')
    .option('--template <name>', 'minimal, resume, dev-agent or coze', 'minimal')
    .action(onDemand(() => import('../commands/init.ts')));
  editing('new', 'add one definition')
    .addArgument(kind('<kind>'))
    .argument('<name>')
    .action(onDemand(() => import('../commands/new.ts')));
  reporting('list', 'list the definitions')
    .addArgument(kind('[kind]'))
    .option('--category <category>', 'only those of this category')
    .addOption(new Option('--status <status>', 'only those with this status').choices(['active', 'deprecated']))
    .action(onDemand(() => import('../commands/list.ts')));
  reporting('describe', "show a definition's contract and all that uses it")
    .usage('[options] [kind] <name>')
    .addArgument(new Argument('<kind>', `${KINDS.join(', ')}; or the name alone`))
    .argument('[name]')
    .action(onDemand(() => import('../commands/describe.ts')));
  reporting('viz', "draw a definition's steps, or a tool's callers")
    .usage('[options] [kind] <name>')
    .addArgument(new Argument('<kind>', `${KINDS.join(', ')}; or the name alone`))
    .argument('[name]')
    .addOption(new Option('--format <format>', 'what to print (default: mermaid)').choices(['mermaid', 'svg']))
    .action(onDemand(() => import('../commands/viz.ts')));
  editing('types', 'write TypeScript types for the handlers to tenon.d.ts')
    .option('--check', 'write nothing, and fail if they are out of date')
    .action(onDemand(() => import('../commands/types.ts')));
  addImportCommands(program);
  program
    .command('lsp')
    .description('serve findings, completion and navigation to an editor')
    .option('--stdio', 'talk over standard input and output, as it does anyway')
    .action(onDemand(() => import('../commands/lsp.ts')));
  editing('export', 'print a definition in a form that can be taken elsewhere')
    .addArgument(kind('<kind>'))
    .argument('<name>')
    .addOption(
      new Option('--format <format>', 'json: with all that it needs, for `import json`; skill: a SKILL.md')
        .choices(['json', 'skill'])
        .makeOptionMandatory(),
    )
    .option('--out <dir>', 'write it below this folder instead')
    .action(onDemand(() => import('../commands/export.ts')));
}
