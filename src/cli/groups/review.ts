// Declares the commands that `tenon --help` lists under "Review". Each one's code is in ../commands/, and is loaded
// only when the command is used.
import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { parseCountOption } from '../../commands/index.ts';
import { onDemand } from '../../commands/program.ts';
import { VALIDATION_FORMATS } from '../../compiler/lazy.ts';
import { FAIL_CONDITIONS } from '../../review/diff/report.ts';

const STATE_HELP = 'the state folder (default: TENON_STATE, else .tenon)';

export function addReviewCommands(program: Command): void {
  program
    .command('validate')
    .description('check the whole catalog, without running any of its code')
    .addOption(
      new Option('--format <format>', 'how to print the diagnostics (default: text)').choices(
        Object.keys(VALIDATION_FORMATS),
      ),
    )
    .option('--json', 'the same as --format json')
    .action(onDemand(() => import('../commands/validate.ts')));
  program
    .command('test')
    .description("run the catalog's tests, with mocks and a virtual clock")
    .argument('[name]', "a definition, a test file, or a part of a test's name")
    .option('--env <name>', 'the environment for the tests that name none')
    .option('--coverage', 'report the steps and branches that no test covers')
    .option('--min-coverage <percent>', 'fail if fewer of the steps, or of the branches, are covered')
    .addOption(
      new Option('--format <format>', 'how to print the results (default: text)').choices(['text', 'json', 'junit']),
    )
    .option('--json', 'the same as --format json')
    .action(onDemand(() => import('../commands/test.ts')));
  withEvaluationOptions(program.command('eval'))
    .description("score the catalog's evaluations, with the real models")
    .argument('[name]', 'a definition or an evaluation file')
    .option('--json', 'print the result as JSON')
    .action(onDemand(() => import('../commands/eval.ts')));
  program
    .command('record')
    .description('save a run as a test, with placeholders for its sensitive values')
    .argument('<run>', "a run's id, or the start of it")
    .option('--name <text>', "the test's name (default: `run` and the start of its id)")
    .option('--eval', "add the run to its definition's evaluation as a case, and write no test")
    .option('--expected <value>', "with --eval, what the case expects, as JSON or text (default: the run's result)")
    .option('--state <dir>', STATE_HELP)
    .option('--dry-run', 'print the change and write nothing')
    .option('--json', 'print the result as JSON')
    .action(onDemand(() => import('../commands/record.ts')));
  const diff = program
    .command('diff')
    .description('show what a change does, breaks and newly permits')
    .argument(
      '[base]',
      'a git ref, or REF... for the merge base with it (default: the merge base with the default branch)',
    )
    .argument('[head]', 'a git ref (default: the working tree)')
    .addOption(
      new Option('--format <format>', 'how to print the report (default: text)').choices(['text', 'json', 'markdown']),
    )
    .option('--json', 'the same as --format json')
    .option('--sql', "print the statements that turn the base's snapshot into the new one")
    .option('--replay', "play the base's tests and recent runs on both sides, and report which turn out differently")
    .option('--state <dir>', STATE_HELP)
    .option('--runs <count>', 'how many of the latest runs to replay (default: 100)')
    .option(
      '--fail-on <gates>',
      'exit with 1 on `breaking`, `risk` or `regression`, or on any of a list such as `breaking,risk`',
      parseFailOnOption,
    )
    .option('--eval', "run the base's evaluations on both sides with the real models, for what the change reaches")
    .option('--trust-models', 'with --eval, also call a model whose url, headers or key changed');
  withEvaluationOptions(diff).action(onDemand(() => import('../commands/diff.ts')));
  program
    .command('audit')
    .description('list what is deprecated and still used, and what is never used')
    .addArgument(new Argument('[topic]', 'only one of the two lists').choices(['deprecated', 'unused']))
    .option('--json', 'print the lists as JSON')
    .action(onDemand(() => import('../commands/audit.ts')));
  program
    .command('migrate')
    .description('move every caller, policy and test to a replacement, keeping comments and layout')
    .argument('<old>', 'the tool, or other definition, to leave')
    .argument('<new>', 'its replacement')
    .option(
      '--map <old=new.path>',
      'where a field goes; output.FIELD for the result, nothing after = to drop it',
      collect,
    )
    .option('--set <field=value>', 'a value or an expression for a new argument', collect)
    .option('--kind <kind>', 'where several kinds have these names')
    .option('--dry-run', 'print the change as a diff and write nothing')
    .option('--json', 'print the result as JSON')
    .action(onDemand(() => import('../commands/migrate.ts')));
  program
    .command('lock')
    .description('record the code that tools run in tenon.lock')
    .option('--dry-run', 'print the change and write nothing')
    .option('--json', 'print the result as JSON')
    .action(onDemand(() => import('../commands/lock.ts')));
  program
    .command('build')
    .description('validate, then write the release')
    .option('--out <dir>', "where to write it (default: the catalog's dist/)")
    .option('--ref <ref>', 'build this git ref in place of the working tree')
    .option('--platform <platform>', 'where it will run on Node 20, such as linux-x64 (default: this machine)')
    .option('--json', 'print the result as JSON')
    .action(onDemand(() => import('../commands/build.ts')));
}

function withEvaluationOptions(command: Command): Command {
  return command
    .option('--env <name>', 'the environment to evaluate in')
    .option('--max-cost <amount>', 'stop asking models before their cost passes this', parseCostOption)
    .option('--no-cache', 'neither reuse nor keep replies')
    .option('--concurrency <count>', 'how many cases run at a time (default: 8)', parseCountOption);
}

function parseCostOption(text: string): number {
  if (!/^\d{1,9}(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Expected an amount such as 2 or 0.5.');
  return Number(text);
}

function collect(text: string, previous: string[] = []): string[] {
  return [...previous, text];
}

function parseFailOnOption(text: string, previous: string[] = []): string[] {
  const conditions = text.split(',').map((condition) => condition.trim());
  if (conditions.every((condition) => Object.hasOwn(FAIL_CONDITIONS, condition))) return [...previous, ...conditions];
  throw new InvalidArgumentError(`Allowed are ${Object.keys(FAIL_CONDITIONS).join(', ')}.`);
}
