// The routes under /api/definitions, which list and describe the definitions of a release.
import { graphOf } from '../../graph/index.ts';
import type { Definition } from '../../plan/definition.ts';
import { callLinksOf, type DefinitionHeading, headingOf, toolOverview, triggerOverviews } from '../../plan/overview.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Kind } from '../../plan/reference.ts';
import { callGraphOf, whyCannotStart } from '../../runtime/core/starters.ts';
import { findRunTarget, requireSchemaMatch } from '../../runtime/core/validation.ts';
import type { ApiCaller } from '../auth.ts';
import type { ApiRequest, Route } from '../route.ts';
import { arrayOf, described, STRING } from '../schemas/builders.ts';
import { DEFINITION, DEFINITION_STATUS, HEADING, MAY_START } from '../schemas/definition.ts';
import { KIND } from '../schemas/run.ts';

const FILTERS = ['kind', 'category', 'status'] as const;

interface ReleaseQuery {
  release?: string;
}

const RELEASE_QUERY = {
  release: described("A release's whole id, such as a run's. Left out: the active one.", {
    ...STRING,
    pattern: '^[0-9a-f]{64}$',
  }),
};

async function planFor({ server, query: { release } }: ApiRequest<ReleaseQuery, never>): Promise<Plan> {
  return release === undefined ? server.active().plan : server.planOf(release);
}

/** Whether `POST /api/runs` would let this caller start the definition. */
function mayStart(caller: ApiCaller, plan: Plan, definition: Definition): boolean {
  const right = definition.kind === 'workflow' ? 'start' : 'administrator';
  return caller.can(right) && !whyCannotStart(plan, definition, caller.actor);
}

const list: Route<ReleaseQuery & Partial<DefinitionHeading> & { may_start?: boolean }> = {
  id: 'listDefinitions',
  method: 'GET',
  path: '/api/definitions',
  summary: "A release's tools, skills, workflows and agents",
  requiredRight: 'read',
  query: { kind: KIND, category: STRING, status: DEFINITION_STATUS, may_start: MAY_START, ...RELEASE_QUERY },
  responses: { 200: { description: 'By kind, then name.', schema: arrayOf(HEADING) } },
  errorCodes: ['unknown'],
  async handle(request) {
    const matchesFilters = (heading: DefinitionHeading): boolean =>
      FILTERS.every((field) => (request.query[field] ?? heading[field]) === heading[field]);
    const { caller, query } = request;
    const plan = await planFor(request);
    const isWanted = (definition: Definition): boolean =>
      query.may_start === undefined || query.may_start === mayStart(caller, plan, definition);
    return plan.definitions().filter(isWanted).map(headingOf).filter(matchesFilters);
  },
};

const get: Route<ReleaseQuery> = {
  id: 'getDefinition',
  method: 'GET',
  path: '/api/definitions/{kind}/{name}',
  summary: "A definition's contract, users and graph",
  requiredRight: 'read',
  query: RELEASE_QUERY,
  responses: { 200: { description: 'The definition.', schema: DEFINITION } },
  errorCodes: ['unknown'],
  async handle(request) {
    const plan = await planFor(request);
    const kind = requireSchemaMatch(KIND, request.param('kind'), 'Invalid kind') as Kind;
    const definition = findRunTarget(plan, request.param('name').normalize('NFC'), kind);
    const { deprecated = null, input = null, output = null } = definition;
    const catalog = plan.definitions();
    return {
      ...headingOf(definition),
      may_start: mayStart(request.caller, plan, definition),
      ...(definition.kind === 'tool' && toolOverview(definition)),
      ...(definition.kind === 'workflow' && { triggers: triggerOverviews(definition), starters: definition.starters }),
      deprecated,
      input,
      output,
      ...callLinksOf(callGraphOf(plan), definition),
      graph: graphOf(definition, catalog),
    };
  },
};

export const CATALOG_ROUTES: Route[] = [list, get];
