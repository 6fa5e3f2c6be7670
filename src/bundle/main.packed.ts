import { Command } from 'commander';
import { addRunCommands } from '../commands/index.ts';
import { runProgram } from '../commands/program.ts';
import { bundleReleaseSource } from './release-source.ts';

/** `node runtime.mjs COMMAND`. */
export function main(url: string): Promise<void> {
  const program = new Command('node runtime.mjs').description('Runs this Tenon release.');
  return runProgram(program, () => addRunCommands(program, async () => bundleReleaseSource(url)));
}
