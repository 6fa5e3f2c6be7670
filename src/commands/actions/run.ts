// `run`: starts a run, and follows it until it ends or waits.
import type { RunOptions } from '../../runtime/core/library-types.ts';
import { readJsonArgument } from '../json-argument.ts';
import { reportRun } from '../render/run-status.ts';
import { printMessage, showProgress } from '../render/terminal.ts';
import { type CommandSession, type RunCommand, withSession } from '../session.ts';

export const run: RunCommand<RunOptions & { input?: string }> =
  (source) =>
  async ([name = ''], options) => {
    const input = await readJsonArgument('--input', options.input);
    const { kind, key, env } = options;
    const startAndFollow = async (session: CommandSession): Promise<number> => {
      const { id } = await session.library.start(name, input, { kind, key, env });
      if (session.remote && !(await session.remote.hasWorker()))
        printMessage(`Run ${id} begins once a worker is there.`);
      const stopProgress = process.stderr.isTTY ? watchProgress(session, id) : undefined;
      return reportRun(session, await session.library.follow(id).finally(stopProgress));
    };
    return withSession(
      source,
      options,
      startAndFollow,
      options.temporal === undefined ? await source.prepareRelease(options) : undefined,
    );
  };

/** Shows the current step on one line of the terminal. Returns a function that stops doing so. */
function watchProgress({ library }: CommandSession, id: string): () => void {
  const controller = new AbortController();
  const watch = async (): Promise<void> => {
    for await (const entry of library.subscribe(id, controller.signal)) {
      if (controller.signal.aborted) return;
      if (entry.type === 'started') showProgress(`Running ${entry.path}`);
      if (entry.type === 'retrying') showProgress(`Retrying ${entry.path}: ${entry.error.message}`);
    }
  };
  // Errors are ignored here. If the store cannot be read, following the run fails and reports that.
  watch().catch(() => {});
  return () => {
    controller.abort();
    showProgress('');
  };
}
