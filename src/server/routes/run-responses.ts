// What the routes that respond with runs share: long polling with `?wait=`, and pagination.
import { parseDuration, showDuration } from '../../plan/duration.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import type { Run, RunFilter } from '../../runtime/core/runtime.ts';
import type { ApiRequest, HttpContext } from '../route.ts';
import { described, INTEGER, STRING } from '../schemas/builders.ts';
import { RUN } from '../schemas/run.ts';

const MAX_WAIT_MS = 5 * 60_000;
const WAIT_FORMAT_HINT = `a duration such as 500ms or 30s, at most ${showDuration(MAX_WAIT_MS)}`;

export interface WaitQuery {
  wait?: string;
}

export const WAIT_QUERY = {
  wait: described(`Delays the response until the run ends or waits: ${WAIT_FORMAT_HINT}.`, STRING),
};

export const RUN_ACTION_RESPONSES = {
  200: { description: 'The run, which has ended or waits.', schema: RUN },
  202: { description: 'The change is on disk, and the run is still running.', schema: RUN },
};

/**
 * Returns a function that waits, for as long as `?wait=` allows, until a run is no longer running. Call this before
 * changing anything, because it throws for an invalid `wait`.
 */
export function createRunWaiter(request: ApiRequest<WaitQuery, unknown>, reveal?: boolean): (run: Run) => Promise<Run> {
  const { server, caller, query } = request;
  const timeout = parseDuration(query.wait ?? '0s');
  if (timeout === undefined || timeout > MAX_WAIT_MS) {
    throw new Refusal(
      'invalid',
      `Invalid parameter wait: expected ${WAIT_FORMAT_HINT}, found ${JSON.stringify(query.wait)}.`,
    );
  }
  return async (run) => {
    if (timeout === 0 || run.status !== 'running') return run;
    // The change has been made, and the caller must learn that even if waiting fails.
    const latest = await server.runtime.follow(run.id, { timeout }, caller.viewer(reveal)).catch((error: Error) => {
      if (!server.stopping.aborted) server.log(error.message);
      return run;
    });
    caller.requireValidToken();
    return latest;
  };
}

/**
 * Performs an action on a run, such as starting or cancelling it, and waits as `?wait=` asks. The status is 202 if the
 * run is then still running.
 */
export async function performRunAction(
  request: ApiRequest<WaitQuery, unknown>,
  action: () => Promise<Run>,
): Promise<Run> {
  const waitForRun = createRunWaiter(request);
  const run = await waitForRun(await action());
  if (run.status === 'running') request.http.status(202);
  return run;
}

export const PAGE_LIMIT = { ...INTEGER, minimum: 1, maximum: 500, default: 50 };

export type PageQuery = Pick<RunFilter, 'limit' | 'before'>;

export const PAGE_QUERY = {
  limit: described('The most runs to return.', PAGE_LIMIT),
  before: described('Only runs older than this one. The Link header has the address of the next page.', STRING),
};

/** Lists one page of runs, newest first. If there are more, the response gets a Link header to the next page. */
export async function listRunsPage(request: ApiRequest<PageQuery, unknown>, filter: RunFilter): Promise<Run[]> {
  const { server, caller, http, query } = request;
  const { before, limit = PAGE_LIMIT.default } = query;
  const found = await server.runtime.list({ ...filter, before, limit: limit + 1 }, caller.viewer());
  if (found.length > limit) linkNextPage(http, 'before', (found[limit - 1] as Run).id);
  return found.slice(0, limit);
}

/** The next page has the same address as this one, but for one parameter. */
export function linkNextPage(http: HttpContext, parameter: string, value: string): void {
  const { pathname, searchParams } = new URL(http.req.url);
  searchParams.set(parameter, value);
  http.header('link', `<${pathname}?${searchParams}>; rel="next"`);
}
