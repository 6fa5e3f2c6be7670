// The JSON Schemas of the responses under /api/definitions.
import type { Graph, GraphEdge, GraphNode } from '../../graph/index.ts';
import type { CallLink, DefinitionHeading, ToolOverview, TriggerOverview } from '../../plan/overview.ts';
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
} from './builders.ts';
import { KIND } from './run.ts';

const REF = named('Ref', object({ kind: KIND, name: STRING }));

export const DEFINITION_STATUS = enumOf(['active', 'deprecated']);

export const MAY_START = described('Whether your token may start it.', BOOLEAN);

const HEADING_FIELDS: FieldSchemas<DefinitionHeading> = {
  kind: KIND,
  name: STRING,
  status: DEFINITION_STATUS,
  description: nullable(STRING),
  category: nullable(STRING),
  owner: nullable(STRING),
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

export const HEADING = named('Heading', object(HEADING_FIELDS));

export const DEFINITION = named(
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
