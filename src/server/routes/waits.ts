import { isForPerson, mayApprove } from '../../runtime/authority.ts';
import { Refusal } from '../../runtime/refusal.ts';
import type { Delivery, Wait, WaitOutcome } from '../../runtime/service.ts';
import { DECIDING_RIGHTS } from '../../runtime/token.ts';
import { parseWaitId, waitId } from '../../runtime/wait-id.ts';
import type { Route } from '../route.ts';
import { OPEN_WAIT, RUN, WAIT_OUTCOME } from '../shapes/run.ts';
import { ANY, about, closed, listOf, object, oneOfThese, orNull, TEXT } from '../shapes/schema.ts';
import { HOLD_QUERY, type HoldQuery, holder, MOVED, moved } from './hold.ts';
import { PAGE_QUERY, type PageQuery, pageOf } from './page.ts';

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

const inbox: Route<PageQuery> = {
  id: 'listWaits',
  method: 'GET',
  path: '/api/waits',
  summary: 'The waits that you may approve, with their real arguments',
  needs: DECIDING_RIGHTS,
  query: PAGE_QUERY,
  replies: { 200: { description: 'Those of one page of runs, newest run first.', schema: listOf(OPEN_WAIT) } },
  refusals: ['unknown'],
  async handle(request) {
    const { actor } = request.caller;
    const runs = await pageOf(request, { approver: actor });
    return runs.flatMap(({ id, kind, name, key, release, actor: starter, started_at, waiting }) => {
      const run = { id, kind, name, key, release, actor: starter, started_at };
      return waiting.filter((wait) => mayApprove(actor, starter, wait)).map((wait) => ({ ...wait, run }));
    });
  },
};

const outcome: Route = {
  id: 'getWait',
  method: 'GET',
  path: '/api/waits/{wait}',
  summary: 'Whether a wait for a person is open, or who decided it',
  query: {},
  replies: { 200: { description: 'For whoever may see its run, or approve it.', schema: WAIT_OUTCOME } },
  refusals: ['forbidden', 'unknown'],
  async handle({ server, caller, param }): Promise<WaitOutcome> {
    const { run: prefix, ordinal = 0 } = parseWaitId(param('wait'));
    const run = await server.runtime.get(prefix);
    const id = waitId(run.id, ordinal);
    const open = run.waiting.find((each) => each.id === id);
    const timeline = open ? [] : await server.runtime.timeline(run.id);
    const opening = timeline.findIndex((entry) => entry.type === 'waiting' && entry.wait.id === id);
    const wait = open ?? (timeline[opening] as { wait: Wait } | undefined)?.wait;
    if (!wait || !mayApprove(caller.actor, run.actor, wait)) caller.requireFor(run, 'read', 'see');
    if (!wait || !isForPerson(wait)) throw new Refusal('unknown', `There is no wait ${param('wait')} for a person.`);
    if (open) return { id, status: 'open', by: null, comment: null };

    const since = timeline.slice(opening + 1).filter(({ path }) => path === wait.path);
    for (const entry of since) {
      if (entry.type !== 'decided' || entry.wait !== id) continue;
      return { id, status: entry.approved ? 'approved' : 'rejected', by: entry.by, comment: entry.comment };
    }
    // A run is running from the moment of a decision until it has recorded it.
    const isClosing = since.length === 0 && run.status === 'running';
    return { id, status: isClosing ? 'closing' : 'withdrawn', by: null, comment: null };
  },
};

const decide = (verb: 'approve' | 'reject', summary: string, fields = {}): Route<HoldQuery, DecisionBody> => ({
  id: `${verb}Wait`,
  method: 'POST',
  path: `/api/waits/{wait}/${verb}`,
  summary,
  needs: DECIDING_RIGHTS,
  query: HOLD_QUERY,
  body: closed(
    object({ 'comment?': about('Kept with the decision.', orNull({ ...TEXT, maxLength: 10_000 })), ...fields }),
  ),
  replies: MOVED,
  refusals: ['unknown', 'conflict'],
  handle(request) {
    const { server, caller, param, body } = request;
    const decision = { actor: caller.actor, comment: body.comment ?? undefined, data: body.data };
    return moved(request, () => server.runtime[verb](param('wait'), decision));
  },
});

const DELIVERIES: Delivery['delivery'][] = ['delivered', 'kept', 'duplicate'];

const send: Route<HoldQuery, EventBody> = {
  id: 'sendEvent',
  method: 'POST',
  path: '/api/events',
  summary: 'Send an event to the run that waits for it',
  needs: 'send',
  query: HOLD_QUERY,
  body: closed(
    object<EventBody>({
      event: TEXT,
      key: about("The wait's key: the run's id, unless the step gives another.", TEXT),
      'data?': ANY,
      'id?': about('An event sent twice with one id counts once.', orNull(TEXT)),
    }),
  ),
  replies: {
    200: {
      description: 'The event is on disk.',
      schema: object({
        delivery: about('`kept`: nothing waits for it yet.', oneOfThese(DELIVERIES)),
        run: about('The run that took it, if one did and you may see it.', orNull(RUN)),
      }),
    },
  },
  refusals: ['unknown'],
  async handle(request) {
    const { server, caller, body } = request;
    const hold = holder(request);
    const { delivery, run: id } = await server.runtime.send({ ...body, id: body.id ?? undefined });
    // The event is on disk, which the caller must learn even if the runtime has closed since.
    const run = id === null ? null : await server.runtime.get(id, caller.viewer()).catch(() => null);
    return { delivery, run: run && caller.maySee(run) ? await hold(run) : null };
  },
};

export const WAIT_ROUTES: Route[] = [
  inbox,
  outcome,
  decide('approve', 'Approve what a run waits for', { 'data?': about("For the approval's form.", ANY) }),
  decide('reject', 'Reject what a run waits for'),
  send,
];
