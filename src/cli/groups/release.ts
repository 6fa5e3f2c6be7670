import type { Command } from 'commander';
import { onDemand } from '../../commands/program.ts';

export function addReleaseCommands(program: Command): void {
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
