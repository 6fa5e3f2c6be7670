// The routes under /api/definitions, which list and describe the definitions of a release, and their JSON Schemas.
import { type Graph, type GraphEdge, type GraphNode, graphOf } from '../../graph/index.ts';
import type { Definition } from '../../plan/definition.ts';
import {
  type CallLink,
  callLinksOf,
  type DefinitionHeading,
  headingOf,
  startOverview,
  type ToolOverview,
  type TriggerOverview,
  toolOverview,
} from '../../plan/overview.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Kind } from '../../plan/reference.ts';
import { callGraphOf, whyCannotStart } from '../../runtime/core/authorization.ts';
import { findRunTarget, requireSchemaMatch } from '../../runtime/core/validation.ts';
import type { ApiCaller } from '../auth.ts';
import type { ApiRequest, Route } from '../route.ts';
import {
  ANY,
  arrayOf,
  BOOLEAN,
  described,
  enumOf,
  type FieldSchemas,
  named,
  nullable,
  object,
  STRING,
} from '../schemas/builders.ts';
import { KIND } from '../schemas/run.ts';

const REF = named('Ref', object({ kind: KIND, name: STRING }));

const DEFINITION_STATUS = enumOf(['active', 'deprecated']);

const MAY_START = described('Whether your token may start it.', BOOLEAN);

const HEADING_FIELDS: FieldSchemas<DefinitionHeading> = {
  kind: KIND,
  name: STRING,
  status: DEFINITION_STATUS,
  description: nullable(STRING),
  category: nullable(STRING),
  owner: nullable(STRING),
  'chat?': described('Present if people can hold a conversation with it.', BOOLEAN),
};

const TOOL_FIELDS: FieldSchemas<Partial<ToolOverview>> = {
  'effect?': enumOf(['read', 'write', 'destructive']),
  'idempotent?': BOOLEAN,
  'audience?': enumOf(['public']),
  'runs?': STRING,
  'timeout?': STRING,
  'secrets?': described('Their names.', arrayOf(STRING)),
};

const TRIGGER = object<TriggerOverview>({
  kind: enumOf(['cron', 'webhook']),
  'cron?': STRING,
  'timezone?': STRING,
  'path?': STRING,
  'signature?': STRING,
  'secret?': described('Its name.', STRING),
  'send?': STRING,
  'if?': STRING,
  'key?': STRING,
});

const LINK = named(
  'Link',
  object<CallLink>({ kind: KIND, name: STRING, direct: BOOLEAN, 'via?': REF, steps: arrayOf(STRING) }),
);

const NODE = object<GraphNode>({
  id: STRING,
  shape: enumOf(['card', 'group', 'terminal', 'point']),
  kind: STRING,
  title: STRING,
  details: described('Conditions, timeouts and the like.', arrayOf(object({ key: STRING, text: STRING }))),
  'parent?': STRING,
  'step?': STRING,
  'target?': REF,
  'disabled?': BOOLEAN,
});

const GRAPH = object<Graph>({
  kind: KIND,
  name: STRING,
  'description?': STRING,
  direction: enumOf(['down', 'right']),
  nodes: arrayOf(NODE),
  edges: arrayOf(object<GraphEdge>({ from: STRING, to: STRING, kind: STRING, 'label?': STRING })),
});

const HEADING = named('Heading', object(HEADING_FIELDS));

const DEFINITION = named(
  'Definition',
  object({
    ...HEADING_FIELDS,
    ...TOOL_FIELDS,
    'triggers?': arrayOf(named('Trigger', TRIGGER)),
    may_start: MAY_START,
    'starters?': described('The roles that may start it, if it names any.', arrayOf(STRING)),
    deprecated: nullable(object({ 'use?': STRING, 'reason?': STRING, 'allow?': arrayOf(REF) })),
    input: described('A JSON Schema, or null if it declares none.', ANY),
    output: described('A JSON Schema, or null if it declares none.', ANY),
    calls: arrayOf(LINK),
    used_by: arrayOf(LINK),
    graph: named('Graph', described("Its steps. A tool's graph shows its callers.", GRAPH)),
  }),
);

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
      ...startOverview(definition),
      deprecated,
      input,
      output,
      ...callLinksOf(callGraphOf(plan), definition),
      graph: graphOf(definition, catalog),
    };
  },
};

export const CATALOG_ROUTES: Route[] = [list, get];
