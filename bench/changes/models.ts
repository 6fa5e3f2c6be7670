// Generates catalogs with fallbacks, models for an environment, cost limits and agents that call agents, and edits them.
import type { Json, JsonObject } from '../../src/expr/value.ts';
import { type CatalogFiles, embed, generateCatalog, type Random, ROUTINE_SCOPE, StepGenerator } from './catalog.ts';
import type { ChangeGenerator } from './check.ts';
import { type Edit, editOneOf, rename } from './edits.ts';

/** Every simulated reply has one output token, so at this price it costs 1. */
const OUTPUT_PRICE = 1_000_000;
const BUDGETS = [1.5, 2.5, 4.5];

function model(host: string, secret: string): JsonObject {
  return {
    provider: 'openai-compatible',
    model: 'small',
    url: `https://${host}.models.example.com`,
    api_key: embed(`secrets.${secret}`),
    attempts: 1,
    price: { input: 0, output: OUTPUT_PRICE },
  };
}

/** The agent `agent15` may call `agent16`, which may call `agent17`. */
function catalog(random: Random): CatalogFiles {
  const general = generateCatalog(random);
  const fallback = (): JsonObject => (random.chance(60) ? { fallback: 'model13' } : {});
  const variant = { production11: { ...model('flaky-live', 'MODEL_KEY'), ...fallback() } };
  const settings = {
    ...general['tenon.yaml'],
    models: {
      model12: { ...model('flaky', 'MODEL_KEY'), ...fallback(), ...(random.chance(50) && { environments: variant }) },
      model13: model('spare', 'SPARE_KEY'),
      model14: model('third', 'SPARE_KEY'),
    },
    ...(random.chance(30) && { limits: { cost_per_run: random.pick(BUDGETS) } }),
  };
  const agent = (description: string, callee?: string): JsonObject => ({
    description,
    input: {
      type: 'object',
      required: ['n'],
      properties: { n: { type: 'integer' }, m: { type: 'integer', default: 1 } },
    },
    ...new StepGenerator(random).agent({ ...ROUTINE_SCOPE, flags: ['vars.live9'] }),
    ...(random.chance(25) && { model: 'model13' }),
    ...(random.chance(50) && { max_cost: random.pick(BUDGETS) }),
    ...(callee && random.chance(75) && { agents: [{ agent: callee, handoff: random.chance(50) }] }),
  });
  return {
    ...Object.fromEntries(Object.entries(general).filter(([file]) => file.startsWith('tools/'))),
    'tenon.yaml': settings,
    'agents/agent15.yaml': agent('Sorts.', 'agent16'),
    'agents/agent16.yaml': agent('Bills.', 'agent17'),
    'agents/agent17.yaml': agent('Refunds.'),
  };
}

const settingsOf = (files: CatalogFiles): JsonObject => files['tenon.yaml'] as JsonObject;
const modelsOf = (files: CatalogFiles): JsonObject[] => Object.values(settingsOf(files).models as object);
const variantsOf = (files: CatalogFiles): JsonObject[] =>
  modelsOf(files).flatMap((one) => [one, ...Object.values((one.environments ?? {}) as object)]);
const agentsOf = (files: CatalogFiles): JsonObject[] =>
  Object.entries(files).flatMap(([file, content]) => (file.startsWith('agents/') ? [content] : []));
const offersOf = (files: CatalogFiles): JsonObject[] =>
  agentsOf(files).flatMap(({ agents = [] }) => agents as JsonObject[]);

/** Sets a key of one of the mappings that `find` gives. An edit that is checked backwards removes the key. */
function setKey(find: (files: CatalogFiles) => JsonObject[], key: string, values: Json[]): Edit {
  return editOneOf(find, (found, random) => Object.assign(found, { [key]: random.pick(values) }));
}

export const MODEL_CHANGES: ChangeGenerator = {
  catalog,
  mutations: {
    'set a fallback': setKey(variantsOf, 'fallback', ['model13', 'model14']),
    'fall back to a new model': editOneOf(variantsOf, (found, _random, files) => {
      found.fallback = 'model18';
      Object.assign(settingsOf(files).models as object, { model18: model('new', 'OTHER_KEY') });
    }),
    'replace a model in an environment': setKey(modelsOf, 'environments', [
      { production11: model('other', 'MODEL_KEY') },
      { production11: { ...model('other', 'OTHER_KEY'), url: embed('vars.bank10') } },
    ]),
    'give a model another address': setKey(variantsOf, 'url', ['https://other.models.example.com']),
    'give a model another key': setKey(variantsOf, 'api_key', [embed('secrets.OTHER_KEY')]),
    'change a price': setKey(variantsOf, 'price', [{ input: 0, output: OUTPUT_PRICE / 10 }]),
    'set max_cost': setKey(agentsOf, 'max_cost', BUDGETS),
    'set a cost limit': setKey(
      (files) => [settingsOf(files)],
      'limits',
      BUDGETS.map((cost) => ({ cost_per_run: cost })),
    ),
    'list another agent': setKey(agentsOf, 'agents', [['agent17'], [{ agent: 'agent17', handoff: true }]]),
    'set handoff': setKey(offersOf, 'handoff', [true, false]),
    'fix an argument of an agent': setKey(offersOf, 'with', [{ m: 3 }]),
  },
  refactorings: {
    'rename a model or an environment': rename(/\b(model\d+|production11)\b/g),
    'rename an agent': rename(/\bagent\d+\b/g),
    'repeat a model in an environment': editOneOf(
      (files) => modelsOf(files).filter(({ environments }) => !environments),
      (found) => Object.assign(found, { environments: { production11: { ...found } } }),
    ),
  },
};
