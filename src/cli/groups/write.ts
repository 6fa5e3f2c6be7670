// Declares the commands that `tenon --help` lists under "Write". Each one's code is in ../commands/, and is loaded only
// when the command is used.
import { Argument, type Command, Option } from 'commander';
import { onDemand } from '../../commands/program.ts';
import { KINDS } from '../../plan/reference.ts';

export function addWriteCommands(program: Command): void {
  const addCommand = (name: string, description: string): Command =>
    program.command(name).description(description).option('--json', 'print the result as JSON');
  const addEditingCommand = (name: string, description: string): Command =>
    addCommand(name, description).option('--dry-run', 'print the changes and write nothing');
  const kindArgument = (syntax: string): Argument => new Argument(syntax, KINDS.join(', '));

  addEditingCommand('init', 'start a catalog that validates, tests and runs')
    .argument('[dir]', 'where; the current folder by default')
    .option('--template <name>', 'minimal, resume, dev-agent or coze', 'minimal')
    .action(onDemand(() => import('../commands/init.ts')));
  addEditingCommand('new', 'add one definition')
    .addArgument(kindArgument('<kind>'))
    .argument('<name>')
    .action(onDemand(() => import('../commands/new.ts')));
  addCommand('list', 'list the definitions')
    .addArgument(kindArgument('[kind]'))
    .option('--category <category>', 'only those of this category')
    .addOption(new Option('--status <status>', 'only those with this status').choices(['active', 'deprecated']))
    .action(onDemand(() => import('../commands/list.ts')));
  addCommand('describe', "show a definition's contract and all that uses it")
    .usage('[options] [kind] <name>')
    .addArgument(new Argument('<kind>', `${KINDS.join(', ')}; or the name alone`))
    .argument('[name]')
    .action(onDemand(() => import('../commands/describe.ts')));
  addCommand('viz', "draw a definition's steps, or a tool's callers")
    .usage('[options] [kind] <name>')
    .addArgument(new Argument('<kind>', `${KINDS.join(', ')}; or the name alone`))
    .argument('[name]')
    .addOption(new Option('--format <format>', 'what to print (default: mermaid)').choices(['mermaid', 'svg']))
    .action(onDemand(() => import('../commands/viz.ts')));
  addCommand('models', 'list the models of tenon.yaml, or check that they work')
    .argument('[name]', 'only this model')
    .option('--check', 'ask each for an answer, a tool call and structured output')
    .option('--env <name>', 'an environment of tenon.yaml')
    .action(onDemand(() => import('../commands/models.ts')));
  addEditingCommand('types', 'write TypeScript types for the handlers to tenon.d.ts')
    .option('--check', 'write nothing, and fail if they are out of date')
    .action(onDemand(() => import('../commands/types.ts')));
  addImportCommands(program);
  program
    .command('lsp')
    .description('serve diagnostics, completion and navigation to an editor')
    .option('--stdio', 'talk over standard input and output, as it does anyway')
    .action(onDemand(() => import('../commands/lsp.ts')));
  addEditingCommand('export', 'print a definition in a form that can be taken elsewhere')
    .addArgument(kindArgument('<kind>'))
    .argument('<name>')
    .addOption(
      new Option('--format <format>', 'json: with all that it needs, for `import json`; skill: a SKILL.md')
        .choices(['json', 'skill'])
        .makeOptionMandatory(),
    )
    .option('--out <dir>', 'write it below this folder instead')
    .action(onDemand(() => import('../commands/export.ts')));
}

function addImportCommands(program: Command): void {
  const group = program.command('import').description('write definitions from something outside the catalog');
  const addImportCommand = (usage: string, description: string): Command =>
    group
      .command(usage)
      .description(description)
      .option('--force', 'replace files that are there and differ')
      .option('--dry-run', 'print the changes and write nothing')
      .option('--json', 'print the result as JSON');
  const parseNameList = (text: string, previous: string[] = []): string[] => [
    ...previous,
    ...text.split(',').map((name) => name.trim()),
  ];

  addImportCommand('mcp <server>', 'write the tools of an MCP server that tenon.yaml names')
    .option('--only <names>', 'only these tools; repeat it, or use commas', parseNameList)
    .option('--prefix <text>', "put this before each new tool's name")
    .option('--env <name>', 'an environment of tenon.yaml')
    .option('--check', 'write nothing, and fail if the server has drifted from the catalog')
    .action(onDemand(() => import('../commands/import-mcp.ts')));
  addImportCommand('openapi <file>', 'write a tool for each operation of an OpenAPI 3.0 or 3.1 document')
    .option('--only <names>', 'only these operations or tags; repeat it, or use commas', parseNameList)
    .option('--name <name>', "the API's name in folders, variables and secrets (default: from its title)")
    .option('--prefix <text>', "put this before each tool's name")
    .option('--server <url>', "the base URL, in place of the document's first")
    .option('--auth <scheme>', 'the security scheme to use where an operation offers several')
    .option('--root <dir>', "the folder whose files $ref may name (default: the document's)")
    .action(onDemand(() => import('../commands/import-openapi.ts')));
  addImportCommand('skill <path>', 'write a skill from an Agent Skills folder or its SKILL.md')
    .option('--name <name>', "the skill's name, in place of its own")
    .option('--as-text', 'take a skill that Tenon exported as instructions, without its steps')
    .action(onDemand(() => import('../commands/import-skill.ts')));
  addImportCommand('handler <file>', 'write a tool from a typed function and its doc comment')
    .option('--name <name>', "the tool's name (default: that of the file, or of a named export)")
    .option('--export <name>', 'the function to take, if the file exports several')
    .action(onDemand(() => import('../commands/import-handler.ts')));
  addImportCommand('json <file>', 'write a definition and all that it needs, from `export --format json`').action(
    onDemand(() => import('../commands/import-json.ts')),
  );
}
