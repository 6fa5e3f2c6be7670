// The routes with which a run's user says how good it was, and with which that is read.
import { ownerOf } from '../../runtime/core/conversations.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import type { FeedbackTotals } from '../../runtime/core/rollout/report.ts';
import type { Feedback, Run } from '../../runtime/core/runtime.ts';
import { RUN_RIGHTS } from '../../runtime/core/token.ts';
import type { ApiRequest, Route } from '../route.ts';
import { BOOLEAN, closed, described, INTEGER, named, nullable, object, STRING } from '../schemas/builders.ts';
import { getVisibleRun, REVEAL_QUERY, type RevealQuery } from './runs.ts';

interface FeedbackBody {
  score: number | boolean;
  comment?: string | null;
}

const MAX_COMMENT_LENGTH = 10_000;
const SCORE = { type: 'number', minimum: 0, maximum: 1 };
const FEEDBACK = named('Feedback', object<Feedback>({ score: SCORE, comment: nullable(STRING) }));
export const FEEDBACK_TOTALS = object<FeedbackTotals>({ count: INTEGER, mean: SCORE });

/** Feedback can withdraw a release, so nobody may give it in another's place. */
async function getOwnRun({ server, caller, param }: ApiRequest<unknown, unknown>): Promise<Run> {
  const isOwn = ({ actor, user }: Run): boolean => ownerOf(caller.actor) === ownerOf({ name: actor, user });
  const run = await server.runtime.get(param('run')).catch((error) => {
    if (caller.hasOwnRuns || !(error instanceof Refusal)) throw error;
  });
  if (run && (isOwn(run) || caller.can('administrator'))) return run;
  // The user of a chat may not learn which other runs exist.
  if (!caller.hasOwnRuns) throw new Refusal('unknown', 'You have no run with this id.');
  throw new Refusal('forbidden', 'Only the user of a run may give feedback on it.');
}

const give: Route<never, FeedbackBody> = {
  id: 'giveFeedback',
  method: 'POST',
  path: '/api/runs/{run}/feedback',
  summary: 'Say how good a run of yours was, in place of any earlier feedback',
  requiredRight: [...RUN_RIGHTS, 'chat'],
  takesUser: true,
  query: {},
  body: closed(
    object<FeedbackBody>({
      score: described('From 0, which is worst, to 1. True counts as 1.', {
        ...SCORE,
        type: [SCORE.type, BOOLEAN.type],
      }),
      'comment?': nullable({ ...STRING, maxLength: MAX_COMMENT_LENGTH }),
    }),
  ),
  responses: { 200: { description: 'It is stored.', schema: FEEDBACK } },
  errorCodes: ['forbidden', 'unknown', 'conflict'],
  async handle(request) {
    const feedback = { score: Number(request.body.score), comment: request.body.comment ?? null };
    await request.server.runtime.giveFeedback((await getOwnRun(request)).id, feedback);
    return feedback;
  },
};

const get: Route<RevealQuery> = {
  id: 'getFeedback',
  method: 'GET',
  path: '/api/runs/{run}/feedback',
  summary: 'Get the feedback on a run',
  requiredRight: RUN_RIGHTS,
  takesUser: true,
  query: REVEAL_QUERY,
  responses: { 200: { description: 'Null if there is none.', schema: nullable(FEEDBACK) } },
  errorCodes: ['forbidden', 'unknown'],
  async handle(request) {
    const { server, caller, query } = request;
    return server.runtime.feedbackOf((await getVisibleRun(request)).id, caller.viewer(query.reveal));
  },
};

export const FEEDBACK_ROUTES: Route[] = [give, get];
