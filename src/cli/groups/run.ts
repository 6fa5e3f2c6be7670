// Declares the commands that `tenon --help` lists under "Run": those that a release has too, with the options that
// only `tenon` supports, and `worker`.
import { type Command, Option } from 'commander';
import { addRuntimeCommands, parseCountOption, parseDurationOption } from '../../commands/index.ts';
import { onDemand } from '../../commands/program.ts';

const TEMPORAL_FLAG = '--temporal <address>';

const temporalOption = (): Option =>
  new Option(TEMPORAL_FLAG, 'use the runs and releases on the Temporal service at HOST:PORT');

export function addRunCommands(program: Command): void {
  addRuntimeCommands(program, {
    loadReleaseSource: async () => (await import('../release-source.ts')).catalogReleaseSource,
    backendOption: () => temporalOption().conflicts('state'),
    serve: {
      load: async () => (await import('../commands/serve.ts')).serveCatalog,
      options: [
        // --follow and --watch need the compiler, which a release does not have.
        new Option('--follow <branch>', 'fetch the branch, and activate each commit that passes the gate'),
        new Option('--interval <duration>', 'how often --follow fetches (default: 5s)').argParser(parseDurationOption),
        new Option('--watch', 'activate the working tree each time it changes').conflicts('follow'),
        // Here --temporal may be combined with --state, because a server always keeps its tokens in the state folder.
        temporalOption().conflicts(['follow', 'watch']),
      ],
    },
  });
  program
    .command('worker <release_dir>')
    .description('work on the runs that Temporal keeps, and start new ones on this release')
    .requiredOption(TEMPORAL_FLAG, 'the Temporal service, as HOST:PORT')
    .option('--concurrency <count>', 'how many calls it makes at a time', parseCountOption, 200)
    .option('--grace <duration>', 'how long calls get to finish at a stop (default: 5s)', parseDurationOption)
    .option('--reveal', 'leave sensitive data in what tools print')
    .option('--json', 'print JSON')
    .action(onDemand(() => import('../commands/worker.ts')));
}
