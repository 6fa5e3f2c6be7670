import type { Run, RunFilter } from '../../runtime/service.ts';
import type { ApiRequest } from '../route.ts';
import { described, INTEGER, STRING } from '../schemas/builders.ts';

export const PAGE_LIMIT = { ...INTEGER, minimum: 1, maximum: 500, default: 50 };

export type PageQuery = Pick<RunFilter, 'limit' | 'before'>;

export const PAGE_QUERY = {
  limit: described('At most so many runs.', PAGE_LIMIT),
  before: described('Only runs older than this one. The Link header has the address of the next page.', STRING),
};

/** One page of runs, newest first. Where there are more, the reply gets a link to them. */
export async function listRunsPage(request: ApiRequest<PageQuery, unknown>, filter: RunFilter): Promise<Run[]> {
  const { server, caller, http, query } = request;
  const { before, limit = PAGE_LIMIT.default } = query;
  const found = await server.runtime.list({ ...filter, before, limit: limit + 1 }, caller.viewer());
  if (found.length > limit) {
    const { pathname, searchParams } = new URL(http.req.url);
    searchParams.set('before', (found[limit - 1] as Run).id);
    http.header('link', `<${pathname}?${searchParams}>; rel="next"`);
  }
  return found.slice(0, limit);
}
