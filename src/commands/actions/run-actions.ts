// The commands that act on existing runs: `approve`, `reject`, `send`, `cancel` and `resume`.
import { UserError } from '../../plan/user-error.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import type { Run } from '../../runtime/core/runtime.ts';
import { readJsonArgument } from '../json-argument.ts';
import { printJson } from '../program.ts';
import { exitCodeOfRun, reportRun, worstExitCode } from '../render/run-status.ts';
import { printMessage } from '../render/terminal.ts';
import { type CommandSession, hasRunStore, type RunCommand, withSession } from '../session.ts';

const DELIVERY_MESSAGES = {
  kept: 'Nothing waits for this event yet. It is kept for the first wait with that name and key.',
  duplicate: 'An event with this id was sent before, so this one was dropped.',
};

export const approve: RunCommand<{ data?: string; comment?: string }> =
  (source) =>
  async ([wait = ''], options) => {
    const decision = { data: await readJsonArgument('--data', options.data), comment: options.comment };
    return withSession(source, options, async (session) =>
      reportRun(session, await session.library.approve(wait, decision)),
    );
  };

export const reject: RunCommand<{ comment?: string }> =
  (source) =>
  ([wait = ''], { comment, ...options }) =>
    withSession(source, options, async (session) =>
      reportRun(session, await session.library.reject(wait, { comment })),
    );

export const send: RunCommand<{ data?: string; id?: string }> =
  (source) =>
  async ([event = '', key = ''], options) => {
    const data = await readJsonArgument('--data', options.data);
    const sendEvent = async (session: CommandSession): Promise<number> => {
      const sent = await session.library.send(event, key, { data, id: options.id });
      if (sent.delivery !== 'delivered') printMessage(DELIVERY_MESSAGES[sent.delivery]);
      if (sent.id !== null) return reportRun(session, sent);
      if (session.json) printJson(sent);
      return 0;
    };
    if (options.temporal !== undefined) return withSession(source, options, sendEvent);
    // An event may be sent before its workflow has ever run. The state folder then has no release that declares the
    // event, so the event is checked against this program's release.
    if (!hasRunStore(source, options))
      return withSession(source, options, sendEvent, await source.prepareRelease(options));
    return withSession(source, options, sendEvent).catch(async (error) => {
      const release =
        error instanceof Refusal && error.reason === 'unknown' && (await source.prepareRelease({}).catch(() => {}));
      if (!release) throw error;
      return withSession(source, options, sendEvent, release);
    });
  };

export const cancel: RunCommand<{ release?: string }> =
  (source) =>
  ([run], { release, ...options }) => {
    if ((run === undefined) === (release === undefined) || release === '') {
      throw new UserError('Give either a run or --release ID.');
    }
    const exitCode = (cancelled: Run): number =>
      cancelled.status === 'cancelled' && !cancelled.error?.failedUndos ? 0 : exitCodeOfRun(cancelled);
    return withSession(source, options, async (session) =>
      release === undefined
        ? reportRun(session, await session.library.cancel(run as string), exitCode)
        : reportRuns(session.json, await session.library.cancelRelease(release), exitCode),
    );
  };

export const resume: RunCommand<object> =
  (source) =>
  ([run], options) => {
    if (run === undefined && !hasRunStore(source, options)) return reportRuns(options.json, []);
    return withSession(source, options, async (session) =>
      run === undefined
        ? reportRuns(session.json, await session.library.resume())
        : reportRun(session, await session.library.resume(run)),
    );
  };

/** Prints several runs, and returns the exit code. */
async function reportRuns(json: boolean | undefined, runs: Run[], exitCode = exitCodeOfRun): Promise<number> {
  (await import('../render/run-list.ts')).printRuns(json, runs, 'No run was affected.');
  return worstExitCode(runs.map(exitCode));
}
