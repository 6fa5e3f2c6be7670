import type { RunOptions } from '../../runtime/library-types.ts';
import { readJsonArgument } from '../json-argument.ts';
import { reportRun } from '../render/run-status.ts';
import { printMessage, showProgress } from '../render/terminal.ts';
import { type CommandSession, type RunCommand, withSession } from '../session.ts';

export const run: RunCommand<RunOptions & { input?: string }> =
  (home) =>
  async ([name = ''], options) => {
    const input = await readJsonArgument('--input', options.input);
    const { kind, key, env } = options;
    const work = async (session: CommandSession): Promise<number> => {
      const { id } = await session.library.start(name, input, { kind, key, env });
      if (session.remote && !(await session.remote.hasWorker()))
        printMessage(`Run ${id} begins once a worker is there.`);
      const stopProgress = process.stderr.isTTY ? watchProgress(session, id) : undefined;
      return reportRun(session, await session.library.follow(id).finally(stopProgress));
    };
    return withSession(
      home,
      options,
      work,
      options.temporal === undefined ? await home.prepareRelease(options) : undefined,
    );
  };

function watchProgress({ library: tenon }: CommandSession, id: string): () => void {
  const watching = new AbortController();
  const watch = async (): Promise<void> => {
    for await (const entry of tenon.subscribe(id, watching.signal)) {
      if (watching.signal.aborted) return;
      if (entry.type === 'started') showProgress(`Running ${entry.path}`);
      if (entry.type === 'retrying') showProgress(`Retrying ${entry.path}: ${entry.error.message}`);
    }
  };
  // A store that cannot be read is reported by the run itself.
  watch().catch(() => {});
  return () => {
    watching.abort();
    showProgress('');
  };
}
