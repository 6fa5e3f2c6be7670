// `runs`: lists runs, or shows the timeline of one run.
import { UserError } from '../../plan/user-error.ts';
import type { Run, RunFilter } from '../../runtime/core/runtime.ts';
import { printJson } from '../program.ts';
import { printRuns } from '../render/run-list.ts';
import { printLines, printMessage } from '../render/terminal.ts';
import { timelineLines } from '../render/timeline.ts';
import { hasRunStore, type RunCommand, withSession } from '../session.ts';

const DEFAULT_LIMIT = 50;

export const runs: RunCommand<RunFilter> =
  (source) =>
  ([id], options) => {
    const { status, name, key, release, user, conversation, before, limit = DEFAULT_LIMIT, json } = options;
    const filter = { status, name, key, release, user, conversation, before };
    if (id === undefined) {
      if (!hasRunStore(source, options)) return printList([], json);
      return withSession(source, options, async ({ library }) => {
        const found = await library.runs({ ...filter, limit: limit + 1 });
        printList(found.slice(0, limit), json);
        if (found.length > limit)
          printMessage(`There are more. For the next page, add --before ${found[limit - 1]?.id}`);
        return 0;
      });
    }
    if ([...Object.values(filter), options.limit].some((value) => value !== undefined)) {
      throw new UserError('Give either a run or filters for the list, not both.');
    }
    return withSession(source, options, async (session) => {
      const run = await session.library.get(id, { maskOutcome: true });
      const timeline = await session.library.timeline(run.id);
      if (json) printJson({ ...run, timeline });
      else printLines(timelineLines(session, run, timeline));
      return 0;
    });
  };

function printList(found: Run[], json: boolean | undefined): number {
  printRuns(json, found, 'There are no runs to show.');
  return 0;
}
