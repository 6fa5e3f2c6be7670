// The facets of each kind of definition and of its triggers. A facet is a labelled text that `diff` compares, such as
// `retry.attempts: 3` (see `facets.ts`).

import { posix } from 'node:path';
import { assertNever } from '../../expr/value.ts';
import type {
  Agent,
  ChatSettings,
  Definition,
  HttpImplementation,
  Implementation,
  Skill,
  Tool,
  ToolKind,
  Workflow,
} from '../../plan/definition.ts';
import { showDuration } from '../../plan/duration.ts';
import { refKey } from '../../plan/reference.ts';
import type { Block } from '../../plan/step.ts';
import type { CronTrigger, Trigger, WebhookTrigger } from '../../plan/trigger.ts';
import {
  comparedElsewhere,
  exprText,
  type Facets,
  type FacetTable,
  facetsOf,
  retryFacets,
  schemaFacet,
  setText,
  valueFacets,
} from './facets.ts';

const CONTRACT: FacetTable<Pick<Definition, keyof Definition>> = {
  kind: comparedElsewhere,
  name: comparedElsewhere,
  description: (description) => ({ description }),
  category: (category) => ({ category }),
  owner: (owner) => ({ owner }),
  deprecated: ({ use, reason, allow }) => ({
    deprecated: 'true',
    'deprecated.use': use,
    'deprecated.reason': reason,
    'deprecated.allow': setText(allow?.map(refKey)),
  }),
  input: (input) => ({ input: schemaFacet(input) }),
  output: (output) => ({ output: schemaFacet(output) }),
};

const HTTP: FacetTable<HttpImplementation> = {
  via: comparedElsewhere,
  method: (method) => ({ 'http.method': method }),
  url: (url) => ({ 'http.url': exprText(url) }),
  query: (query) => valueFacets('http.query', query),
  headers: (headers) => valueFacets('http.headers', headers),
  json: (json) => valueFacets('http.json', json),
  form: (form) => valueFacets('http.form', form),
};

const TOOL: FacetTable<Tool> = {
  ...CONTRACT,
  effect: (effect) => ({ effect }),
  audience: (audience) => ({ audience }),
  idempotent: (idempotent) => ({ idempotent: idempotent ? 'true' : undefined }),
  implementation: (implementation) => ({ runs: implementation.via, ...implementationFacets(implementation) }),
  secrets: (secrets) => ({ secrets: secrets.length > 0 ? setText(secrets) : undefined }),
  files: comparedElsewhere,
  timeout: (timeout) => ({ timeout: showDuration(timeout) }),
  retry: retryFacets,
  lock: (lock) => ({ lock: exprText(lock) }),
  rate: ({ calls, per }) => ({ rate: `${calls}/${showDuration(per)}` }),
};

const resultFacets = ({ result }: Block): Facets => valueFacets('result', result);

const CHAT: FacetTable<ChatSettings> = {
  state: (state) => ({ 'chat.state': schemaFacet(state) }),
  remember: (fields) => valueFacets('chat.remember', fields),
};

const AGENT: FacetTable<Agent> = {
  ...CONTRACT,
  starters: (roles) => ({ starters: setText(roles) }),
  chat: (chat) => ({ chat: 'true', ...facetsOf(chat, CHAT) }),
  body: resultFacets,
};

const WORKFLOW: FacetTable<Workflow> = { ...AGENT, kind: comparedElsewhere, triggers: triggerFacets };

const SKILL: FacetTable<Skill> = {
  ...CONTRACT,
  body: resultFacets,
  when: (when) => ({ when }),
  limitations: (limitations) => ({ limitations }),
  instructions: (instructions) => ({ instructions }),
  extends: ({ name }) => ({ extends: name }),
  abstract: comparedElsewhere,
};

/**
 * For each kind of tool, the word that the labels of its `implementationFacets` start with, and the one facet that is
 * shown when such a tool is added or removed.
 */
const IMPLEMENTATION_LABELS: Record<ToolKind, { prefix?: string; summaryFacet?: string }> = {
  handler: {},
  http: { prefix: 'http', summaryFacet: 'http.url' },
  command: { prefix: 'command', summaryFacet: 'command' },
  mcp: { prefix: 'mcp' },
};

const implementationLabels = (key: 'prefix' | 'summaryFacet'): string[] =>
  Object.values(IMPLEMENTATION_LABELS).flatMap((labels) => labels[key] ?? []);

/** Matches the label of each facet that says what a tool runs. */
export const IMPLEMENTATION_FACET = new RegExp(`^(runs|${implementationLabels('prefix').join('|')})\\b`);
export const IMPLEMENTATION_SUMMARY_FACETS = ['runs', ...implementationLabels('summaryFacet')];

/** Files are compared by their content in `code.ts`, so only their base names appear here. */
function implementationFacets(implementation: Implementation): Facets {
  switch (implementation.via) {
    case 'handler':
      return {};
    case 'command': {
      const words = implementation.argv.map((word) =>
        typeof word === 'string' ? word : `./${posix.basename(word.file)}`,
      );
      return { command: JSON.stringify(words) };
    }
    case 'mcp':
      return { 'mcp.server': implementation.server, 'mcp.tool': implementation.tool };
    case 'http':
      return facetsOf(implementation, HTTP);
    default:
      return assertNever(implementation);
  }
}

/** Returns a definition's own facets, without its steps and its code. */
export function definitionFacets(definition: Definition): Facets {
  switch (definition.kind) {
    case 'tool':
      return facetsOf(definition, TOOL);
    case 'skill':
      return facetsOf(definition, SKILL);
    case 'workflow':
      return facetsOf(definition, WORKFLOW);
    case 'agent':
      return facetsOf(definition, AGENT);
  }
}

const TRIGGER: FacetTable<Pick<Trigger, keyof Trigger>> = {
  kind: comparedElsewhere,
  if: (condition) => ({ if: exprText(condition) }),
  with: (args) => valueFacets('with', args),
  key: (key) => ({ key: exprText(key) }),
};

const CRON: FacetTable<CronTrigger> = {
  cron: (cron) => ({ cron }),
  timezone: (timezone) => ({ timezone }),
  ...TRIGGER,
};

const WEBHOOK: FacetTable<WebhookTrigger> = {
  signature: (signature) => ({ 'webhook.signature': signature }),
  secret: (secret) => ({ 'webhook.secret': secret }),
  schema: (schema) => ({ 'webhook.schema': schemaFacet(schema) }),
  send: (send) => ({ send }),
  ...TRIGGER,
};

/** Matches the labels of the facets that identify a trigger. */
export const TRIGGER_SUMMARY_FACET = /^triggers\[\d+\]\.(cron|timezone|webhook\.signature|send)$/;

/** Triggers are labelled by position, because the first webhook that matches a request handles it. */
function triggerFacets(triggers: Trigger[]): Facets {
  return Object.fromEntries(
    triggers.flatMap((trigger, index) => {
      const facets = trigger.kind === 'cron' ? facetsOf(trigger, CRON) : facetsOf(trigger, WEBHOOK);
      return Object.entries(facets).map(([label, facet]) => [`triggers[${index}].${label}`, facet]);
    }),
  );
}
