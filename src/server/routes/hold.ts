// `?wait=`: what the routes that move a run have in common.
import { parseDuration, showDuration } from '../../plan/duration.ts';
import { Refusal } from '../../runtime/refusal.ts';
import type { Run } from '../../runtime/service.ts';
import type { ApiRequest } from '../route.ts';
import { RUN } from '../shapes/run.ts';
import { about, TEXT } from '../shapes/schema.ts';

const LONGEST = 5 * 60_000;
const EXPECTED = `a duration such as 500ms or 30s, at most ${showDuration(LONGEST)}`;

export interface HoldQuery {
  wait?: string;
}

export const HOLD_QUERY = { wait: about(`Holds the reply until the run ends or waits: ${EXPECTED}.`, TEXT) };

export const MOVED = {
  200: { description: 'The run, which has ended or waits.', schema: RUN },
  202: { description: 'The change is on disk, and the run is still running.', schema: RUN },
};

/** Call it before anything is changed, since it may refuse. Gives the function that holds the reply. */
export function holder(request: ApiRequest<HoldQuery, unknown>, reveal?: boolean): (run: Run) => Promise<Run> {
  const { server, caller, query } = request;
  const timeout = parseDuration(query.wait ?? '0s');
  if (timeout === undefined || timeout > LONGEST) {
    throw new Refusal('invalid', `Invalid parameter wait: expected ${EXPECTED}, found ${JSON.stringify(query.wait)}.`);
  }
  return async (run) => {
    if (timeout === 0 || run.status !== 'running') return run;
    // The change was made. Whatever goes wrong after it, the caller must learn that.
    const later = await server.runtime.follow(run.id, { timeout }, caller.viewer(reveal)).catch((error: Error) => {
      if (!server.stopping.aborted) server.log(error.message);
      return run;
    });
    caller.confirm();
    return later;
  };
}

/** Makes the move, holds the reply as asked, and gives it its status. */
export async function moved(request: ApiRequest<HoldQuery, unknown>, move: () => Promise<Run>): Promise<Run> {
  const hold = holder(request);
  const run = await hold(await move());
  if (run.status === 'running') request.http.status(202);
  return run;
}
