import { type Command, Option } from 'commander';
import { addRunCommands as addSharedCommands, parseCountOption, parseDurationOption } from '../../commands/index.ts';
import { onDemand } from '../../commands/program.ts';

const TEMPORAL = '--temporal <address>';
const WITH_TEMPORAL = 'run runs approve reject send cancel resume serve mcp deploy releases stats'.split(' ');

export function addRunCommands(program: Command): void {
  addSharedCommands(program, async () => (await import('../release-source.ts')).catalogReleaseSource);
  // These need the compiler, which a release does not have.
  program.commands
    .find((command) => command.name() === 'serve')
    ?.option('--follow <branch>', 'fetch the branch, and activate each commit that passes the gate')
    .option('--interval <duration>', 'how often --follow fetches (default: 5s)', parseDurationOption)
    .addOption(new Option('--watch', 'activate the working tree each time it changes').conflicts('follow'))
    .action(onDemand(() => import('../commands/serve.ts')));
  for (const command of program.commands.filter((each) => WITH_TEMPORAL.includes(each.name()))) {
    const option = new Option(TEMPORAL, 'use the runs and releases on the Temporal service at HOST:PORT');
    // A server keeps its tokens in the state folder, whatever keeps the runs.
    command.addOption(option.conflicts(command.name() === 'serve' ? ['follow', 'watch'] : 'state'));
  }
  program
    .command('worker <release_dir>')
    .description('work on the runs that Temporal keeps, and start new ones on this release')
    .requiredOption(TEMPORAL, 'the Temporal service, as HOST:PORT')
    .option('--concurrency <count>', 'how many calls it makes at a time', parseCountOption, 200)
    .option('--grace <duration>', 'how long calls get to finish at a stop (default: 5s)', parseDurationOption)
    .option('--reveal', 'leave sensitive data in what tools print')
    .option('--json', 'print JSON')
    .action(onDemand(() => import('../commands/worker.ts')));
}
