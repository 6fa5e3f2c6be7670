// The routes under /api/runs, which start, list, read, cancel and resume runs.
import { isDeepStrictEqual } from 'node:util';
import type { Kind } from '../../plan/reference.ts';
import { DuplicateStart, Refusal } from '../../runtime/core/refusal.ts';
import type { Run, RunFilter, Runtime, StartRequest } from '../../runtime/core/runtime.ts';
import { RUN_RIGHTS } from '../../runtime/core/token.ts';
import type { ApiRequest, Route } from '../route.ts';
import { ANY, arrayOf, BOOLEAN, closed, described, nullable, object, STRING } from '../schemas/builders.ts';
import { KIND, RUN, STATUS, TIMELINE_ENTRY } from '../schemas/run.ts';
import {
  createRunWaiter,
  listRunsPage,
  PAGE_QUERY,
  performRunAction,
  RUN_ACTION_RESPONSES,
  WAIT_QUERY,
  type WaitQuery,
} from './run-responses.ts';

export interface RevealQuery {
  reveal?: boolean;
}

export const REVEAL_QUERY = { reveal: described('Masks nothing. Only for an administrator.', BOOLEAN) };

interface StartBody {
  workflow: string;
  kind?: Kind;
  input?: unknown;
  key?: string | null;
  id?: string | null;
}

/** Gets the run that the path names, and throws if the caller may not see it. */
export async function getVisibleRun({ server, caller, param, query }: ApiRequest<RevealQuery, unknown>): Promise<Run> {
  const run = await server.runtime.get(param('run'), caller.viewer(query.reveal));
  caller.requireForRun(run, 'read', 'see');
  return run;
}

const REQUEST_ID = { ...STRING, minLength: 1, maxLength: 200 };

/**
 * Starts a run idempotently. A repeated request gets the run that it started the first time. Reusing a request id with
 * another name, key or input is a conflict.
 */
async function startOnce(runtime: Runtime, request: StartRequest): Promise<Run> {
  try {
    return await runtime.start(request);
  } catch (error) {
    if (!(error instanceof DuplicateStart) || error.run === null) throw error;
    const run = await runtime.get(error.run, { actor: request.actor });
    // The unmasked input is only compared, never sent. A pruned run no longer has its input.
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

const start: Route<WaitQuery, StartBody> = {
  id: 'startRun',
  method: 'POST',
  path: '/api/runs',
  summary: 'Start a run on the active release',
  requiredRight: 'start',
  takesUser: true,
  query: WAIT_QUERY,
  body: closed(
    object<StartBody>({
      workflow: described('The name of the workflow, or of the definition of another kind.', STRING),
      'kind?': described('Only an administrator may run anything but a workflow.', KIND),
      'input?': described('The default is {}.', ANY),
      'key?': described('One key has one run: the same request again gives that run.', nullable(STRING)),
      'id?': described(
        'Names this request: a start that you send twice with one id makes one run.',
        nullable(REQUEST_ID),
      ),
    }),
  ),
  responses: RUN_ACTION_RESPONSES,
  errorCodes: ['unknown', 'conflict'],
  handle(request) {
    const { server, caller, body } = request;
    const { workflow: name, kind = 'workflow', input = {}, key, id } = body;
    // Running a tool or a skill directly would bypass the approvals in the workflows that use it.
    if (kind !== 'workflow') caller.require('administrator', `run this ${kind} on its own`);
    const { name: sender, user = [] } = caller.actor;
    return performRunAction(request, async () => {
      const run = await startOnce(server.runtime, {
        name,
        kind,
        input,
        key: key ?? undefined,
        actor: caller.actor,
        receipt: id ? JSON.stringify(['start', sender, id].concat(user)) : undefined,
      });
      caller.requireForRun(run, 'read', 'use the key of');
      return run;
    });
  },
};

const list: Route<RunFilter> = {
  id: 'listRuns',
  method: 'GET',
  path: '/api/runs',
  summary: 'List runs, newest first',
  requiredRight: RUN_RIGHTS,
  query: {
    status: STATUS,
    name: described('Only runs of this workflow.', STRING),
    key: STRING,
    release: described("A release's id, or a start of it.", STRING),
    actor: described('Only runs started by this name. Without the right to read, always your own.', STRING),
    user: described('Only runs for this end user.', STRING),
    conversation: STRING,
    ...PAGE_QUERY,
  },
  responses: { 200: { description: 'One page.', schema: arrayOf(RUN) } },
  errorCodes: ['forbidden', 'unknown'],
  handle(request) {
    const { caller, query } = request;
    const { name } = caller.grant;
    if (!caller.hasOwnRuns) caller.require('read', 'see runs');
    if ((query.actor ?? name) !== name) caller.require('read', 'see the runs of others');
    return listRunsPage(request, caller.can('read') ? query : { ...query, actor: name });
  },
};

const get: Route<WaitQuery & RevealQuery> = {
  id: 'getRun',
  method: 'GET',
  path: '/api/runs/{run}',
  summary: "Get a run's status and result",
  requiredRight: RUN_RIGHTS,
  takesUser: true,
  query: { ...WAIT_QUERY, ...REVEAL_QUERY },
  responses: { 200: { description: 'The run.', schema: RUN } },
  errorCodes: ['forbidden', 'unknown'],
  handle: async (request) => createRunWaiter(request, request.query.reveal)(await getVisibleRun(request)),
};

const timeline: Route<RevealQuery> = {
  id: 'getTimeline',
  method: 'GET',
  path: '/api/runs/{run}/timeline',
  summary: "Get a run's timeline",
  requiredRight: RUN_RIGHTS,
  takesUser: true,
  query: REVEAL_QUERY,
  responses: { 200: { description: 'Oldest first.', schema: arrayOf(TIMELINE_ENTRY) } },
  errorCodes: ['forbidden', 'unknown'],
  async handle(request) {
    const { server, caller, query } = request;
    return server.runtime.timeline((await getVisibleRun(request)).id, caller.viewer(query.reveal));
  },
};

const runActionRoute = (verb: 'cancel' | 'resume', summary: string): Route<WaitQuery> => ({
  id: `${verb}Run`,
  method: 'POST',
  path: `/api/runs/{run}/${verb}`,
  summary,
  requiredRight: RUN_RIGHTS,
  takesUser: true,
  query: WAIT_QUERY,
  responses: RUN_ACTION_RESPONSES,
  errorCodes: ['forbidden', 'unknown', 'conflict'],
  async handle(request) {
    const { server, caller, param } = request;
    const run = await server.runtime.get(param('run'));
    caller.requireForRun(run, 'cancel', verb);
    return performRunAction(request, () => server.runtime[verb](run.id, caller.actor));
  },
});

export const RUN_ROUTES: Route[] = [
  start,
  list,
  get,
  timeline,
  runActionRoute('cancel', 'Cancel a run, undoing its steps'),
  runActionRoute('resume', 'Continue a run that was interrupted or is due'),
];
