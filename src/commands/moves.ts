import { UserError } from '../plan/user-error.ts';
import { Refusal } from '../runtime/refusal.ts';
import type { Run } from '../runtime/service.ts';
import { readJsonArgument } from './json-argument.ts';
import { printJson } from './program.ts';
import { exitCodeOf, reportRun } from './render/report.ts';
import { say } from './render/terminal.ts';
import { inSession, keepsRuns, type RunCommand, type Session } from './session.ts';

const DELIVERIES = {
  kept: 'Nothing waits for this event yet. It is kept for the first wait with that name and key.',
  duplicate: 'An event with this id was sent before, so this one was dropped.',
};

export const approve: RunCommand<{ data?: string; comment?: string }> =
  (home) =>
  async ([wait = ''], options) => {
    const decision = { data: await readJsonArgument('--data', options.data), comment: options.comment };
    return inSession(home, options, async (session) => reportRun(session, await session.tenon.approve(wait, decision)));
  };

export const reject: RunCommand<{ comment?: string }> =
  (home) =>
  ([wait = ''], { comment, ...options }) =>
    inSession(home, options, async (session) => reportRun(session, await session.tenon.reject(wait, { comment })));

export const send: RunCommand<{ data?: string; id?: string }> =
  (home) =>
  async ([event = '', key = ''], options) => {
    const data = await readJsonArgument('--data', options.data);
    const work = async (session: Session): Promise<number> => {
      const sent = await session.tenon.send(event, key, { data, id: options.id });
      if (sent.delivery !== 'delivered') say(DELIVERIES[sent.delivery]);
      if (sent.id !== null) return reportRun(session, sent);
      if (session.json) printJson(sent);
      return 0;
    };
    if (options.temporal !== undefined) return inSession(home, options, work);
    // An event may come before its workflow's first run. Then only the release at hand can say what it should hold.
    if (!keepsRuns(home, options)) return inSession(home, options, work, await home.release(options));
    return inSession(home, options, work).catch(async (error) => {
      const release =
        error instanceof Refusal && error.reason === 'unknown' && (await home.release({}).catch(() => {}));
      if (!release) throw error;
      return inSession(home, options, work, release);
    });
  };

export const cancel: RunCommand<{ release?: string }> =
  (home) =>
  ([run], { release, ...options }) => {
    if ((run === undefined) === (release === undefined) || release === '') {
      throw new UserError('Give either a run or --release ID.');
    }
    const exitCode = (cancelled: Run): number =>
      cancelled.status === 'cancelled' && !cancelled.error?.failedUndos ? 0 : exitCodeOf(cancelled);
    return inSession(home, options, async (session) =>
      release === undefined
        ? reportRun(session, await session.tenon.cancel(run as string), exitCode)
        : reportRuns(session.json, await session.tenon.cancelRelease(release), exitCode),
    );
  };

export const resume: RunCommand<object> =
  (home) =>
  ([run], options) => {
    if (run === undefined && !keepsRuns(home, options)) return reportRuns(options.json, []);
    return inSession(home, options, async (session) =>
      run === undefined
        ? reportRuns(session.json, await session.tenon.resume())
        : reportRun(session, await session.tenon.resume(run)),
    );
  };

/** A failure among them outweighs a wait. */
async function reportRuns(json: boolean | undefined, runs: Run[], exitCode = exitCodeOf): Promise<number> {
  (await import('./render/list.ts')).printRuns(json, runs, 'There was no run to move.');
  const codes = new Set(runs.map(exitCode));
  return [1, 3].find((code) => codes.has(code)) ?? 0;
}
