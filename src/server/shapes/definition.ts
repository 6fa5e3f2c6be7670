import type { Graph, GraphEdge, GraphNode } from '../../graph/index.ts';
import type { Heading, Link, ToolFacts, TriggerFacts } from '../../plan/facts.ts';
import { KIND } from './run.ts';
import { ANY, about, BOOLEAN, type Fields, listOf, named, object, oneOfThese, orNull, TEXT } from './schema.ts';

const REF = named('Ref', object({ kind: KIND, name: TEXT }));

export const DEFINITION_STATUS = oneOfThese(['active', 'deprecated']);

export const MAY_START = about('Whether your token may start it.', BOOLEAN);

const HEADING_FIELDS: Fields<Heading> = {
  kind: KIND,
  name: TEXT,
  status: DEFINITION_STATUS,
  description: orNull(TEXT),
  category: orNull(TEXT),
  owner: orNull(TEXT),
};

const TOOL_FIELDS: Fields<Partial<ToolFacts>> = {
  'effect?': oneOfThese(['read', 'write', 'destructive']),
  'idempotent?': BOOLEAN,
  'audience?': oneOfThese(['public']),
  'runs?': TEXT,
  'timeout?': TEXT,
  'secrets?': about('Their names.', listOf(TEXT)),
};

const TRIGGER = object<TriggerFacts>({
  kind: oneOfThese(['cron', 'webhook']),
  'cron?': TEXT,
  'timezone?': TEXT,
  'path?': TEXT,
  'signature?': TEXT,
  'secret?': about('Its name.', TEXT),
  'send?': TEXT,
  'if?': TEXT,
  'key?': TEXT,
});

const LINK = named('Link', object<Link>({ kind: KIND, name: TEXT, direct: BOOLEAN, 'via?': REF, steps: listOf(TEXT) }));

const NODE = object<GraphNode>({
  id: TEXT,
  shape: oneOfThese(['card', 'group', 'terminal', 'point']),
  kind: TEXT,
  title: TEXT,
  details: about('Conditions, timeouts and the like.', listOf(object({ key: TEXT, text: TEXT }))),
  'parent?': TEXT,
  'step?': TEXT,
  'target?': REF,
  'disabled?': BOOLEAN,
});

const GRAPH = object<Graph>({
  kind: KIND,
  name: TEXT,
  'description?': TEXT,
  direction: oneOfThese(['down', 'right']),
  nodes: listOf(NODE),
  edges: listOf(object<GraphEdge>({ from: TEXT, to: TEXT, kind: TEXT, 'label?': TEXT })),
});

export const HEADING = named('Heading', object(HEADING_FIELDS));

export const DEFINITION = named(
  'Definition',
  object({
    ...HEADING_FIELDS,
    ...TOOL_FIELDS,
    'triggers?': listOf(named('Trigger', TRIGGER)),
    may_start: MAY_START,
    'starters?': about('The roles that may start it, if it names any.', listOf(TEXT)),
    deprecated: orNull(object({ 'use?': TEXT, 'reason?': TEXT, 'allow?': listOf(REF) })),
    input: about('A JSON Schema, or null if it declares none.', ANY),
    output: about('A JSON Schema, or null if it declares none.', ANY),
    calls: listOf(LINK),
    used_by: listOf(LINK),
    graph: named('Graph', about("Its steps. A tool's graph shows its callers.", GRAPH)),
  }),
);
