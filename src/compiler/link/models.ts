// Checks how the models in tenon.yaml refer to each other and to environments, and that cost limits can be counted.
import { fallbackChain, type ModelSettings, modelIn, variantsOf } from '../../plan/model.ts';
import { catalogCostLimit, modelsTried, modelsUnderMaxCost, runEnvironments } from '../../plan/model-use.ts';
import { childPlace, didYouMean, keyPlace, type Place, type Reporter } from '../diagnostics/diagnostic.ts';
import type { TrackedCatalog } from '../draft.ts';

export function checkModelLinks(catalog: TrackedCatalog, report: Reporter): void {
  // A key with an error is left out of its model, so it would look as if it were missing.
  if (catalog.origins.isBroken(catalog.plan.settings.models)) return;
  checkNames(catalog, report);
  checkFallbackCycles(catalog, report);
  checkPrices(catalog, report);
}

function checkNames({ plan, origins }: TrackedCatalog, report: Reporter): void {
  const { models, environments, vars } = plan.settings;
  for (const model of Object.values(models).flatMap(variantsOf)) {
    const { fallback } = model;
    // Lowering has already reported an expression here.
    if (fallback !== undefined && !Object.hasOwn(models, fallback) && !fallback.includes('${{')) {
      report({
        code: 'unknown-reference',
        at: childPlace(origins.of(model), 'fallback'),
        message: `There is no model \`${fallback}\`.`,
        hint: 'Name it under `models` in tenon.yaml.',
        ...didYouMean(fallback, Object.keys(models)),
      });
    }
    for (const [name, variant] of Object.entries(model.environments ?? {})) {
      if (Object.hasOwn(environments, name) || origins.isBroken(vars)) continue;
      report({
        code: 'unknown-reference',
        at: keyPlace(origins.of(variant)),
        message: `There is no environment \`${name}\`.`,
        hint: `Declare it at the top of tenon.yaml: \`environments: { ${name}: {} }\`.`,
        ...didYouMean(name, Object.keys(environments)),
      });
    }
  }
}

/** Reports each cycle once, even if several environments have it. */
function checkFallbackCycles({ plan: { settings }, origins }: TrackedCatalog, report: Reporter): void {
  const { models } = settings;
  const reported = new Set<ModelSettings>();
  for (const environment of runEnvironments(settings)) {
    for (const name of Object.keys(models)) {
      const chain = fallbackChain(models, name, environment);
      const tried = chain.map((one) => modelIn(models, one, environment));
      if (tried.at(-1)?.fallback !== name || tried.every((model) => reported.has(model))) continue;
      // A cycle that only one environment has is shown at a model of that environment.
      if (environment !== null && tried[0] === models[name]) continue;
      for (const model of tried) reported.add(model);
      const where = environment === null ? '' : ` in the environment \`${environment}\``;
      report({
        code: 'fallback-cycle',
        at: childPlace(origins.of(tried[0] as ModelSettings), 'fallback'),
        message: `\`fallback\` leads in a circle${where}: ${[...chain, name].join(' → ')}.`,
        hint: 'Remove the last `fallback`. When every model has failed, the first is asked again anyway.',
      });
    }
  }
}

/** Reports each model without a `price` that a cost limit covers, since its requests would count as free. */
function checkPrices(catalog: TrackedCatalog, report: Reporter): void {
  const { plan, origins } = catalog;
  const { settings } = plan;
  const unpriced = new Map<ModelSettings, string>();
  for (const [name, model] of Object.entries(settings.models)) {
    if (!model.price) unpriced.set(model, `The model \`${name}\``);
    for (const [environment, variant] of Object.entries(model.environments ?? {})) {
      if (!variant.price) unpriced.set(variant, `The model \`${name}\` of the environment \`${environment}\``);
    }
  }
  if (unpriced.size === 0) return;
  for (const { name, limit, at } of limitedModels(catalog)) {
    for (const model of runEnvironments(settings).flatMap((one) => modelsTried(settings, name, one))) {
      const subject = unpriced.get(model);
      if (!unpriced.delete(model)) continue;
      report({
        code: 'missing-price',
        at: keyPlace(origins.of(model)),
        message: `${subject} has no \`price\`, so \`${limit}\` cannot count what it costs.`,
        hint: 'Add `price: { input: …, output: … }`, for a million tokens. Write 0 for a model that costs nothing.',
        related: [{ at, message: 'The limit is here.' }],
      });
    }
  }
}

/** The models that agents name under a cost limit, each with the key and the place of that limit. */
function limitedModels(catalog: TrackedCatalog): { name: string; limit: string; at: Place }[] {
  const { plan, origins, summaries, definition } = catalog;
  const key = catalogCostLimit(plan.settings);
  if (key) {
    const at = childPlace(origins.of(plan.settings), 'limits', key);
    const names = new Set(summaries().flatMap(({ models = [] }) => models));
    return [...names].map((name) => ({ name, limit: `limits.${key}`, at }));
  }
  const limited = summaries().flatMap((summary) => (summary.hasMaxCost ? definition(summary.key) : []));
  return [...modelsUnderMaxCost(limited, plan.find)].map(([name, agent]) => ({
    name,
    limit: 'max_cost',
    at: childPlace(origins.of(agent), 'max_cost'),
  }));
}
