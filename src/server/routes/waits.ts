// The routes that end a run's waits: listing, approving and rejecting under /api/waits, and sending events.
import { mayApprove, needsHumanDecision } from '../../runtime/core/authorization.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { type Delivery, parseWaitId, type Wait, type WaitOutcome, waitId } from '../../runtime/core/runtime.ts';
import { DECIDING_RIGHTS, RUN_RIGHTS } from '../../runtime/core/token.ts';
import type { Route } from '../route.ts';
import { ANY, arrayOf, closed, described, enumOf, nullable, object, STRING } from '../schemas/builders.ts';
import { OPEN_WAIT, RUN, WAIT_OUTCOME } from '../schemas/run.ts';
import {
  createRunWaiter,
  listRunsPage,
  PAGE_QUERY,
  type PageQuery,
  performRunAction,
  RUN_ACTION_RESPONSES,
  WAIT_QUERY,
  type WaitQuery,
} from './run-responses.ts';

interface DecisionBody {
  comment?: string | null;
  data?: unknown;
}

interface EventBody {
  event: string;
  key: string;
  data?: unknown;
  id?: string | null;
}

const listWaits: Route<PageQuery> = {
  id: 'listWaits',
  method: 'GET',
  path: '/api/waits',
  summary: 'The waits that you may approve, with their real arguments',
  requiredRight: DECIDING_RIGHTS,
  query: PAGE_QUERY,
  responses: { 200: { description: 'Those of one page of runs, newest run first.', schema: arrayOf(OPEN_WAIT) } },
  errorCodes: ['unknown'],
  async handle(request) {
    const { actor } = request.caller;
    const runs = await listRunsPage(request, { approver: actor });
    return runs.flatMap(({ id, kind, name, key, release, actor: starter, user, started_at, waiting }) => {
      const run = { id, kind, name, key, release, actor: starter, user, started_at };
      return waiting.filter((wait) => mayApprove(actor, run, wait)).map((wait) => ({ ...wait, run }));
    });
  },
};

const getWait: Route = {
  id: 'getWait',
  method: 'GET',
  path: '/api/waits/{wait}',
  summary: 'Whether a wait for a person is open, or who decided it',
  requiredRight: RUN_RIGHTS,
  query: {},
  responses: { 200: { description: 'For whoever may see its run, or approve it.', schema: WAIT_OUTCOME } },
  errorCodes: ['forbidden', 'unknown'],
  async handle({ server, caller, param }): Promise<WaitOutcome> {
    const { run: prefix, ordinal = 0 } = parseWaitId(param('wait'));
    const run = await server.runtime.get(prefix);
    const id = waitId(run.id, ordinal);
    const open = run.waiting.find((each) => each.id === id);
    const timeline = open ? [] : await server.runtime.timeline(run.id);
    const openedAt = timeline.findIndex((entry) => entry.type === 'waiting' && entry.wait.id === id);
    const wait = open ?? (timeline[openedAt] as { wait: Wait } | undefined)?.wait;
    if (!wait || !mayApprove(caller.actor, run, wait)) caller.requireForRun(run, 'read', 'see');
    if (!wait || !needsHumanDecision(wait))
      throw new Refusal('unknown', `There is no wait ${param('wait')} for a person.`);
    if (open) return { id, status: 'open', by: null, comment: null };

    const laterEntries = timeline.slice(openedAt + 1).filter(({ path }) => path === wait.path);
    for (const entry of laterEntries) {
      if (entry.type !== 'decided' || entry.wait !== id) continue;
      return { id, status: entry.approved ? 'approved' : 'rejected', by: entry.by, comment: entry.comment };
    }
    // A decided run has the status `running` until it has recorded the decision in its timeline.
    const isClosing = laterEntries.length === 0 && run.status === 'running';
    return { id, status: isClosing ? 'closing' : 'withdrawn', by: null, comment: null };
  },
};

const decisionRoute = (verb: 'approve' | 'reject', summary: string, fields = {}): Route<WaitQuery, DecisionBody> => ({
  id: `${verb}Wait`,
  method: 'POST',
  path: `/api/waits/{wait}/${verb}`,
  summary,
  requiredRight: DECIDING_RIGHTS,
  query: WAIT_QUERY,
  body: closed(
    object({ 'comment?': described('Kept with the decision.', nullable({ ...STRING, maxLength: 10_000 })), ...fields }),
  ),
  responses: RUN_ACTION_RESPONSES,
  errorCodes: ['unknown', 'conflict'],
  handle(request) {
    const { server, caller, param, body } = request;
    const decision = { actor: caller.actor, comment: body.comment ?? undefined, data: body.data };
    return performRunAction(request, () => server.runtime[verb](param('wait'), decision));
  },
});

const DELIVERIES: Delivery['delivery'][] = ['delivered', 'kept', 'duplicate'];

const sendEvent: Route<WaitQuery, EventBody> = {
  id: 'sendEvent',
  method: 'POST',
  path: '/api/events',
  summary: 'Send an event to the run that waits for it',
  requiredRight: 'send',
  query: WAIT_QUERY,
  body: closed(
    object<EventBody>({
      event: STRING,
      key: described("The wait's key: the run's id, unless the step gives another.", STRING),
      'data?': ANY,
      'id?': described('An event sent twice with one id counts once.', nullable(STRING)),
    }),
  ),
  responses: {
    200: {
      description: 'The event is on disk.',
      schema: object({
        delivery: described('`kept`: nothing waits for it yet.', enumOf(DELIVERIES)),
        run: described('The run that took it, if one did and you may see it.', nullable(RUN)),
      }),
    },
  },
  errorCodes: ['unknown'],
  async handle(request) {
    const { server, caller, body } = request;
    const waitForRun = createRunWaiter(request);
    const { delivery, run: id } = await server.runtime.send({ ...body, id: body.id ?? undefined });
    // The event is on disk, and the caller must learn that even if the runtime has closed since.
    const run = id === null ? null : await server.runtime.get(id, caller.viewer()).catch(() => null);
    return { delivery, run: run && caller.maySee(run) ? await waitForRun(run) : null };
  },
};

export const WAIT_ROUTES: Route[] = [
  listWaits,
  getWait,
  decisionRoute('approve', 'Approve what a run waits for', { 'data?': described("For the approval's form.", ANY) }),
  decisionRoute('reject', 'Reject what a run waits for'),
  sendEvent,
];
