import { UserError } from '../plan/user-error.ts';
import type { Run, RunFilter } from '../runtime/service.ts';
import { printJson } from './program.ts';
import { printRuns } from './render/list.ts';
import { print, say } from './render/terminal.ts';
import { timelineLines } from './render/timeline.ts';
import { inSession, keepsRuns, type RunCommand } from './session.ts';

const PAGE = 50;

export const runs: RunCommand<RunFilter> =
  (home) =>
  ([id], options) => {
    const { status, name, key, release, before, limit = PAGE, json } = options;
    if (id === undefined) {
      if (!keepsRuns(home, options)) return printList([], json);
      return inSession(home, options, async ({ tenon }) => {
        const found = await tenon.runs({ status, name, key, release, before, limit: limit + 1 });
        printList(found.slice(0, limit), json);
        if (found.length > limit) say(`There are more. For the next page, add --before ${found[limit - 1]?.id}`);
        return 0;
      });
    }
    if ([status, name, key, release, before, options.limit].some((filter) => filter !== undefined)) {
      throw new UserError('Give either a run or filters for the list, not both.');
    }
    return inSession(home, options, async (session) => {
      const run = await session.tenon.get(id, { maskOutcome: true });
      const timeline = await session.tenon.timeline(run.id);
      if (json) printJson({ ...run, timeline });
      else print(timelineLines(session, run, timeline));
      return 0;
    });
  };

function printList(found: Run[], json: boolean | undefined): number {
  printRuns(json, found, 'There are no runs to show.');
  return 0;
}
