import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { runProgram } from '../commands/program.ts';
import { addReleaseCommands } from './groups/release.ts';
import { addReviewCommands } from './groups/review.ts';
import { addRunCommands } from './groups/run.ts';
import { addWriteCommands } from './groups/write.ts';

const tenon = new Command('tenon').description(manifest.description).version(manifest.version);

export const finished: Promise<void> = runProgram(tenon, (program) => {
  addWriteCommands(program.commandsGroup('Write:'));
  addReviewCommands(program.commandsGroup('Review:'));
  addReleaseCommands(program);
  addRunCommands(program.commandsGroup('Run:'));
});
