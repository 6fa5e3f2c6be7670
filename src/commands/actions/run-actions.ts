import { UserError } from '../../plan/user-error.ts';
import { Refusal } from '../../runtime/refusal.ts';
import type { Run } from '../../runtime/service.ts';
import { readJsonArgument } from '../json-argument.ts';
import { printJson } from '../program.ts';
import { exitCodeOfRun, reportRun } from '../render/run-status.ts';
import { printMessage } from '../render/terminal.ts';
import { type CommandSession, hasRunStore, type RunCommand, withSession } from '../session.ts';

const DELIVERY_MESSAGES = {
  kept: 'Nothing waits for this event yet. It is kept for the first wait with that name and key.',
  duplicate: 'An event with this id was sent before, so this one was dropped.',
};

export const approve: RunCommand<{ data?: string; comment?: string }> =
  (home) =>
  async ([wait = ''], options) => {
    const decision = { data: await readJsonArgument('--data', options.data), comment: options.comment };
    return withSession(home, options, async (session) =>
      reportRun(session, await session.library.approve(wait, decision)),
    );
  };

export const reject: RunCommand<{ comment?: string }> =
  (home) =>
  ([wait = ''], { comment, ...options }) =>
    withSession(home, options, async (session) => reportRun(session, await session.library.reject(wait, { comment })));

export const send: RunCommand<{ data?: string; id?: string }> =
  (home) =>
  async ([event = '', key = ''], options) => {
    const data = await readJsonArgument('--data', options.data);
    const work = async (session: CommandSession): Promise<number> => {
      const sent = await session.library.send(event, key, { data, id: options.id });
      if (sent.delivery !== 'delivered') printMessage(DELIVERY_MESSAGES[sent.delivery]);
      if (sent.id !== null) return reportRun(session, sent);
      if (session.json) printJson(sent);
      return 0;
    };
    if (options.temporal !== undefined) return withSession(home, options, work);
    // An event may come before its workflow's first run. Then only the release at hand can say what it should hold.
    if (!hasRunStore(home, options)) return withSession(home, options, work, await home.prepareRelease(options));
    return withSession(home, options, work).catch(async (error) => {
      const release =
        error instanceof Refusal && error.reason === 'unknown' && (await home.prepareRelease({}).catch(() => {}));
      if (!release) throw error;
      return withSession(home, options, work, release);
    });
  };

export const cancel: RunCommand<{ release?: string }> =
  (home) =>
  ([run], { release, ...options }) => {
    if ((run === undefined) === (release === undefined) || release === '') {
      throw new UserError('Give either a run or --release ID.');
    }
    const exitCode = (cancelled: Run): number =>
      cancelled.status === 'cancelled' && !cancelled.error?.failedUndos ? 0 : exitCodeOfRun(cancelled);
    return withSession(home, options, async (session) =>
      release === undefined
        ? reportRun(session, await session.library.cancel(run as string), exitCode)
        : reportRuns(session.json, await session.library.cancelRelease(release), exitCode),
    );
  };

export const resume: RunCommand<object> =
  (home) =>
  ([run], options) => {
    if (run === undefined && !hasRunStore(home, options)) return reportRuns(options.json, []);
    return withSession(home, options, async (session) =>
      run === undefined
        ? reportRuns(session.json, await session.library.resume())
        : reportRun(session, await session.library.resume(run)),
    );
  };

/** A failure among them outweighs a wait. */
async function reportRuns(json: boolean | undefined, runs: Run[], exitCode = exitCodeOfRun): Promise<number> {
  (await import('../render/run-list.ts')).printRuns(json, runs, 'There was no run to move.');
  const codes = new Set(runs.map(exitCode));
  return [1, 3].find((code) => codes.has(code)) ?? 0;
}
