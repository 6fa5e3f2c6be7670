import { isDeepStrictEqual } from 'node:util';
import type { Kind } from '../../plan/reference.ts';
import { Duplicate, Refusal } from '../../runtime/refusal.ts';
import type { Run, RunFilter, Runtime, StartRequest } from '../../runtime/service.ts';
import type { ApiRequest, Route } from '../route.ts';
import { KIND, RUN, STATUS } from '../shapes/run.ts';
import { ANY, about, BOOLEAN, closed, listOf, object, orNull, TEXT } from '../shapes/schema.ts';
import { TIMELINE_ENTRY } from '../shapes/timeline.ts';
import { HOLD_QUERY, type HoldQuery, holder, MOVED, moved } from './hold.ts';
import { PAGE_QUERY, pageOf } from './page.ts';

export interface RevealQuery {
  reveal?: boolean;
}

export const REVEAL_QUERY = { reveal: about('Masks nothing. Only for an administrator.', BOOLEAN) };

interface StartBody {
  workflow: string;
  kind?: Kind;
  input?: unknown;
  key?: string | null;
  id?: string | null;
}

/** The run that the path names, if the caller may see it. */
export async function visibleRun({ server, caller, param, query }: ApiRequest<RevealQuery, unknown>): Promise<Run> {
  const run = await server.runtime.get(param('run'), caller.viewer(query.reveal));
  caller.requireFor(run, 'read', 'see');
  return run;
}

const REQUEST_ID = { ...TEXT, minLength: 1, maxLength: 200 };

/** A request that was received before gets the run that it made then, unless it asks for something else. */
async function startOnce(runtime: Runtime, request: StartRequest): Promise<Run> {
  try {
    return await runtime.start(request);
  } catch (error) {
    if (!(error instanceof Duplicate) || error.run === null) throw error;
    const run = await runtime.get(error.run, { actor: request.actor });
    // The real input is only compared. A pruned run has none left.
    const [began] = await runtime.timeline(run.id, { reveal: true });
    const isSameInput =
      began?.type !== 'began' || isDeepStrictEqual(began.input, JSON.parse(JSON.stringify(request.input)));
    if (isSameInput && run.kind === request.kind && run.name === request.name && run.key === (request.key ?? null)) {
      return run;
    }
    throw new Refusal(
      'conflict',
      `An earlier request with this id started run ${run.id}, which has other input, or another name or key.`,
    );
  }
}

const start: Route<HoldQuery, StartBody> = {
  id: 'startRun',
  method: 'POST',
  path: '/api/runs',
  summary: 'Start a run on the active release',
  needs: 'start',
  query: HOLD_QUERY,
  body: closed(
    object<StartBody>({
      workflow: about('The name of the workflow, or of the definition of another kind.', TEXT),
      'kind?': about('Only an administrator may run anything but a workflow.', KIND),
      'input?': about('Left out: {}.', ANY),
      'key?': about('One key has one run: the same request again gives that run.', orNull(TEXT)),
      'id?': about('Names this request: a start that you send twice with one id makes one run.', orNull(REQUEST_ID)),
    }),
  ),
  replies: MOVED,
  refusals: ['unknown', 'conflict'],
  handle(request) {
    const { server, caller, body } = request;
    const { workflow: name, kind = 'workflow', input = {}, key, id } = body;
    // On its own, a tool or a skill would go round the approvals of the workflows that use it.
    if (kind !== 'workflow') caller.require('administrator', `run this ${kind} on its own`);
    return moved(request, async () => {
      const run = await startOnce(server.runtime, {
        name,
        kind,
        input,
        key: key ?? undefined,
        actor: caller.actor,
        receipt: id ? JSON.stringify(['start', caller.grant.name, id]) : undefined,
      });
      caller.requireFor(run, 'read', 'use the key of');
      return run;
    });
  },
};

const list: Route<RunFilter> = {
  id: 'listRuns',
  method: 'GET',
  path: '/api/runs',
  summary: 'List runs, newest first',
  query: {
    status: STATUS,
    name: about('Only runs of this workflow.', TEXT),
    key: TEXT,
    release: about("A release's id, or a start of it.", TEXT),
    actor: about('Only runs started by this name. Without the right to read, always your own.', TEXT),
    ...PAGE_QUERY,
  },
  replies: { 200: { description: 'One page.', schema: listOf(RUN) } },
  refusals: ['forbidden', 'unknown'],
  handle(request) {
    const { caller, query } = request;
    const { name } = caller.grant;
    if ((query.actor ?? name) !== name) caller.require('read', 'see the runs of others');
    return pageOf(request, caller.can('read') ? query : { ...query, actor: name });
  },
};

const get: Route<HoldQuery & RevealQuery> = {
  id: 'getRun',
  method: 'GET',
  path: '/api/runs/{run}',
  summary: 'Where a run stands',
  query: { ...HOLD_QUERY, ...REVEAL_QUERY },
  replies: { 200: { description: 'The run.', schema: RUN } },
  refusals: ['forbidden', 'unknown'],
  handle: async (request) => holder(request, request.query.reveal)(await visibleRun(request)),
};

const timeline: Route<RevealQuery> = {
  id: 'getTimeline',
  method: 'GET',
  path: '/api/runs/{run}/timeline',
  summary: 'All that has happened in a run',
  query: REVEAL_QUERY,
  replies: { 200: { description: 'Oldest first.', schema: listOf(TIMELINE_ENTRY) } },
  refusals: ['forbidden', 'unknown'],
  async handle(request) {
    const { server, caller, query } = request;
    return server.runtime.timeline((await visibleRun(request)).id, caller.viewer(query.reveal));
  },
};

const move = (verb: 'cancel' | 'resume', summary: string): Route<HoldQuery> => ({
  id: `${verb}Run`,
  method: 'POST',
  path: `/api/runs/{run}/${verb}`,
  summary,
  query: HOLD_QUERY,
  replies: MOVED,
  refusals: ['forbidden', 'unknown', 'conflict'],
  async handle(request) {
    const { server, caller, param } = request;
    const run = await server.runtime.get(param('run'));
    caller.requireFor(run, 'cancel', verb);
    return moved(request, () => server.runtime[verb](run.id, caller.actor));
  },
});

export const RUN_ROUTES: Route[] = [
  start,
  list,
  get,
  timeline,
  move('cancel', 'Cancel a run, undoing its steps'),
  move('resume', 'Take up a run that was cut off or is due'),
];
