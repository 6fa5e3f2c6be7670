// What both command lines, `tenon` and `runtime.mjs`, are built on: lazy loading of commands, the `-C` option, and the
// conversion of errors to exit codes.
import { type Command, CommanderError } from 'commander';
import { UserError } from '../plan/user-error.ts';

/** The implementation of a command. It returns the exit code. */
export type CommandAction<Options> = (args: string[], options: Options & GlobalOptions) => Promise<number> | number;

export interface GlobalOptions {
  json?: boolean;
}

/** Wraps a command's module as a Commander action, so that the module is loaded only when that command is run. */
export function onDemand<Options>(
  load: () => Promise<{ default: CommandAction<Options> }>,
): (this: Command) => Promise<void> {
  return async function (this: Command): Promise<void> {
    const { default: action } = await load();
    process.exitCode = await action(this.args, this.optsWithGlobals());
  };
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Runs the command line in `process.argv`. Any error becomes a message and an exit code. */
export async function runProgram(program: Command, addCommands: (program: Command) => void): Promise<void> {
  // A reader such as `head` may close its pipe early. The command keeps going, so its exit code is still right.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => error.code === 'EPIPE' || process.exit(2));
  // A run or a server must not stop because its log cannot be written.
  process.stderr.on('error', () => {});
  program
    .option('-C <dir>', 'work as if started in this folder')
    .on('option:C', changeDirectory)
    .showHelpAfterError('(add --help for the usage)')
    .exitOverride();
  addCommands(program);
  try {
    await program.parseAsync();
  } catch (error) {
    process.exitCode = reportError(error);
  }
}

function changeDirectory(directory: string): void {
  try {
    process.chdir(directory);
  } catch (error) {
    throw new UserError(`Cannot work in ${directory}: ${(error as Error).message}`);
  }
}

function reportError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const text = error instanceof Error ? (process.env.TENON_DEBUG ? error.stack : error.message) : String(error);
  process.stderr.write(`error: ${text}\n`);
  return error instanceof UserError ? error.exitCode : 2;
}
