import { Command } from 'commander';
import { addRuntimeCommands } from '../commands/index.ts';
import { runProgram } from '../commands/program.ts';
import { bundleReleaseSource } from './release-source.ts';

/** Runs the command line of a release, `node runtime.mjs COMMAND`. `url` is the location of that file. */
export function main(url: string): Promise<void> {
  const program = new Command('node runtime.mjs').description('Runs this Tenon release.');
  return runProgram(program, () =>
    addRuntimeCommands(program, { loadReleaseSource: async () => bundleReleaseSource(url) }),
  );
}
