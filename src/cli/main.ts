// Assembles the `tenon` command from its groups of subcommands.
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { runProgram } from '../commands/program.ts';
import { addReviewCommands } from './groups/review.ts';
import { addRunCommands } from './groups/run.ts';
import { addWriteCommands } from './groups/write.ts';

/**
 * Runs the command line in `process.argv`, and sets `process.exitCode`. The tests import this function from
 * lib/main.js, to run many command lines in one process.
 */
export function main(): Promise<void> {
  const tenon = new Command('tenon').description(manifest.description).version(manifest.version);
  return runProgram(tenon, (program) => {
    addWriteCommands(program.commandsGroup('Write:'));
    addReviewCommands(program.commandsGroup('Review:'));
    addRunCommands(program.commandsGroup('Run:'));
  });
}
